#include "lib/worker/backend/tool/watch.h"

#include <unistd.h>

#include "lib/protocol/slice.h"
#include "lib/protocol/topics.h"
#include "lib/support/file.h"
#include "lib/worker/backend/tool/actions.h"
#include "lib/worker/backend/tool/call.h"
#include "lib/worker/backend/tool/print.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/runner.h"

#define DUMP_HEADING "// -----// IR Dump After "

static void add_option(GStrvBuilder *flags, const char *name, const char *value) {
  g_autofree char *word = g_strconcat(name, value, NULL);
  g_strv_builder_add(flags, word);
}

static bool call_on_module(Module *module, GStrvBuilder *flags, ProgramResult *result,
                           GError **error) {
  g_auto(GStrv) words = g_strv_builder_end(flags);
  return tool_call_passes(module, tool_input(module), (const char *const *)words, result, error);
}

/// The flags that run a slice in one pass manager.
static GStrvBuilder *slice_flags(const Slice *slice, const PrintStyle *style, GError **error) {
  g_autoptr(GPtrArray) all = steps_new();
  EACH_ITEM (step, slice->steps) {
    g_autoptr(GPtrArray) steps = steps_parse(step->text, NULL, error);
    if (!steps)
      return NULL;
    EACH (const Step, each, steps)
      if (slice_find_definition(slice, each->name)) {
        fail(error, FAILURE_UNSUPPORTED,
             "this needs one call of %s, which cannot run your program '%s' in step %d",
             host_config()->tool, each->name, step->number);
        return NULL;
      }
    steps_append(all, steps);
  }
  GStrvBuilder *flags = g_strv_builder_new();
  g_autofree char *pipeline = steps_print(all, slice->anchor);
  add_option(flags, "--pass-pipeline=", pipeline);
  tool_add_style_flags(style, flags);
  return flags;
}

GStrv tool_slice_command(const Module *module, const Slice *slice, const PrintStyle *style,
                         GError **error) {
  g_autoptr(GStrvBuilder) flags = slice_flags(slice, style, error);
  g_auto(GStrv) words = flags ? g_strv_builder_end(flags) : NULL;
  return words ? tool_command(module, (const char *const *)words) : NULL;
}

static bool has_debug_types(void) {
  g_auto(GStrv) argv = host_tool_command(STRINGS("--help-hidden"));
  g_auto(ProgramResult) result = {0};
  return program_capture((const char *const *)argv, span_of(""), NULL, &result, NULL) &&
         span_find(span_of_bytes(result.out), "-debug-only=");
}

bool tool_can_print_topic(const char *topic G_GNUC_UNUSED) {
  return has_debug_types();
}

static void add_dump_flags(GStrvBuilder *flags, const IrPrinting *wanted) {
  const struct {
    bool on;
    const char *flag;
  } choices[] = {
      {true, "--mlir-disable-threading"},
      {wanted->before, "--mlir-print-ir-before-all"},
      {wanted->after || wanted->after_change || !(wanted->before || wanted->after_failure),
       "--mlir-print-ir-after-all"},
      {wanted->after_change, "--mlir-print-ir-after-change"},
      {wanted->after_failure, "--mlir-print-ir-after-failure"},
      {wanted->module_scope, "--mlir-print-ir-module-scope"}};
  for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
    if (choices[i].on)
      g_strv_builder_add(flags, choices[i].flag);
  if (wanted->folder)
    add_option(flags, "--mlir-print-ir-tree-dir=", wanted->folder);
}

static void add_topic_flags(GStrvBuilder *flags, const char *const *topics, int log) {
  g_autoptr(GString) types = g_string_new(NULL);
  bool has_own = false;
  EACH_STRING (topic, topics) {
    has_own |= topic_is_own(topic);
    if (!topic_is_own(topic))
      g_string_append_printf(types, "%s%s", types->len ? "," : "", topic);
  }
  g_strv_builder_add(flags, "--mlir-disable-threading");
  g_autofree char *path = tool_path_of(log);
  if (has_own)
    add_option(flags, "--log-actions-to=", path);
  if (types->len && has_debug_types())
    add_option(flags, "--debug-only=", types->str);
}

/// One call does not say which step failed, so the steps are run again, singly and unheard.
static void find_failed_step(Module *module, const Slice *slice, GError **error) {
  AUTO_CLOSE int heard = dup(STDERR_FILENO);
  AUTO_CLOSE int unheard = file_in_memory((Span){0}, NULL);
  if (heard < 0 || unheard < 0)
    return;
  dup2(unheard, STDERR_FILENO);
  GError *failure = NULL;
  runner_run_all(module, slice, &(Census){0}, &failure);
  dup2(heard, STDERR_FILENO);
  if (failure) {
    g_clear_error(error);
    fail_with(error, &failure);
  }
}

/// Takes out the line that MLIR writes on standard error when it starts to log actions.
static void drop_greeting(ProgramResult *result) {
  Span messages = span_of_bytes(result->err);
  g_autoptr(GBytes) old = result->err;
  GString *kept = g_string_new_len(messages.data, (gssize)messages.length);
  g_string_replace(kept, "ExecutionContext registered on the context\n", "", 1);
  result->err = g_string_free_to_bytes(kept);
}

bool tool_trace(Module *module, const TraceRequest *request, StepTimes *times, GError **error) {
  const IrPrinting *dumps = request->ir_printing;
  g_autoptr(GStrvBuilder) flags =
      slice_flags(request->slice, dumps ? &dumps->style : &(PrintStyle){0}, error);
  AUTO_CLOSE int log = flags ? file_in_memory((Span){0}, error) : -1;
  if (log < 0)
    return false;
  if (dumps)
    add_dump_flags(flags, dumps);
  if (texts_count(request->topics))
    add_topic_flags(flags, request->topics, log);
  // The style of the dumps would apply to a printed result too.
  g_strv_builder_add(flags, "--emit-bytecode");
  times->is_untimed = true;
  g_auto(ProgramResult) result = {0};
  if (!call_on_module(module, flags, &result, error))
    return false;
  g_autoptr(GBytes) actions = file_map(log);
  if (texts_count(request->topics))
    tool_actions_report(span_of_bytes(actions), request->topics, stderr);
  drop_greeting(&result);
  g_autoptr(GBytes) bytecode = tool_conclude(module, result, FAILURE_PASS, error);
  if (!bytecode) {
    find_failed_step(module, request->slice, error);
    return false;
  }
  g_autoptr(Source) outcome = source_new("<result>", g_steal_pointer(&bytecode));
  return !request->style || module_load(module, outcome, error);
}

bool tool_print_failed(Module *module, const PrintFailedRequest *request, FILE *out,
                       GError **error) {
  g_autoptr(GStrvBuilder) flags = slice_flags(request->slice, &request->print.style, error);
  if (!flags)
    return false;
  add_dump_flags(flags, &(IrPrinting){.after_failure = true, .module_scope = true});
  g_auto(ProgramResult) result = {0};
  if (!call_on_module(module, flags, &result, error))
    return false;
  if (result.status == 0)
    return fail(error, FAILURE_USAGE, "that step no longer fails");
  Span messages = span_of_bytes(result.err), heading = {0};
  const char *start = span_find(messages, DUMP_HEADING);
  if (!start)
    return fail(error, FAILURE_UNSUPPORTED, "%s dumped no IR when that step failed",
                host_config()->tool);
  Span dump = span_between(start, span_end(messages));
  span_next_line(&dump, &heading);
  // A pass that runs others fails after they do, with a dump of its own.
  dump = span_trim(span_between(dump.data, span_find(dump, DUMP_HEADING) ?: span_end(dump)));
  if (!request->print.symbol) {
    fprintf(out, "%.*s\n", SPAN_ARGS(dump));
    return true;
  }
  g_autoptr(Source) left = source_from_text("what that step left", dump);
  return module_load(module, left, error) &&
         query_print(module, &request->print, &(Printed){0}, out, error);
}
