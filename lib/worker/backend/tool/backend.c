// An --opt tool: a project's own program parses, runs and prints. Between calls the job keeps the
// tool's bytecode, and a view of it (view.h).

#include "lib/worker/backend/tool/backend.h"

#include "lib/irtext/bytecode.h"
#include "lib/irtext/generic.h"
#include "lib/pipeline/host.h"
#include "lib/pipeline/tool_help.h"
#include "lib/support/file.h"
#include "lib/worker/backend/backends.h"
#include "lib/worker/backend/registry.h"
#include "lib/worker/backend/tool/call.h"
#include "lib/worker/backend/tool/change.h"
#include "lib/worker/backend/tool/print.h"
#include "lib/worker/backend/tool/state.h"
#include "lib/worker/backend/tool/step.h"
#include "lib/worker/backend/tool/watch.h"
#include "lib/worker/backend/view.h"
#include "lib/worker/ir/newer.h"

/// Reads the entries of a reproducer from the tool's print, where they follow the ops.
static bool read_reproducer(Module *module, Span source, GError **error) {
  module->reproducer = json_object();
  g_auto(ProgramResult) result = {0};
  if (!span_find(bytecode_strings(source), "mlir_reproducer"))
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

bool tool_load(Module *module, const Source *source, GError **error) {
  ToolState *state = tool_state(module);
  state->flags = state->flags ?: g_strdupv(source->tool_flags); // A job may load again.
  ToolChange change = {.input = span_of_bytes(source->bytes),
                       .bytes = source->bytes,
                       .name = source->name,
                       .kind = FAILURE_PARSE};
  if (!read_reproducer(module, change.input, error))
    return false;
  // The tool then takes the entries out of the IR, and runs the empty pipeline in place of theirs.
  const char *const *consume = STRINGS("--run-reproducer", "--pass-pipeline=any()");
  change.flags = json_object_size(module->reproducer) ? consume : NULL;
  if (!state->read(module, change, error)) {
    g_prefix_error(error, "reading %s ", source->name);
    return false;
  }
  return bytecode_release(change.input) <= state->release ||
         newer_check(source->name, change.input, tool_input(module), error);
}

static bool run_whole(Module *module, const WholeRun *whole, FILE *out, GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_autofree char *pipeline = tool_pipeline_flag(whole->slice);
  tool_add_style_flags(&whole->style, builder);
  g_strv_builder_add(builder, pipeline);
  g_auto(GStrv) flags = g_strv_builder_end(builder);
  g_auto(ProgramResult) result = {0};
  if (!tool_call_passes(module, tool_input(module), (const char *const *)flags, &result, error))
    return false;
  if (!tool_succeeded(result))
    return fail(error, FAILURE_PASS, "the pipeline failed");
  g_autoptr(GBytes) text = tool_conclude(module, result, FAILURE_PASS, error);
  text_write(span_of_bytes(text), out);
  return true;
}

static bool write_bytecode(Module *module, FILE *out, GError **error) {
  Span held = tool_input(module);
  if (held.length > HEAVY_BYTES && bytecode_producer(held).length) { // It is the tool's own.
    AUTO_CLOSE int file = file_in_memory(held, error);
    return file >= 0 && (file_copy(file, fileno(out)) || fail_errno(error, "hold the output"));
  }
  g_autoptr(GBytes) bytes =
      tool_filter(module, tool_input(module), STRINGS("--emit-bytecode"), FAILURE_VERIFIER, error);
  text_write(span_of_bytes(bytes), out);
  return bytes;
}

bool tool_build(Module *module, const Slice *slice, FILE *out, GError **error) {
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

bool tool_list_passes(Module *module G_GNUC_UNUSED, FILE *out, GError **error) {
  g_autoptr(GBytes) help = tool_help_read(error);
  text_write(span_of_bytes(help), out);
  return help;
}

static bool prepare(Module *module, GError **error G_GNUC_UNUSED) {
  module->state = g_memdup2(&(ToolState){.read = tool_read}, sizeof(ToolState));
  module->was_step_verified = true;
  view_prepare(module);
  return true;
}

static Span input(Module *module) {
  return span_of_bytes(tool_state(module)->held);
}

static bool refuse(const char *what, GError **error) {
  return fail(error, FAILURE_UNSUPPORTED,
              "%s cannot work beside %s, since it has to run in the process that has the passes "
              "and dialects. mlirsh is not in that process, since %s; a shell from "
              "mlirsh_add_shell would be",
              what, host_config()->tool, host_config()->why_beside);
}

const Backend tool_backend = {
    .abilities = CAN_HOLD_MODULE | CAN_RUN_PASSES | CAN_EXECUTE | CAN_GIVE_COMMAND | CAN_RUN_WHOLE,
    .refuse = refuse,
    .patience = 1,
    .step_overhead = 0.05,
    .registry = &tool_registry,
    .prepare = prepare,
    .load = tool_load,
    .print = tool_print,
    .write_bytecode = write_bytecode,
    .verify = tool_adopt_view,
    .list_passes = tool_list_passes,
    .build = tool_build,
    .run_step = tool_run_step,
    .run_whole = run_whole,
    .trace = tool_trace,
    .print_failed = tool_print_failed,
    .command = tool_slice_command,
    .attempts = tool_list_attempts,
    .input = input,
    .can_print_topic = tool_can_print_topic,
    .executor = &linked_backend,
};
