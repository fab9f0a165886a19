#include "lib/worker/ir/watch.h"

#include "lib/support/json.h"
#include "lib/worker/ir/access.h"
#include "lib/worker/ir/crash.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/hooks.h"
#include "lib/worker/mlir/Pass.h"

/// A pass that is not ours is inside a registered pipeline: the one running, or else the next.
static int step_of(const Watch *watch, const void *pass) {
  if (!watch->manager)
    return watch->step;
  int number = GPOINTER_TO_INT(g_hash_table_lookup(watch->manager->step_of_pass, pass));
  const GArray *compound = watch->manager->compound_steps;
  for (guint i = 0; !number && !watch->running && i < compound->len; i++)
    if (g_array_index(compound, int, i) >= watch->step)
      number = g_array_index(compound, int, i);
  return number ?: watch->step;
}

void watch_before_pass(Watch *watch, const void *pass, const char *name, MlirOperation op) {
  JobStatus *status = watch->module->status;
  watch->step = step_of(watch, pass);
  if (watch->step != status->step && !watch->failed.step)
    module_announce(watch->module, watch->step, "");
  status->step = watch->step; // Other functions go on after a failure, whose cause is kept.
  if (!watch->running++) {
    g_strlcpy(status->pass, name, sizeof status->pass);
    watch->started = watch->module->access->clock(watch->module);
  }
  if (watch->options.passes)
    watch->options.passes->before(pass, name, op, watch->options.hook_data);
}

static void add_seconds(json_t *totals, const char *key, double seconds) {
  json_object_set_new(totals, key, json_real(json_get_number(totals, key) + seconds));
}

void watch_after_pass(Watch *watch, const void *pass, const char *name, MlirOperation op,
                      bool failed) {
  if (watch->options.passes)
    watch->options.passes->after(name, op, failed, watch->options.hook_data);
  if (failed && !watch->failed.step) {
    watch->failed.step = step_of(watch, pass);
    g_strlcpy(watch->failed.pass, name, sizeof watch->failed.pass);
  }
  if (--watch->running)
    return;
  double seconds = watch->module->access->clock(watch->module) - watch->started;
  char number[16];
  g_snprintf(number, sizeof number, "%d", watch->step);
  add_seconds(watch->options.step_seconds, number, seconds);
  add_seconds(watch->options.pass_seconds, watch->module->status->pass, seconds);
}

/// MLIR reports a pass that failed and one that broke the IR alike. It was the verifier if
/// verifying gives the same first error again.
bool watch_conclude(const Watch *watch, bool ok, GError **error) {
  Module *module = watch->module;
  module->verified = module->verified && module->settings->verifier && ok;
  if (ok)
    return true;
  g_autoptr(GString) ignored = g_string_new(NULL);
  const char *cause = module->status->cause;
  bool invalid = watch->options.verifies && *cause &&
                 !diagnostics_verify_module_aside(module, ignored) &&
                 strcmp(cause, diagnostics_cause_aside()) == 0;
  fail(error, invalid ? FAILURE_VERIFIER : FAILURE_PASS, "%s",
       invalid ? "left IR that the verifier rejects" : "failed");
  FailureDetail *detail = failure_detail(*error);
  *detail = watch->failed;
  detail->step = detail->step ?: MAX(watch->step, 1);
  module_add_cause(module, error);
  return false;
}

static void before_pass(MlirPass pass, MlirOperation op, void *watch) {
  crash_watch_thread();
  watch_before_pass(watch, pass.ptr, span_intern(mlirshPassGetName(pass)), op);
}

static void after_pass(MlirPass pass, MlirOperation op, bool failed, void *watch) {
  watch_after_pass(watch, pass.ptr, span_intern(mlirshPassGetName(pass)), op, failed);
}

bool watch_run(Module *module, const void *passes, WatchOptions options, GError **error) {
  const Manager *manager = passes;
  if ((options.rewrites && !hooks_work(HOOKS_REWRITES, error)) ||
      (options.drivers && !hooks_work(HOOKS_DRIVERS, error)))
    return false;
  Watch watch = {
      .module = module, .manager = manager, .options = options, .step = module->status->step};
  mlirPassManagerEnableVerifier(manager->handle, options.verifies);
  mlirshPassManagerAddHooks(manager->handle, (MlirshPassHooks){before_pass, after_pass}, &watch);
  mlirshSetRewriteHooks(options.rewrites, options.hook_data);
  mlirshSetDriverHooks(options.drivers, options.hook_data);
  bool ok = mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager->handle, module->op));
  mlirshSetRewriteHooks(NULL, NULL);
  mlirshSetDriverHooks(NULL, NULL);
  mlirshContextSetThreads(module->context, 1);
  mlirshFlushOutput();
  fflush(NULL);
  return watch_conclude(&watch, ok, error);
}
