#include "lib/worker/ir/watch.h"

#include "lib/support/json.h"
#include "lib/worker/ir/crash.h"
#include "lib/worker/ir/diagnostic.h"

typedef struct {
  Module *module;
  const Manager *manager;
  WatchOptions options;
  int step;
  int running; // More than one with threads, or inside a pass that runs others.
  double started;
  FailureDetail failed;
} Watch;

/// A pass that is not ours is inside a registered pipeline: the one running, or else the next.
static int step_of(const Watch *watch, MlirPass pass) {
  int number = GPOINTER_TO_INT(g_hash_table_lookup(watch->manager->step_of_pass, pass.ptr));
  const GArray *compound = watch->manager->compound_steps;
  for (guint i = 0; !number && !watch->running && i < compound->len; i++)
    if (g_array_index(compound, int, i) >= watch->step)
      number = g_array_index(compound, int, i);
  return number ?: watch->step;
}

static void before_pass(MlirPass pass, MlirOperation op, void *data) {
  Watch *watch = data;
  crash_watch_thread();
  JobStatus *status = watch->module->status;
  watch->step = step_of(watch, pass);
  if (watch->step != status->step && !watch->failed.step)
    module_announce(watch->module, watch->step, "");
  status->step = watch->step; // Other functions go on after a failure, whose cause is kept.
  if (!watch->running++) {
    g_snprintf(status->pass, sizeof status->pass, "%.*s", SPAN_ARGS(mlirshPassGetName(pass)));
    watch->started = clock_seconds();
  }
  if (watch->options.hooks)
    watch->options.hooks->before(pass, op, watch->options.hook_data);
}

static void add_seconds(json_t *totals, const char *key, double seconds) {
  json_object_set_new(totals, key, json_real(json_get_number(totals, key) + seconds));
}

static void after_pass(MlirPass pass, MlirOperation op, bool failed, void *data) {
  Watch *watch = data;
  if (watch->options.hooks)
    watch->options.hooks->after(pass, op, failed, watch->options.hook_data);
  if (failed && !watch->failed.step) {
    watch->failed.step = step_of(watch, pass);
    g_snprintf(watch->failed.pass, sizeof watch->failed.pass, "%.*s",
               SPAN_ARGS(mlirshPassGetName(pass)));
  }
  if (--watch->running)
    return;
  double seconds = clock_seconds() - watch->started;
  char number[16];
  g_snprintf(number, sizeof number, "%d", watch->step);
  add_seconds(watch->options.step_seconds, number, seconds);
  add_seconds(watch->options.pass_seconds, watch->module->status->pass, seconds);
}

/// MLIR reports a pass that failed and one that broke the IR alike. It was the verifier if
/// verifying gives the same first error again.
static bool explain_failure(Module *module, const Watch *watch, GError **error) {
  g_autoptr(GString) ignored = g_string_new(NULL);
  const char *cause = module->status->cause;
  bool invalid = watch->options.verifies && *cause &&
                 !diagnostics_verify_aside(module->op, ignored) &&
                 strcmp(cause, diagnostics_cause_aside()) == 0;
  fail(error, invalid ? FAILURE_VERIFIER : FAILURE_PASS, "%s",
       invalid ? "left IR that the verifier rejects" : "failed");
  FailureDetail *detail = failure_detail(*error);
  *detail = watch->failed;
  detail->step = detail->step ?: MAX(watch->step, 1);
  module_add_cause(module, error);
  return false;
}

bool watch_run(Module *module, const Manager *manager, WatchOptions options, GError **error) {
  Watch watch = {module, manager, options, .step = module->status->step};
  mlirPassManagerEnableVerifier(manager->handle, options.verifies);
  mlirshPassManagerAddHooks(manager->handle, (MlirshPassHooks){before_pass, after_pass}, &watch);
  bool ok = mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager->handle, module->op));
  mlirshContextSetThreads(module->context, 1);
  mlirshFlushOutput();
  fflush(NULL);
  module->verified = module->verified && module->settings->verifier && ok;
  return ok || explain_failure(module, &watch, error);
}
