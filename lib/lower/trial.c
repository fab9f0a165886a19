#include "lib/lower/trial.h"

#include "lib/pipeline/host.h"
#include "lib/session/steps.h"
#include "lib/support/json.h"
#include "lib/support/sandbox.h"
#include "lib/worker/ir/runner.h"

static void trial_free(Trial *trial) {
  g_ptr_array_unref(trial->steps);
  g_free(trial->text);
  json_decref(trial->census);
  g_clear_error(&trial->failure);
  g_free(trial);
}

GPtrArray *trials_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
}

Trial *trial_new(const Plan *plan, GPtrArray *steps) {
  const Step *first = steps->pdata[0];
  Trial *trial = g_new(Trial, 1);
  bool looks_like_root = g_strcmp0(first->nest[0], plan->anchor) == 0;
  *trial = (Trial){steps, steps_print(steps, looks_like_root ? plan->anchor : NULL), first->name,
                   NULL, NULL};
  return trial;
}

static bool place_step(const Plan *plan, const Step *step, json_t *nests, GPtrArray *placed) {
  const PassEntry *entry = catalog_find(step->name);
  guint before = placed->len;
  if (!entry)
    return false;
  if (step->nest[0] ||
      catalog_runs_on(entry, plan_wraps_in_module(plan) ? MODULE_OP : plan->anchor)) {
    g_ptr_array_add(placed, step_ref(step));
    return true;
  }
  const char *path = NULL;
  json_t *count = NULL;
  json_object_foreach (nests, path, count)
    if (catalog_runs_on(entry, strrchr(path, '/') ? strrchr(path, '/') + 1 : path))
      g_ptr_array_add(placed, step_under_path(step, path));
  return placed->len > before;
}

GPtrArray *trial_place(const Plan *plan, const char *pipeline, const json_t *census) {
  g_autoptr(GPtrArray) steps = steps_parse(pipeline, NULL, NULL);
  g_autoptr(GPtrArray) placed = steps_new();
  if (!steps)
    return NULL;
  EACH (const Step, step, steps)
    if (!place_step(plan, step, json_object_get(census, "nests"), placed))
      return NULL;
  return placed->len ? g_steal_pointer(&placed) : NULL;
}

void trials_add(GPtrArray *trials, const Plan *plan, const char *pipeline, const json_t *census) {
  GPtrArray *steps = trial_place(plan, pipeline, census);
  // A tool cannot be confined, since it has to be started.
  if (steps && host_config()->tool &&
      pass_touches_files(catalog_find(((const Step *)steps->pdata[0])->name)))
    g_clear_pointer(&steps, g_ptr_array_unref);
  if (steps)
    g_ptr_array_add(trials, trial_new(plan, steps));
}

double trial_time_limit(const Engine *engine, const json_t *census) {
  double timeout = engine_settings(engine)->timeout;
  return timeout > 0 ? timeout
                     : (host_config()->tool ? 3 : 1) + 4e-4 * json_get_int(census, "total");
}

/// A pass that is only being tried may leave no file behind.
static json_t *query_trial(Module *module, json_t *recipe, FILE *out G_GNUC_UNUSED,
                           GError **error) {
  bool effects = false;
  size_t index = 0;
  json_t *step = NULL;
  json_array_foreach (json_object_get(recipe, "steps"), index, step)
    effects |= json_get_bool(step, "effects");
  bool starts_programs =
      host_config()->tool || json_object_size(json_object_get(recipe, "definitions"));
  if (effects && !starts_programs && !sandbox_enter(error))
    return NULL;
  uint64_t before = module->measures.fingerprint.structure;
  json_t *review = runner_run_all(module, recipe, error);
  json_object_set_new(review, "changed",
                      json_boolean(module->measures.fingerprint.structure != before));
  return review;
}

typedef struct {
  Engine *engine;
  const GPtrArray *trials;
  bool (*done)(Trial *, void *);
  void *data;
  guint finished;
} Batch;

static bool on_answer(guint index, Reply *reply, const GError *failure, void *data) {
  Batch *batch = data;
  Trial *trial = batch->trials->pdata[index];
  trial->census = json_incref(reply->value);
  trial->failure = failure ? g_error_copy(failure) : NULL;
  engine_report_progress(batch->engine, "%u of %u:", ++batch->finished, batch->trials->len);
  return !batch->done || batch->done(trial, batch->data);
}

bool trials_run(Engine *engine, const Plan *plan, const GPtrArray *trials,
                bool (*done)(Trial *, void *), void *data, GError **error) {
  const json_t *census = engine_census(engine, plan, plan_length(plan), error);
  if (!census)
    return false;
  g_autoptr(json_t) recipes = json_array();
  g_autofree Question *questions = g_new(Question, trials->len);
  for (guint i = 0; i < trials->len; i++) {
    g_autoptr(Plan) alone = plan_new(NULL, plan->anchor, ((const Trial *)trials->pdata[i])->steps);
    json_t *recipe = plan_recipe(alone, 0, plan_length(alone));
    json_object_set_new(recipe, "one-thread", json_true());
    json_array_append_new(recipes, recipe);
    questions[i] =
        (Question){plan, plan_length(plan), query_trial, recipe, trial_time_limit(engine, census)};
  }
  Batch batch = {engine, trials, done, data, 0};
  return engine_ask_all(engine, questions, trials->len, on_answer, &batch, error);
}
