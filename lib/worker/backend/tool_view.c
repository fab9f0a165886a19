#include "lib/worker/backend/tool_view.h"

#include <mlir-c/Diagnostics.h>
#include <unistd.h>
#include <xxhash.h>

#include "lib/irtext/bytecode.h"
#include "lib/irtext/disguise.h"
#include "lib/irtext/generic.h"
#include "lib/pipeline/tool_help.h"
#include "lib/support/file.h"
#include "lib/worker/backend/tool_call.h"
#include "lib/worker/backend/tool_messages.h"
#include "lib/worker/ir/diagnostic.h"

/// Standard input, by a name that no IR holds.
#define NAMELESS_INPUT "/dev/./fd/./0"

/// The view of more bytecode than this leaves out large constants.
enum { HEAVY_BYTES = 4 << 20 };

static MlirLogicalResult ignore(MlirDiagnostic diagnostic G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
  return mlirLogicalResultSuccess();
}

/// Takes the reference to `text`.
static MlirOperation parse_quietly(const Module *module, GBytes *text) {
  MlirDiagnosticHandlerID quiet =
      mlirContextAttachDiagnosticHandler(module->context, ignore, NULL, NULL);
  MlirOperation op = mlirshOperationParse(module->context, span_of_bytes(text),
                                          span_of("<generic>"), &(MlirshParseConfig){0});
  mlirContextDetachDiagnosticHandler(module->context, quiet);
  g_bytes_unref(text);
  return op;
}

MlirOperation tool_view_parse(const Module *module, Span generic, bool *is_outline,
                              GError **error) {
  Span body = generic_body(generic);
  MlirOperation op = parse_quietly(module, disguise_types(body));
  *is_outline = mlirOperationIsNull(op);
  if (*is_outline)
    op = parse_quietly(module, generic_outline(body));
  if (mlirOperationIsNull(op))
    fail(error, FAILURE_UNSUPPORTED, "failed: what %s printed is not generic MLIR",
         host_config()->tool);
  return op;
}

static bool is_heavy(Span bytes) {
  return bytes.length > HEAVY_BYTES;
}

static uint64_t hash(Span text) {
  return XXH3_64bits(text.data, text.length);
}

/// Bytecode silently gives another value to a use that is out of scope, so unverified IR that may
/// have one is held as text.
static GBytes *form_to_hold(const Module *module, GBytes *bytecode, Span generic) {
  g_autoptr(GString) ignored = g_string_new(NULL);
  if (module->settings->verifier || is_heavy(span_of_bytes(bytecode)) ||
      (!module->tool.is_outline && diagnostics_verify_aside(module->op, ignored)))
    return g_bytes_ref(bytecode);
  GString *text = g_string_new(NULL);
  text_append(generic_body(generic), text);
  generic_write_resources(generic, text);
  return g_string_free_to_bytes(text);
}

static bool hold(Module *module, GBytes *bytecode, GBytes *generic, GError **error) {
  Span text = span_of_bytes(generic);
  MlirOperation op = tool_view_parse(module, text, &module->tool.is_outline, error);
  if (mlirOperationIsNull(op))
    return false;
  if (!mlirOperationIsNull(module->op))
    mlirOperationDestroy(module->op);
  module->op = op;
  g_clear_pointer(&module->text, g_bytes_unref);
  module->text = form_to_hold(module, bytecode, text);
  g_clear_pointer(&module->tool.generic, g_bytes_unref);
  module->tool.generic = g_bytes_ref(generic);

  g_autoptr(GString) unseen = g_string_new(NULL);
  generic_write_aliases(text, unseen);
  generic_write_resources(text, unseen);
  bool is_partial = module->tool.is_outline || is_heavy(span_of_bytes(bytecode));
  module->unseen = hash(is_partial ? span_of_bytes(bytecode) : span_of_string(unseen));
  return true;
}

static GBytes *print_generic(const Module *module, Span bytecode, GError **error) {
  return tool_filter(module, bytecode,
                     is_heavy(bytecode)
                         ? STRINGS(TOOL_GENERIC_FLAGS, "--mlir-elide-elementsattrs-if-larger=1024",
                                   "--mlir-elide-resource-strings-if-larger=1024")
                         : STRINGS(TOOL_GENERIC_FLAGS),
                     FAILURE_VERIFIER, error);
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
  g_autofree char *print_flag =
      g_strdup_printf("--mlir-generate-reproducer=/proc/%d/fd/%d", getpid(), print_fd);
  if (!is_heavy(change.input) && tool_help_has_flag("mlir-generate-reproducer"))
    g_strv_builder_add_many(builder, print_flag, TOOL_GENERIC_FLAGS, NULL);
  if (change.seconds)
    g_strv_builder_add(builder, "--mlir-timing");
  if (change.name)
    g_strv_builder_add(builder, NAMELESS_INPUT);
  EACH_STRING (flag, change.flags)
    g_strv_builder_add(builder, flag);
  g_auto(GStrv) flags = g_strv_builder_end(builder);
  return tool_call(module, change.input, (const char *const *)flags, result, error);
}

bool tool_view_change(Module *module, ToolChange change, GError **error) {
  AUTO_CLOSE int print_fd = file_in_memory((Span){0}, error);
  g_auto(ProgramResult) result = {0};
  if (print_fd < 0 || !call(module, change, print_fd, &result, error))
    return false;
  if (result.status != 0 && change.is_only_tried) {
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
  if (module->tool.generic && !mlirOperationIsNull(module->op) &&
      g_bytes_equal(bytecode, module->text))
    return true;

  g_autoptr(GBytes) printed = file_map(print_fd);
  if (!printed || !g_bytes_get_size(printed)) {
    g_autoptr(GBytes) generic = print_generic(module, span_of_bytes(bytecode), error);
    return generic && hold(module, bytecode, generic, error);
  }
  if (change.name) {
    g_autofree char *escaped = generic_escape(change.name);
    printed = with_name(printed, escaped);
  }
  return hold(module, bytecode, printed, error);
}

bool tool_view_adopt(Module *module, GError **error) {
  if (module->tool.is_outline)
    return fail(error, FAILURE_UNSUPPORTED,
                "this IR has builtin types or attributes that mlirsh's MLIR does not know, so "
                "mlirsh cannot rewrite it");
  // A dialect's attributes are kept as text, which may refer to the tool's aliases.
  g_autoptr(GBytes) generic = g_steal_pointer(&module->tool.generic);
  g_autoptr(GString) text = g_string_new(NULL);
  generic_write_definitions(span_of_bytes(generic), text);
  MlirOpPrintingFlags flags = printing_flags_new(&(PrintStyle){.local_scope = true});
  mlirOperationPrintWithFlags(module->op, flags, text_append, text);
  mlirOpPrintingFlagsDestroy(flags);
  disguise_remove(text);
  generic_write_resources(span_of_bytes(generic), text);
  ToolChange change = {.input = span_of_string(text), .kind = FAILURE_VERIFIER};
  if (tool_view_change(module, change, error))
    return true;
  module->tool.generic = g_steal_pointer(&generic);
  return false;
}
