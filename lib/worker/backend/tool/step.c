#include "lib/worker/backend/tool/step.h"

#include "lib/diff/diff.h"
#include "lib/irtext/generic.h"
#include "lib/irtext/ir_text.h"
#include "lib/pipeline/step.h"
#include "lib/protocol/diagnostics.h"
#include "lib/protocol/slice.h"
#include "lib/support/file.h"
#include "lib/worker/backend/tool/actions.h"
#include "lib/worker/backend/tool/call.h"
#include "lib/worker/backend/tool/change.h"
#include "lib/worker/ir/defined_pass.h"
#include "lib/worker/ir/line_map.h"
#include "lib/worker/ir/walk.h"

static GBytes *pipe_through(const Module *module, const char *command, Span text, GError **error) {
  GBytes *output = defined_pass_pipe(command, text, error);
  if (!output) {
    g_prefix_error(error, "failed: ");
    failure_detail(*error)->step = module->status->step;
    g_autofree char *cause = g_strdup(failure_detail(*error)->cause);
    diagnostic_give_cause(error, cause);
  }
  return output;
}

static bool take_text(Module *module, Span before, Span after, GError **error) {
  // Reading the same IR again would only lose its locations.
  return diff_is_same(span_trim(before), span_trim(after)) ||
         tool_state(module)->read(module, (ToolChange){.input = after, .kind = FAILURE_PASS},
                                  error);
}

static GBytes *print_plainly(Module *module, GError **error) {
  g_autoptr(GString) text = g_string_new(NULL);
  return module->backend->print(module, &(PrintStyle){0}, &(Printer){text_append, text}, error)
             ? g_string_free_to_bytes(g_steal_pointer(&text))
             : NULL;
}

static bool run_program(Module *module, const char *command, GError **error) {
  g_autoptr(GBytes) text = print_plainly(module, error);
  g_autoptr(GBytes) output =
      text ? pipe_through(module, command, span_of_bytes(text), error) : NULL;
  return output && take_text(module, span_of_bytes(text), span_of_bytes(output), error);
}

static void collect_nested(MlirOperation parent, char *const *nest, GPtrArray *ops) {
  if (!*nest) {
    g_ptr_array_add(ops, parent.ptr);
    return;
  }
  EACH_BLOCK (block, parent)
    EACH_CHILD_OP (op, block)
      if (strcmp(*nest, ANY_OP) == 0 ? mlirOperationGetNumRegions(op) > 0
                                     : strcmp(*nest, op_name(op)) == 0)
        collect_nested(op, nest + 1, ops);
}

/// Writes what a program printed for one op, without the module that a tool may put around it.
static void splice(Span output, MlirOperation op, GString *aliases, GString *ops) {
  generic_write_definitions(output, aliases);
  Span rest = generic_body(output), line;
  bool may_be_wrapped = strcmp(op_name(op), MODULE_OP) != 0, is_wrapped = false;
  while (span_next_line(&rest, &line)) {
    if (may_be_wrapped && ir_text_is_module(line))
      is_wrapped = true;
    else if (!ir_text_is_alias(line) && (!is_wrapped || ir_text_indent(line)))
      g_string_append_printf(ops, "%.*s\n", SPAN_ARGS(line));
  }
}

/// Gives the program each op that the nesting selects, as the tool prints it.
static bool run_nested_program(Module *module, char *const *nest, const char *command,
                               GError **error) {
  g_autoptr(LineMap) map = line_map_new(module, &(PrintStyle){.local_scope = true}, error);
  if (!map)
    return false;
  g_autoptr(GPtrArray) ops = g_ptr_array_new();
  collect_nested(module->op, nest, ops);
  g_autoptr(GString) aliases = g_string_new(NULL);
  g_autoptr(GString) text = g_string_new(NULL);
  Span rest = line_map_from(map, 1);
  bool changed = false;
  for (guint i = 0; i < ops->len; i++) {
    Span lines = ir_text_op_at(line_map_from(map, line_map_line(map, op_at(ops, i))));
    g_autoptr(GString) input = g_string_new(NULL);
    ir_text_write_outdented(lines, text_append, input);
    g_autoptr(GBytes) output = pipe_through(module, command, span_of_string(input), error);
    if (!output)
      return false;
    changed |= !diff_is_same(span_trim(span_of_string(input)), span_trim(span_of_bytes(output)));
    text_append(span_between(rest.data, lines.data), text);
    splice(span_of_bytes(output), op_at(ops, i), aliases, text);
    rest = span_between(span_end(lines), span_end(rest));
  }
  if (!changed)
    return true;
  text_append(rest, text);
  g_string_prepend(text, aliases->str);
  // A print in local scope has no resources.
  g_autoptr(GBytes) whole = print_plainly(module, error);
  if (!whole)
    return false;
  generic_write_resources(span_of_bytes(whole), text);
  ToolChange change = {.input = span_of_string(text), .kind = FAILURE_PASS};
  return tool_state(module)->read(module, change, error);
}

static char *pipeline_flag(const Slice *slice, const char *steps) {
  return g_strdup_printf("--pass-pipeline=%s(%s)", slice->anchor, steps);
}

char *tool_pipeline_flag(const Slice *slice) {
  g_autoptr(GString) steps = g_string_new(NULL);
  EACH_ITEM (step, slice->steps)
    if (!slice_find_definition(slice, step->text))
      g_string_append_printf(steps, "%s%s", steps->len ? "," : "", step->text);
  return pipeline_flag(slice, steps->str);
}

/// The flag that runs `pass` with the dialects of the pipeline up to the text `last`, or of all of
/// it. Those steps go along, nested on an op that no module has.
static char *with_dialects(const Slice *slice, const char *pass, const char *last) {
  g_autoptr(GPtrArray) all = steps_new();
  EACH_STRING (text, slice->pipeline) {
    g_autoptr(GPtrArray) steps = steps_parse(text, NULL, NULL);
    EACH (const Step, each, steps)
      if (!slice_find_definition(slice, each->name))
        g_ptr_array_add(all, step_ref(each));
    if (g_strcmp0(text, last) == 0)
      break;
  }
  g_autofree char *idle = steps_print(all, slice->anchor);
  g_autofree char *both = g_strdup_printf("%s,mlirsh.nothing(%s)", pass, idle);
  return pipeline_flag(slice, both);
}

/// A pass may lean on a dialect that a later step loads. The tool cannot say so, but the pass then
/// fails without it.
static bool run_pass(Module *module, const Slice *slice, const char *pass, const SliceStep *step,
                     StepRun *run, GError **error) {
  g_autofree char *alone = with_dialects(slice, pass, step->text);
  g_autofree char *whole = with_dialects(slice, pass, NULL);
  bool failed = false;
  ToolChange change = {.input = tool_input(module),
                       .flags = STRINGS(alone),
                       .kind = FAILURE_PASS,
                       .seconds = &run->seconds,
                       .is_only_tried = strcmp(alone, whole) == 0 ? NULL : &failed};
  if (!tool_change(module, change, error))
    return false;
  if (!failed)
    return true;
  run->dialect_steps =
      run->dialect_steps
          ?: g_memdup2(slice->pipeline,
                       (g_strv_length((char **)slice->pipeline) + 1) * sizeof(char *));
  change.flags = STRINGS(whole);
  change.is_only_tried = NULL;
  return tool_change(module, change, error);
}

bool tool_run_defined(Module *module, const Step *part, const Definition *definition, StepRun *run,
                      GError **error) {
  double started = clock_seconds();
  bool ok = part->nest[0] ? run_nested_program(module, part->nest, definition->body, error)
                          : run_program(module, definition->body, error);
  run->seconds += clock_seconds() - started;
  return ok;
}

/// The flag that runs all of a step in one call, so that one counter sees all its attempts.
static char *whole_step_flag(const Slice *slice, const SliceStep *step, GError **error) {
  g_autoptr(GPtrArray) parts = steps_parse(step->text, NULL, error);
  if (!parts)
    return NULL;
  EACH (const Step, part, parts)
    if (slice_find_definition(slice, part->name)) {
      fail(error, FAILURE_UNSUPPORTED, "%s is not a pass of the tool", part->name);
      return NULL;
    }
  return with_dialects(slice, step->text, NULL);
}

bool tool_list_attempts(Module *module, const Slice *slice, Attempts *attempts, GError **error) {
  g_autofree char *pipeline = whole_step_flag(slice, slice->steps.at, error);
  AUTO_CLOSE int log = pipeline ? file_in_memory((Span){0}, error) : -1;
  if (log < 0)
    return false;
  g_autofree char *path = tool_path_of(log);
  g_autofree char *logging = g_strconcat("--log-actions-to=", path, NULL);
  g_autoptr(GBytes) output =
      tool_filter(module, tool_input(module),
                  STRINGS(pipeline, logging, "--mlir-disable-threading", "--emit-bytecode",
                          TOOL_GENERIC_FLAGS, "--mlir-elide-elementsattrs-if-larger=8"),
                  FAILURE_PASS, error);
  if (!output)
    return false;
  g_autoptr(GBytes) text = file_map(log);
  attempts->each = tool_actions_attempts(span_of_bytes(text));
  return true;
}

static bool run_partly(Module *module, const Slice *slice, const SliceStep *step, StepRun *run,
                       GError **error) {
  g_autofree char *pipeline = whole_step_flag(slice, step, error);
  if (!pipeline)
    return false;
  g_autofree char *counter = g_strdup_printf(
      "--mlir-debug-counter=apply-pattern-skip=0,apply-pattern-count=%d", step->stop - 1);
  ToolChange change = {.input = tool_input(module),
                       .flags = STRINGS(pipeline, counter, "--mlir-disable-threading"),
                       .kind = FAILURE_PASS,
                       .seconds = &run->seconds};
  return tool_change(module, change, error);
}

bool tool_run_step(Module *module, const Slice *slice, const SliceStep *step, StepRun *run,
                   GError **error) {
  if (step->stop)
    return run_partly(module, slice, step, run, error);
  g_autoptr(GPtrArray) parts = steps_parse(step->text, NULL, error);
  if (!parts)
    return false;
  EACH (const Step, part, parts) {
    const Definition *definition = slice_find_definition(slice, part->name);
    if (definition ? !tool_run_defined(module, part, definition, run, error)
                   : !run_pass(module, slice, part->text, step, run, error))
      return false;
  }
  return true;
}
