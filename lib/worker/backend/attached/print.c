#include "lib/worker/backend/attached/print.h"

#include <errno.h>
#include <unistd.h>

#include "lib/diff/elided.h"
#include "lib/support/file.h"
#include "lib/worker/backend/attached/mirror.h"
#include "lib/worker/backend/tool/call.h"
#include "lib/worker/backend/tool/print.h"
#include "lib/worker/backend/view.h"
#include "lib/worker/ir/constants.h"
#include "lib/worker/ir/walk.h"

static bool fail_to_write(AgentMessage answer, GError **error) {
  errno = (int)answer.words[0];
  return fail_errno(error, "hold the output");
}

static GString *words_for(PrintStyle style, bool is_trusting) {
  // The shell has to see the tags, and can itself take the hash of a constant that is spelt out.
  style.elide_resources.given &= !style.tagging;
  style.elide_elements.given &= style.tagging != TAG_BY_CONTENT;
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  tool_add_style_flags(&style, builder);
  if (is_trusting)
    g_strv_builder_add(builder, "--mlir-print-assume-verified");
  g_auto(GStrv) words = g_strv_builder_end(builder);
  return twin_join_words((const char *const *)words);
}

/// Flags cannot be taken back, so a fork of the twin prints. `lines`, if given, gains the line of
/// each op by its address, or else `cut` each resource with its address. It gives false
/// without an error if invalid IR crashed a trusting printer.
static bool print_in_fork(Module *module, const PrintStyle *style, bool is_trusting, int file,
                          GHashTable *lines, ResourceList *cut, GError **error) {
  g_autoptr(Twin) printer = twin_fork(module, attached_state(module)->twin, error);
  if (!printer)
    return false;
  printer->may_die = is_trusting && !module->verified;
  g_autoptr(GString) words = words_for(*style, is_trusting);
  AgentRequest request = {ASK_PRINT,
                          (lines ? PRINT_LINES : 0) | (cut ? PRINT_BLOBS : 0) |
                              (style->tagging == TAG_BY_ADDRESS ? PRINT_BY_ADDRESS : 0) |
                              (style->tagging == TAG_BY_CONTENT ? PRINT_BY_CONTENT : 0),
                          style->elide_resources.given ? constants_stand_in_size(style) : 0};
  twin_send(printer, request, span_of_string(words), file);
  Said said;
  while (twin_hear(printer, &said))
    if (cut)
      LIST_APPEND(*cut, (Resource){.name = span_copy(said.text),
                                   .offset = (int64_t)said.message.words[0],
                                   .length = (int64_t)said.message.words[1]});
    else
      g_hash_table_insert(lines, GSIZE_TO_POINTER(said.message.op.address),
                          GSIZE_TO_POINTER(said.message.words[0]));
  if (!said.message.flag && said.message.words[0] == ENOTSUP)
    return fail(error, FAILURE_UNSUPPORTED, "this program's MLIR cannot print in that style");
  return said.message.flag || (!printer->is_dead && fail_to_write(said.message, error));
}

/// MLIR prints invalid IR in generic form, since an op's own printer may crash on it. Few do.
static GBytes *print_text(Module *module, const PrintStyle *style, GHashTable *lines,
                          GError **error) {
  for (bool is_trusting = module->verified || module->is_partial;; is_trusting = false) {
    AUTO_CLOSE int file = file_in_memory((Span){0}, error);
    if (file >= 0 && print_in_fork(module, style, is_trusting, file, lines, NULL, error))
      return file_map(file);
    if (*error)
      return NULL;
  }
}

bool attached_look(Module *module, GError **error) {
  Attached *attached = attached_state(module);
  if (!attached->twin || attached->tool.generic)
    return true;
  OptionalInt longest = {attached->is_heavy, HEAVY_CONSTANT};
  PrintStyle style = {
      .generic = true, .debug_info = true, .elide_elements = longest, .elide_resources = longest};
  attached->tool.generic = print_text(module, &style, NULL, error);
  return attached->tool.generic && view_show(module, span_of_bytes(attached->tool.generic), error);
}

static void report_lines(Module *module, GHashTable *lines, const Printer *printer) {
  g_autoptr(GArray) real = mirror_ask(attached_state(module)->mirror, (AgentRequest){ASK_OPS});
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 0; i < MIN(ops->len, real->len); i++) {
    uint64_t address = g_array_index(real, AgentMessage, i).op.address;
    printer->on_line(op_at(ops, i),
                     GPOINTER_TO_UINT(g_hash_table_lookup(lines, GSIZE_TO_POINTER(address))),
                     printer->line_data);
  }
}

/// The descriptor behind a stream, with nothing left in its buffer; or -1.
static int file_behind(FILE *out) {
  return fflush(out) == 0 ? fileno(out) : -1;
}

bool attached_print(Module *module, const PrintStyle *style, const Printer *printer,
                    GError **error) {
  if (printer->on_line && !attached_look(module, error))
    return false;
  if (printer->on_line && !attached_state(module)->checkpoint && !attached_has(module, GROUP_LINES))
    return tool_print(module, style, printer, error);
  int file = printer->write == text_write && !printer->on_line && module->verified
                 ? file_behind(printer->data)
                 : -1;
  if (file >= 0)
    return print_in_fork(module, style, true, file, NULL, NULL, error);
  g_autoptr(GHashTable) lines = printer->on_line ? g_hash_table_new(NULL, NULL) : NULL;
  g_autoptr(GBytes) text = print_text(module, style, lines, error);
  if (text)
    printer->write(span_of_bytes(text), printer->data);
  if (text && lines)
    report_lines(module, lines, printer);
  return text;
}

static bool write_bytecode(const Module *module, const char *producer, int file, GError **error) {
  Twin *twin = attached_state(module)->twin;
  twin_send(twin, (AgentRequest){ASK_BYTECODE}, span_of(producer), file);
  AgentMessage answer = twin_await(twin);
  twin_pass_on_log(twin);
  if (!answer.flag && answer.words[0] == ENOTSUP)
    return fail(error, FAILURE_UNSUPPORTED, "this program's MLIR has no writer of bytecode");
  return answer.flag || fail_to_write(answer, error);
}

GBytes *attached_bytecode(Module *module, const char *producer, GError **error) {
  AUTO_CLOSE int file = file_in_memory((Span){0}, error);
  return file >= 0 && write_bytecode(module, producer, file, error) ? file_hold(file) : NULL;
}

const char *attached_producer(void) {
  const Attachment *attachment = host_config()->attachment;
  return attachment ? json_get_string(attachment->known, "producer") ?: "" : "MLIR";
}

bool attached_write_bytecode(Module *module, FILE *out, GError **error) {
  return write_bytecode(module, attached_producer(), file_behind(out), error);
}

/// The resources of bytecode lie in the twin's map of the source, which the shell has too.
static void find_in_source(const Attached *attached, ResourceList resources) {
  g_autofree char *path = g_strdup_printf("/proc/%d/maps", attached->twin->pid), *maps = NULL;
  g_file_get_contents(path, &maps, NULL, NULL);
  for (Span rest = span_of(maps ?: ""), line;
       attached->source_inode && span_next_line(&rest, &line);) {
    g_autofree char *text = span_copy(line);
    g_auto(GStrv) fields = g_strsplit_set(text, " ", 6);
    if (g_strv_length(fields) < 6 ||
        g_ascii_strtoull(fields[4], NULL, 10) != attached->source_inode ||
        !strstr(fields[5], "memfd:"))
      continue;
    char *dash = NULL;
    int64_t start = g_ascii_strtoll(text, &dash, 16), end = g_ascii_strtoll(dash + 1, NULL, 16);
    EACH_ITEM (resource, resources)
      if (!resource->is_in_source && resource->offset >= start &&
          resource->offset + resource->length <= end) {
        resource->offset += g_ascii_strtoll(fields[2], NULL, 16) - start;
        resource->is_in_source = true;
      }
  }
}

bool attached_hand_over(Module *module, Handover *handover, FILE *out, GError **error) {
  enum { LONGEST_PRINTED = 1, ALIGNMENT = 64 }; // No resource is in the text.
  const Attached *attached = attached_state(module);
  PrintStyle style = {.debug_info = true,
                      .elide_resources = {attached_has(module, GROUP_TAGS), LONGEST_PRINTED}};
  int file = file_behind(out);
  if (!print_in_fork(module, &style, module->verified, file, NULL, &handover->resources, error))
    return false;
  int64_t end = handover->text_length = lseek(file, 0, SEEK_CUR);
  find_in_source(attached, handover->resources);
  EACH_ITEM (resource, handover->resources) {
    if (resource->is_in_source)
      continue;
    AgentBytes bytes = {resource->offset, resource->length};
    resource->offset = lseek(file, end + ALIGNMENT - end % ALIGNMENT, SEEK_SET);
    end = resource->offset + resource->length;
    twin_send(attached->twin, (AgentRequest){ASK_COPY}, (Span){(const char *)&bytes, sizeof bytes},
              file);
    AgentMessage answer = twin_await(attached->twin);
    if (!answer.flag)
      return fail_to_write(answer, error);
  }
  return true;
}
