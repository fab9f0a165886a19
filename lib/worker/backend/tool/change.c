#include "lib/worker/backend/tool/change.h"

#include "lib/irtext/bytecode.h"
#include "lib/irtext/generic.h"
#include "lib/pipeline/tool_help.h"
#include "lib/support/file.h"
#include "lib/worker/backend/tool/call.h"
#include "lib/worker/backend/tool/messages.h"
#include "lib/worker/backend/tool/state.h"
#include "lib/worker/backend/view.h"
#include "lib/worker/ir/diagnostic.h"

static bool is_heavy(Span bytes) {
  return bytes.length > HEAVY_BYTES;
}

/// Bytecode silently gives another value to a use that is out of scope, so unverified IR that may
/// have one is held as text.
static GBytes *form_to_hold(const Module *module, GBytes *bytecode, Span generic) {
  g_autoptr(GString) ignored = g_string_new(NULL);
  if (module->settings->verifier || is_heavy(span_of_bytes(bytecode)) ||
      (!module->is_outline && diagnostics_verify_aside(module->op, ignored)))
    return g_bytes_ref(bytecode);
  GString *text = g_string_new(NULL);
  text_append(generic_body(generic), text);
  generic_write_resources(generic, text);
  return g_string_free_to_bytes(text);
}

static bool hold(Module *module, GBytes *bytecode, GBytes *generic, GError **error) {
  uint64_t unseen_before = module->unseen;
  if (!view_show(module, span_of_bytes(generic), error))
    return false;
  ToolState *state = tool_state(module);
  g_clear_pointer(&state->held, g_bytes_unref);
  state->held = form_to_hold(module, bytecode, span_of_bytes(generic));
  g_clear_pointer(&state->generic, g_bytes_unref);
  state->generic = g_bytes_ref(generic);
  // The print does not have all of it, but the bytecode is known to differ from the last.
  if (module->is_outline || is_heavy(span_of_bytes(bytecode)))
    module->unseen = unseen_before + 1;
  return true;
}

/// With any other limit, MLIR would encode each resource before it found it too long.
#define ELIDING_FLAGS                                                                              \
  ("--mlir-elide-elementsattrs-if-larger=" G_STRINGIFY(HEAVY_CONSTANT)),                           \
      "--mlir-elide-resource-strings-if-larger=0"

static GBytes *print_generic(const Module *module, Span bytecode, FailureKind kind,
                             GError **error) {
  return tool_filter(module, bytecode,
                     is_heavy(bytecode) ? STRINGS(TOOL_GENERIC_FLAGS, ELIDING_FLAGS)
                                        : STRINGS(TOOL_GENERIC_FLAGS),
                     kind, error);
}

/// Takes the reference to `bytes`.
static GBytes *with_name(GBytes *bytes, const char *name) {
  g_autoptr(GBytes) given = bytes;
  GString *text = g_string_new(NULL);
  Span rest = span_of_bytes(given);
  for (const char *found = NULL; (found = span_find(rest, NAMELESS_INPUT));
       rest = span_between(found + strlen(NAMELESS_INPUT), span_end(rest))) {
    text_append(span_between(rest.data, found), text);
    g_string_append(text, name);
  }
  text_append(rest, text);
  return g_string_free_to_bytes(text);
}

/// A reproducer is written after the passes have run, so one call gives bytecode and a print.
static bool call(const Module *module, ToolChange change, int print_fd, ProgramResult *result,
                 GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add(builder, "--emit-bytecode");
  g_autofree char *print_path = tool_path_of(print_fd);
  g_autofree char *print_flag = g_strconcat("--mlir-generate-reproducer=", print_path, NULL);
  // Long text may be little bytecode, whose view has all of it.
  bool has_weights = is_heavy(change.input) && bytecode_producer(change.input).length;
  if ((has_weights || !is_heavy(change.input)) && tool_help_has_flag("mlir-generate-reproducer"))
    g_strv_builder_add_many(builder, print_flag, TOOL_GENERIC_FLAGS, NULL);
  if (has_weights)
    g_strv_builder_add_many(builder, ELIDING_FLAGS, NULL);
  if (change.seconds)
    g_strv_builder_add(builder, "--mlir-timing");
  if (change.name)
    g_strv_builder_add(builder, NAMELESS_INPUT);
  EACH_STRING (flag, change.flags)
    g_strv_builder_add(builder, flag);
  g_auto(GStrv) flags = g_strv_builder_end(builder);
  return tool_call_passes(module, change.input, (const char *const *)flags, result, error);
}

bool tool_change(Module *module, ToolChange change, GError **error) {
  AUTO_CLOSE int print_fd = file_in_memory((Span){0}, error);
  g_auto(ProgramResult) result = {0};
  if (print_fd < 0 || !call(module, change, print_fd, &result, error))
    return false;
  if (!tool_succeeded(result) && change.is_only_tried) {
    *change.is_only_tried = true;
    return true;
  }
  if (change.seconds)
    *change.seconds += tool_messages_take_timing(&result.err);
  if (change.name)
    result.err = with_name(result.err, change.name);
  g_autoptr(GBytes) output = tool_conclude(module, result, change.kind, error);
  if (!output)
    return false;
  g_autoptr(GBytes) bytecode =
      change.name ? bytecode_rename(output, NAMELESS_INPUT, change.name) : g_bytes_ref(output);
  if (tool_state(module)->generic && !mlirOperationIsNull(module->op) &&
      g_bytes_equal(bytecode, tool_state(module)->held))
    return true;

  g_autoptr(GBytes) printed = file_map(print_fd);
  if (!printed || !g_bytes_get_size(printed) ||
      (is_heavy(change.input) && !is_heavy(span_of_bytes(bytecode)))) {
    g_autoptr(GBytes) generic =
        print_generic(module, span_of_bytes(bytecode), FAILURE_VERIFIER, error);
    return generic && hold(module, bytecode, generic, error);
  }
  if (change.name) {
    g_autofree char *escaped = generic_escape(change.name);
    printed = with_name(printed, escaped);
  }
  return hold(module, bytecode, printed, error);
}

/// What the tool calls itself in bytecode, if it says.
static GBytes *producer_of_tool(const Module *module) {
  GBytes *known = tool_help_recall("producer");
  g_auto(ProgramResult) result = {0};
  if (known || !tool_call(module, span_of(""), STRINGS("--emit-bytecode"), &result, NULL))
    return known;
  Span producer = bytecode_producer(span_of_bytes(result.out));
  tool_help_remember("producer", producer);
  return span_to_bytes(producer);
}

/// Heavy bytecode from the tool's own MLIR is not written anew.
bool tool_read(Module *module, ToolChange change, GError **error) {
  Span writer = bytecode_producer(change.input);
  g_autoptr(GBytes) reader =
      change.bytes && !change.flags && is_heavy(change.input) && writer.length
          ? producer_of_tool(module)
          : NULL;
  if (!reader || !span_equal(writer, span_of_bytes(reader)))
    return tool_change(module, change, error);
  g_autoptr(GBytes) generic = print_generic(module, change.input, change.kind, error);
  return generic && hold(module, change.bytes, generic, error);
}

bool tool_adopt_view(Module *module, GError **error) {
  ToolState *state = tool_state(module);
  // Without its print, the view is made anew even if the bytecode comes back the same.
  g_autoptr(GBytes) generic = g_steal_pointer(&state->generic);
  g_autoptr(GBytes) text = view_print(module, span_of_bytes(generic), error);
  ToolChange change = {.input = span_of_bytes(text), .kind = FAILURE_VERIFIER};
  if (text && state->read(module, change, error))
    return true;
  state->generic = g_steal_pointer(&generic);
  return false;
}
