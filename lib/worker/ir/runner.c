#include "lib/worker/ir/runner.h"

#include "lib/pipeline/host.h"
#include "lib/pipeline/step.h"
#include "lib/support/file_trace.h"
#include "lib/support/json.h"
#include "lib/worker/backend/tool.h"
#include "lib/worker/ir/census.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/dialects.h"
#include "lib/worker/ir/walk.h"

/// Follows a running manager: which step and pass it is in, and for how long.
typedef struct {
  Module *module;
  const Manager *manager;
  const MlirshPassHooks *hooks;
  void *hook_data;
  json_t *step_seconds;
  json_t *pass_seconds;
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
  JobStatus *status = watch->module->status;
  watch->step = step_of(watch, pass);
  if (watch->step != status->step && !watch->failed.step)
    module_announce(watch->module, watch->step, "");
  status->step = watch->step; // Other functions go on after a failure, whose cause is kept.
  if (!watch->running++) {
    g_snprintf(status->pass, sizeof status->pass, "%.*s", SPAN_ARGS(mlirshPassGetName(pass)));
    watch->started = clock_seconds();
  }
  if (watch->hooks)
    watch->hooks->before(pass, op, watch->hook_data);
}

static void add_seconds(json_t *totals, const char *key, double seconds) {
  json_object_set_new(totals, key, json_real(json_get_number(totals, key) + seconds));
}

static void after_pass(MlirPass pass, MlirOperation op, bool failed, void *data) {
  Watch *watch = data;
  if (watch->hooks)
    watch->hooks->after(pass, op, failed, watch->hook_data);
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
  add_seconds(watch->step_seconds, number, seconds);
  add_seconds(watch->pass_seconds, watch->module->status->pass, seconds);
}

/// Verifies with the diagnostics going to `records`.
static bool verify_aside(MlirOperation op, GString *records) {
  diagnostics_divert(records);
  bool valid = mlirOperationVerify(op);
  diagnostics_divert(NULL);
  return valid;
}

/// MLIR reports a pass that failed and one that broke the IR alike. It was the verifier if
/// verifying gives the same first error again.
static bool explain_failure(Module *module, const Watch *watch, bool verifying, GError **error) {
  g_autoptr(GString) ignored = g_string_new(NULL);
  const char *cause = module->status->cause;
  bool invalid = verifying && *cause && !verify_aside(module->op, ignored) &&
                 strcmp(cause, diagnostics_diverted_cause()) == 0;
  fail(error, invalid ? FAILURE_VERIFIER : FAILURE_PASS, "%s",
       invalid ? "left IR that the verifier rejects" : "failed");
  FailureDetail *detail = failure_detail(*error);
  *detail = watch->failed;
  detail->step = detail->step ?: MAX(watch->step, 1);
  g_strlcpy(detail->cause, cause, sizeof detail->cause);
  return false;
}

static bool run(Module *module, Watch *watch, bool verifying, GError **error) {
  MlirPassManager handle = watch->manager->handle;
  mlirPassManagerEnableVerifier(handle, verifying);
  mlirshPassManagerAddHooks(handle, (MlirshPassHooks){before_pass, after_pass}, watch);
  bool ok = mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(handle, module->op));
  mlirshContextSetThreads(module->context, 1);
  mlirshFlushOutput();
  fflush(NULL);
  module->verified = module->verified && module->settings->verifier && ok;
  return ok || explain_failure(module, watch, verifying, error);
}

json_t *runner_run_manager(Module *module, const Manager *manager, const MlirshPassHooks *hooks,
                           void *hook_data, GError **error) {
  g_autoptr(json_t) steps = json_object();
  g_autoptr(json_t) passes = json_object();
  Watch watch = {module, manager, hooks, hook_data, steps, passes, .step = module->status->step};
  return run(module, &watch, module->settings->verifier, error) ? json_incref(steps) : NULL;
}

/// Threads slow a context down, so they are on only where several functions share the work.
static void choose_threads(const Module *module, const json_t *recipe) {
  int threads = module->settings->threads;
  bool pays = module->measures.size > RUNNER_LARGE_MODULE && module->measures.functions > 2;
  if ((threads > 1 || (threads == SETTING_AUTO && pays)) && !json_get_bool(recipe, "one-thread") &&
      !json_object_size(json_object_get(recipe, "definitions")))
    mlirshContextSetThreads(module->context, settings_parallel_jobs(module->settings));
}

json_t *runner_run_step(Module *module, json_t *recipe, size_t index, GError **error) {
  const json_t *step = json_array_get(json_object_get(recipe, "steps"), index);
  int number = json_get_int(step, "number");
  module_announce(module, number, "");
  double started = clock_seconds();
  g_autoptr(json_t) steps = json_object();
  g_autoptr(json_t) passes = json_object();
  g_autoptr(json_t) lenders = NULL;
  if (host_config()->tool) {
    if (!tool_run_step(module, recipe, step, &lenders, error))
      return NULL;
  } else {
    g_autoptr(Manager) manager = manager_new(module, recipe, index, 1, error);
    if (!manager)
      return NULL;
    choose_threads(module, recipe);
    Watch watch = {module, manager, NULL, NULL, steps, passes, .step = number};
    // Between the passes of one step only MLIR's own verifier can look.
    dialects_begin_step(json_get_string(step, "text"));
    g_autoptr(GError) failure = NULL;
    run(module, &watch, module->settings->verifier && manager->pass_count > 1, &failure);
    lenders = dialects_end_step(recipe, error);
    if (!*error && failure)
      fail_with(error, &failure);
    if (*error)
      return NULL;
    if (manager->pass_count == 1)
      json_object_clear(passes);
  }
  return json_pack("{sf sO sO*}", "seconds", clock_seconds() - started, "passes", passes, "lenders",
                   lenders);
}

typedef struct {
  Module *module;
  json_t *recipe;
  size_t index;
  GError **error;
  json_t *times;
} StepCall;

static void call_step(void *data) {
  StepCall *call = data;
  call->times = runner_run_step(call->module, call->recipe, call->index, call->error);
}

json_t *runner_run_traced_step(Module *module, json_t *recipe, size_t index, GError **error) {
  StepCall call = {module, recipe, index, error};
  if (!json_get_bool(json_array_get(json_object_get(recipe, "steps"), index), "reads"))
    return runner_run_step(module, recipe, index, error);
  g_autoptr(json_t) reads = file_trace(call_step, &call);
  json_object_set(call.times, "reads", reads);
  return call.times;
}

/// Whether all ops at the end of a nesting are valid.
static bool nested_ops_valid(MlirOperation parent, const char *const *nest, GString *records) {
  if (!*nest)
    return verify_aside(parent, records);
  EACH_BLOCK (block, parent)
    EACH_CHILD_OP (op, block) {
      bool selected = strcmp(*nest, ANY_OP) == 0 ? mlirshOperationIsIsolated(op)
                                                 : strcmp(*nest, op_name(op)) == 0;
      if (selected && !nested_ops_valid(op, nest + 1, records))
        return false;
    }
  return true;
}

static bool valid_inside_group(const Module *module, const json_t *step) {
  g_autoptr(GPtrArray) steps = steps_parse(json_get_string(step, "text"), NULL, NULL);
  g_autoptr(GString) ignored = g_string_new(NULL);
  EACH (const Step, each, steps)
    if (!nested_ops_valid(
            module->op, each->nest[0] ? (const char *const *)each->nest : STRINGS(ANY_OP), ignored))
      return false;
  return true;
}

bool runner_verify(Module *module, const json_t *step, json_t *census) {
  if (!step || !module->settings->verifier || host_config()->tool ||
      (module->verified && !json_get_bool(census, "changed") &&
       !json_get_bool(census, "relocated")))
    return true;
  g_autoptr(GString) records = g_string_new(NULL);
  module->verified = verify_aside(module->op, records);
  if (module->verified)
    return true;
  json_object_set_new(census, "cause", json_text(diagnostics_diverted_cause()));
  bool open = json_get_bool(step, "open") && valid_inside_group(module, step);
  json_object_set_new(census, open ? "open" : "invalid",
                      open ? json_true() : json_text(records->str));
  return open;
}

json_t *runner_review(Module *module, const json_t *step) {
  json_t *census = census_take(module);
  runner_verify(module, step, census);
  return census;
}

bool runner_refuse(const json_t *review, int number, GError **error) {
  fail(error, FAILURE_VERIFIER, "left IR that the verifier rejects");
  FailureDetail *detail = failure_detail(*error);
  detail->step = number;
  g_strlcpy(detail->cause, json_get_string(review, "cause"), sizeof detail->cause);
  return false;
}

json_t *runner_run_all(Module *module, json_t *recipe, GError **error) {
  if (!dialects_load(module, recipe, error))
    return NULL;
  g_autoptr(json_t) review = json_object();
  size_t index = 0;
  json_t *step = NULL;
  json_array_foreach (json_object_get(recipe, "steps"), index, step) {
    g_autoptr(json_t) times = runner_run_step(module, recipe, index, error);
    if (!times)
      return NULL;
    json_decref(review);
    review = runner_review(module, step);
    if (json_object_get(review, "invalid")) {
      fputs(json_get_string(review, "invalid"), stderr);
      runner_refuse(review, json_get_int(step, "number"), error);
      return NULL;
    }
  }
  return g_steal_pointer(&review);
}

json_t *runner_query_wreck(Module *module, json_t *recipe, FILE *out, GError **error) {
  g_autoptr(GError) expected = NULL;
  g_autoptr(json_t) review = runner_run_all(module, recipe, &expected);
  if (review) {
    fail(error, FAILURE_USAGE, "that step no longer fails");
    return NULL;
  }
  module->verified = false; // The printer then checks, and falls back to the generic form.
  return module_query_print(module, json_object_get(recipe, "style"), out, error);
}
