// An --opt tool: a project's own program parses, runs and prints. Between calls the job keeps the
// tool's bytecode, and a view of it (tool_view.h).

#include "lib/irtext/generic.h"
#include "lib/pipeline/host.h"
#include "lib/pipeline/tool_help.h"
#include "lib/worker/backend/backends.h"
#include "lib/worker/backend/registry.h"
#include "lib/worker/backend/tool_call.h"
#include "lib/worker/backend/tool_print.h"
#include "lib/worker/backend/tool_step.h"
#include "lib/worker/backend/tool_view.h"
#include "lib/worker/backend/tool_watch.h"
#include "lib/worker/ir/diagnostic.h"

/// Reads the entries of a reproducer from the tool's print, where they follow the ops.
static bool read_reproducer(Module *module, Span source, GError **error) {
  module->reproducer = json_object();
  g_auto(ProgramResult) result = {0};
  if (!span_find(source, "mlir_reproducer"))
    return true;
  if (!tool_call(module, source, STRINGS(NULL), &result, error))
    return false;
  Span print = span_of_bytes(result.out);
  g_autoptr(GBytes) entries = generic_external_resources(print);
  MlirshParseConfig config = {true, false, module->resources, module_note_reproducer,
                              module->reproducer};
  mlirshOperationParse(module->context, span_of_bytes(entries), span_of("<resources>"), &config);
  return true;
}

static bool load(Module *module, const Source *source, GError **error) {
  module->tool.flags = module->tool.flags ?: g_strdupv(source->tool_flags); // A job may load again.
  ToolChange change = {
      .input = span_of_bytes(source->bytes), .name = source->name, .kind = FAILURE_PARSE};
  if (!read_reproducer(module, change.input, error))
    return false;
  // The tool then takes the entries out of the IR, and runs the empty pipeline in place of theirs.
  const char *const *consume = STRINGS("--run-reproducer", "--pass-pipeline=any()");
  change.flags = json_object_size(module->reproducer) ? consume : NULL;
  if (tool_view_change(module, change, error))
    return true;
  g_prefix_error(error, "reading %s ", source->name);
  return false;
}

static bool run_whole(Module *module, const WholeRun *whole, FILE *out, GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_autofree char *pipeline = tool_pipeline_flag(whole->slice);
  tool_add_style_flags(&whole->style, builder);
  g_strv_builder_add(builder, pipeline);
  g_auto(GStrv) flags = g_strv_builder_end(builder);
  g_auto(ProgramResult) result = {0};
  if (!tool_call(module, tool_input(module), (const char *const *)flags, &result, error))
    return false;
  if (result.status != 0)
    return fail(error, FAILURE_PASS, "the pipeline failed");
  g_autoptr(GBytes) text = tool_conclude(module, result, FAILURE_PASS, error);
  text_write(span_of_bytes(text), out);
  return true;
}

static bool write_bytecode(Module *module, FILE *out, GError **error) {
  g_autoptr(GBytes) bytes =
      tool_filter(module, tool_input(module), STRINGS("--emit-bytecode"), FAILURE_VERIFIER, error);
  text_write(span_of_bytes(bytes), out);
  return bytes;
}

static bool build(Module *module, const Slice *slice, FILE *out, GError **error) {
  g_autofree char *flag = tool_pipeline_flag(slice);
  g_auto(ProgramResult) result = {0};
  if (!tool_call(module, span_of(""), STRINGS(flag, "--dump-pass-pipeline"), &result, error))
    return false;
  // The passes then run on an empty module, where they may well fail; only the dump matters.
  Span messages = span_of_bytes(result.err);
  const char *dump = span_find(messages, "Pass Manager with");
  if (!dump) {
    text_write(messages, stderr);
    return fail(error, FAILURE_USAGE, "%s refuses this pipeline", host_config()->tool);
  }
  messages = span_between(dump, span_end(messages));
  const char *end = span_find(messages, "\n)\n");
  if (out)
    text_write(span_between(dump, end ? end + 3 : span_end(messages)), out);
  return true;
}

static bool list_passes(Module *module G_GNUC_UNUSED, FILE *out, GError **error) {
  g_autoptr(GBytes) help = tool_help_read(error);
  text_write(span_of_bytes(help), out);
  return help;
}

static bool prepare(Module *module, GError **error G_GNUC_UNUSED) {
  module->context = mlirContextCreateWithThreading(false);
  mlirContextSetAllowUnregisteredDialects(module->context, true);
  diagnostics_attach(module);
  return true;
}

static bool begin(Module *module G_GNUC_UNUSED, const Slice *slice G_GNUC_UNUSED,
                  GError **error G_GNUC_UNUSED) {
  return true;
}

static bool refuse(const char *what, GError **error) {
  return fail(error, FAILURE_UNSUPPORTED,
              "%s cannot work beside %s, since it has to run in the process that has the passes "
              "and dialects. It works inside a tool: one on the same libMLIR.so, without "
              "--outside, or a shell from mlirsh_add_shell",
              what, host_config()->tool);
}

const Backend tool_backend = {
    .abilities = CAN_RUN_PASSES | CAN_EXECUTE,
    .refuse = refuse,
    .patience = 1,
    .step_overhead = 0.05,
    .registry = &tool_registry,
    .prepare = prepare,
    .load = load,
    .print = tool_print,
    .write_bytecode = write_bytecode,
    .verify = tool_view_adopt,
    .list_passes = list_passes,
    .build = build,
    .begin = begin,
    .run_step = tool_run_step,
    .run_whole = run_whole,
    .trace = tool_trace,
    .print_failed = tool_print_failed,
    .command = tool_slice_command,
    .attempts = tool_list_attempts,
    .input = tool_input,
    .has_debug_types = tool_has_debug_types,
    .executor = &linked_backend,
};
