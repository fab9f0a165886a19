#include "lib/lower/trial.h"

#include "lib/engine/batch.h"
#include "lib/support/json.h"

static void trial_free(Trial *trial) {
  g_ptr_array_unref(trial->steps);
  g_free(trial->text);
  record_free(trial->census);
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

GPtrArray *trial_place(const Plan *plan, const char *pipeline, const Census *census) {
  g_auto(CatalogScope) passes = catalog_begin_scope(plan_backend(plan)->registry);
  g_autoptr(GPtrArray) steps = steps_parse(pipeline, NULL, NULL);
  g_autoptr(GPtrArray) placed = steps_new();
  if (!steps)
    return NULL;
  EACH (const Step, step, steps)
    if (!place_step(plan, step, census->nests, placed))
      return NULL;
  return placed->len ? g_steal_pointer(&placed) : NULL;
}

void trials_add(GPtrArray *trials, const Plan *plan, const char *pipeline, const Census *census) {
  GPtrArray *steps = trial_place(plan, pipeline, census);
  // Passes that run in another program cannot be confined.
  if (steps && !plan_can(plan, CAN_USE_DIALECTS) &&
      pass_touches_files(catalog_find(((const Step *)steps->pdata[0])->name)))
    g_clear_pointer(&steps, g_ptr_array_unref);
  if (steps)
    g_ptr_array_add(trials, trial_new(plan, steps));
}

double trial_time_limit(const Engine *engine, const Plan *plan, const Census *census) {
  double timeout = engine_settings(engine)->timeout;
  return timeout > 0 ? timeout : MAX(1, 3 * plan_backend(plan)->patience) + 4e-4 * census->total;
}

/// A pass that is only being tried may leave no file behind. A defined one may have to start a
/// program.
static bool needs_confining(const Plan *plan, const Slice *slice) {
  bool has_effects = false;
  EACH_ITEM (step, slice->steps)
    has_effects |= step->has_effects;
  return has_effects && plan_can(plan, CAN_USE_DIALECTS) && !slice->definitions.count;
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
  trial->census = g_steal_pointer(&reply->record);
  trial->failure = failure ? g_error_copy(failure) : NULL;
  engine_report_progress(batch->engine, "%u of %u:", ++batch->finished, batch->trials->len);
  return !batch->done || batch->done(trial, batch->data);
}

bool trials_run(Engine *engine, const Plan *plan, const GPtrArray *trials,
                bool (*done)(Trial *, void *), void *data, GError **error) {
  const Census *census = engine_census(engine, plan, plan_length(plan), error);
  if (!census)
    return false;
  g_autoptr(GPtrArray) slices = g_ptr_array_new_with_free_func(record_free);
  g_autofree TryRequest *requests = g_new(TryRequest, trials->len);
  g_autofree Question *questions = g_new(Question, trials->len);
  for (guint i = 0; i < trials->len; i++) {
    g_autoptr(Plan) alone = plan_new(NULL, plan->anchor, ((const Trial *)trials->pdata[i])->steps);
    Slice *slice = slice_new(alone, 0, plan_length(alone));
    slice->one_thread = true;
    g_ptr_array_add(slices, slice);
    requests[i] = (TryRequest){slice, .is_confined = needs_confining(plan, slice)};
    questions[i] = QUESTION(try_steps, plan, plan_length(plan), &requests[i]);
    questions[i].time_limit = trial_time_limit(engine, plan, census);
  }
  Batch batch = {engine, trials, done, data, 0};
  return engine_ask_all(engine, questions, trials->len, on_answer, &batch, error);
}
