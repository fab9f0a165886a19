#include "lib/worker/ir/runner.h"

#include "lib/support/file_trace.h"
#include "lib/worker/ir/census.h"
#include "lib/worker/ir/crash.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/walk.h"

void step_run_clear(StepRun *run) {
  json_decref(run->passes);
  json_decref(run->reads);
  g_free((void *)run->dialect_steps);
}

bool runner_run_step(Module *module, const Slice *slice, const SliceStep *step, StepRun *run,
                     GError **error) {
  module_announce(module, step->number, "");
  module_advance(module);
  double started = clock_seconds();
  bool ok = module->backend->run_step(module, slice, step, run, error);
  if (run->seconds <= 0) // A tool tells how much of its time the passes took.
    run->seconds = clock_seconds() - started;
  return ok;
}

typedef struct {
  Module *module;
  const Slice *slice;
  const SliceStep *step;
  StepRun *run;
  GError **error;
} StepCall;

static void call_step(void *data) {
  const StepCall *call = data;
  crash_watch_thread();
  runner_run_step(call->module, call->slice, call->step, call->run, call->error);
}

bool runner_run_traced_step(Module *module, const Slice *slice, const SliceStep *step, StepRun *run,
                            GError **error) {
  if (!step->reads_files || module->companion.pid) // That one tells what it reads.
    return runner_run_step(module, slice, step, run, error);
  run->reads = file_trace(call_step, &(StepCall){module, slice, step, run, error});
  return !*error;
}

/// Whether all ops at the end of a nesting are valid.
static bool nested_ops_valid(MlirOperation parent, const char *const *nest, GString *records) {
  if (!*nest)
    return diagnostics_verify_aside(parent, records);
  EACH_BLOCK (block, parent)
    EACH_CHILD_OP (op, block) {
      bool selected = strcmp(*nest, ANY_OP) == 0 ? mlirshOperationIsIsolated(op)
                                                 : strcmp(*nest, op_name(op)) == 0;
      if (selected && !nested_ops_valid(op, nest + 1, records))
        return false;
    }
  return true;
}

static bool valid_inside_group(const Module *module, const SliceStep *step) {
  g_autoptr(GPtrArray) steps = steps_parse(step->text, NULL, NULL);
  g_autoptr(GString) ignored = g_string_new(NULL);
  EACH (const Step, each, steps) {
    const char *const *nest = each->nest[0] ? (const char *const *)each->nest : STRINGS(ANY_OP);
    if (!nested_ops_valid(module->op, nest, ignored))
      return false;
  }
  return true;
}

bool runner_verify(Module *module, const SliceStep *step, Census *census) {
  bool is_here = module->backend->abilities & CAN_USE_DIALECTS;
  bool is_judged = module->settings->verifier && module->backend->abilities & CAN_RUN_PASSES;
  if ((!is_judged && !step->stop) ||
      (module->verified && (module->was_step_verified || (!census->changed && !census->relocated))))
    return true;
  g_autoptr(GString) records = g_string_new(NULL);
  module->verified = diagnostics_verify_module_aside(module, records);
  if (module->verified)
    return true;
  census->cause = g_strdup(diagnostics_cause_aside());
  census->is_open =
      step->stop || (step->nest_goes_on && (!is_here || valid_inside_group(module, step)));
  census->invalid = census->is_open ? NULL : g_strdup(records->str);
  return census->is_open;
}

bool runner_run_all(Module *module, const Slice *slice, Census *last, GError **error) {
  if (!module->backend->begin(module, slice, error))
    return false;
  EACH_ITEM (step, slice->steps) {
    g_auto(StepRun) run = {0};
    if (!runner_run_step(module, slice, step, &run, error))
      return false;
    census_clear(last);
    *last = census_take(module);
    if (!runner_verify(module, step, last)) {
      fputs(last->invalid, stderr);
      return fail_invalid(error, last, step->number);
    }
  }
  return true;
}
