#include "lib/log/provider.h"

#include "lib/diff/diff.h"
#include "lib/irtext/ir_text.h"
#include "lib/log/backend.h"
#include "lib/log/ops.h"
#include "lib/log/state.h"

static const Log *log_of(const Plan *plan) {
  return plan->source->provided;
}

static void free_log(void *log) {
  log_free(log);
}

/// Each pass is a step.
static Plan *open_source(Source *source, GError **error) {
  source->backend = &log_backend;
  source->free_provided = free_log;
  const Log *log = source->provided = log_new(source->bytes, source->name, error);
  if (!log)
    return NULL;
  g_autoptr(GPtrArray) steps = steps_new();
  for (int number = 1; number <= log_step_count(log); number++) {
    Span pass = log_step(log, number)->pass;
    g_autofree char *name = g_utf8_make_valid(pass.data, (gssize)MIN(pass.length, 200));
    g_ptr_array_add(steps, step_new(NULL, name, NULL, NULL));
  }
  return plan_new(source, MODULE_OP, steps);
}

/// All that a step dumped, or one symbol of it.
static GBytes *print_dumps(const Plan *plan, int step, const char *symbol, GError **error) {
  g_autoptr(GBytes) dumped = log_text(log_of(plan), step);
  if (!g_bytes_get_size(dumped)) {
    fail(error, FAILURE_USAGE, "the log does not show the IR at step %d", step);
    return NULL;
  }
  if (!symbol)
    return g_steal_pointer(&dumped);
  Span text = ir_text_find_symbol(span_of_bytes(dumped), span_of(symbol));
  if (!text.length) {
    fail(error, FAILURE_USAGE, "there is no symbol @%s in what step %d dumped", symbol, step);
    return NULL;
  }
  GString *out = g_string_new(NULL);
  ir_text_write_outdented(text, text_append, out);
  return g_string_free_to_bytes(out);
}

static GBytes *print_into(Session *session G_GNUC_UNUSED, Place place, const PrintRequest *request,
                          int sink G_GNUC_UNUSED, GError **error) {
  return print_dumps(place.plan, place.step, request ? request->symbol : NULL, error);
}

static GBytes *print_module(Session *session G_GNUC_UNUSED, Place place,
                            const PrintRequest *request G_GNUC_UNUSED, GError **error) {
  g_autoptr(LogState) state = log_state_new(log_of(place.plan));
  return log_state_module(state, place.step, error);
}

static GBytes *print_earlier(Session *session, Place place, int step,
                             const PrintRequest *request G_GNUC_UNUSED, GError **error) {
  const Plan *plan = place.plan;
  int earlier = place.step;
  bool is_partial = false;
  g_autoptr(LogState) state = log_state_new(log_of(plan));
  GBytes *text = log_state_earlier(state, earlier, step, &is_partial);
  if (text && log_step(log_of(plan), step)->unseen)
    session_warn(session, "the log shows only some of what step %d left, so only that is compared",
                 step);
  else if (text && is_partial)
    session_warn(session,
                 "up to step %d the log shows only some symbols, so only those that step %d still "
                 "has are compared",
                 earlier, step);
  if (!text)
    fail(error, FAILURE_USAGE,
         "the log does not show what step %d dumps as it was at step %d; "
         "one made with both --mlir-print-ir-before-all and --mlir-print-ir-after-all does",
         step, earlier);
  return text;
}

/// If the log marks no step as failed, a pipeline from before it was loaded may have one.
static GBytes *print_failed(Session *session, const PrintRequest *request, GError **error) {
  const Plan *plan = session->plan;
  for (int step = 1; step <= plan_length(plan); step++)
    if (log_failed(log_of(plan), step))
      return print_dumps(plan, step, request->symbol, error);
  return computed_provider.print_failed(session, request, error);
}

static bool shows_module(Place place) {
  return log_top(log_of(place.plan), place.step);
}

static bool has_module(Place place) {
  g_autoptr(GBytes) module = print_module(NULL, place, NULL, NULL);
  return module;
}

static bool find(Session *session, Place place, const FindRequest *request, Reply *reply,
                 GError **error) {
  g_autoptr(GBytes) dumps = print_dumps(place.plan, place.step, NULL, error);
  return dumps && log_ops_find(session, dumps, request, reply, error);
}

static bool count_both(Session *session, const Place places[2], Census *counts[2], GError **error) {
  g_autoptr(GBytes) before = NULL;
  if (places[0].plan) {
    before = places[0].plan == places[1].plan
                 ? print_earlier(session, places[0], places[1].step, NULL, error)
                 : print_dumps(places[0].plan, places[0].step, NULL, error);
    if (!before)
      return false;
  }
  g_autoptr(GBytes) after = print_dumps(places[1].plan, places[1].step, NULL, error);
  return after && log_ops_count(session, (GBytes *[]){before, after}, counts, error);
}

/// Where the log does not show what a step was given, it is only known what the step left.
static bool count_change(Session *session, Place place, const char *glob, CountChange *change,
                         GError **error) {
  g_autoptr(LogState) state = log_state_new(log_of(place.plan));
  g_autoptr(GBytes) before =
      place.step ? log_state_earlier(state, place.step - 1, place.step, &(bool){false}) : NULL;
  g_autoptr(GBytes) after = log_text(log_of(place.plan), place.step);
  Census *counts[2] = {NULL, NULL};
  bool ok = !g_bytes_get_size(after) ||
            log_ops_count(session, (GBytes *[]){before, after}, counts, error);
  change->is_total = !before;
  for (int i = 0; i < 2; i++) {
    change->count += counts[i] ? (i ? 1 : -1) * counts_matching(counts[i]->ops, glob) : 0;
    record_free(counts[i]);
  }
  return ok;
}

/// The later steps cannot be run, so it is a module of its own.
static Plan *go_on_from(Session *session G_GNUC_UNUSED, Place place G_GNUC_UNUSED, Span text) {
  g_autoptr(Source) source = source_from_text("<edit>", text);
  return plan_new(source, MODULE_OP, NULL);
}

static bool is_same_but_for_locations(Span before, Span after) {
  if (!span_find(before, " loc(") && !span_find(after, " loc("))
    return false;
  g_autoptr(GBytes) old = ir_text_without_locations(before);
  g_autoptr(GBytes) new = ir_text_without_locations(after);
  return diff_is_same(span_of_bytes(old), span_of_bytes(new));
}

static StepState state_of(const Log *log, LogState *state, int step) {
  if (log_failed(log, step))
    return STEP_FAILED;
  bool is_partial = false;
  g_autoptr(GBytes) before = log_state_earlier(state, step - 1, step, &is_partial);
  if (!before)
    return STEP_UNKNOWN;
  g_autoptr(GBytes) after = log_text(log, step);
  if (diff_is_same(span_of_bytes(before), span_of_bytes(after)))
    return is_partial ? STEP_UNKNOWN : STEP_UNCHANGED;
  bool is_relocated =
      !is_partial && is_same_but_for_locations(span_of_bytes(before), span_of_bytes(after));
  return is_relocated ? STEP_RELOCATED : STEP_CHANGED;
}

/// "cse", "cse on @main" or "cse on 3 ops".
static char *text_of(const Plan *plan, int step) {
  const char *pass = plan_step(plan, step)->text;
  const LogStep *stored = log_step(log_of(plan), step);
  const GPtrArray *dumps = stored->dumps;
  const LogDump *first = stored->unseen ? NULL : dumps->pdata[0];
  if (!first || first->is_top)
    return g_strdup(pass);
  if (dumps->len == 1 && first->symbol.length)
    return g_strdup_printf("%s on @%.*s", pass, SPAN_ARGS(first->symbol));
  return g_strdup_printf("%s on %u op%s", pass, dumps->len, PLURAL(dumps->len));
}

static char *symbols_of(const LogStep *step) {
  GString *symbols = g_string_new(NULL);
  for (guint i = 0; !step->unseen && i < step->dumps->len; i++) {
    const LogDump *dump = step->dumps->pdata[i];
    g_string_append_printf(symbols, "@%.*s ", SPAN_ARGS(dump->symbol));
  }
  return g_string_free(symbols, false);
}

static void list(Session *session G_GNUC_UNUSED, const Plan *plan, StepRow *rows) {
  g_autoptr(LogState) state = log_state_new(log_of(plan));
  for (int step = 1; step <= plan_length(plan); step++) {
    g_autofree char *raw = text_of(plan, step);
    char *text = g_utf8_make_valid(raw, -1);
    rows[step - 1] = (StepRow){.text = text,
                               .brief = text,
                               .symbols = symbols_of(log_step(log_of(plan), step)),
                               .state = state_of(log_of(plan), state, step),
                               .is_reached = true};
  }
}

static int last_computed(Session *session G_GNUC_UNUSED, const Plan *plan G_GNUC_UNUSED) {
  return -1;
}

static bool reach(Session *session G_GNUC_UNUSED, Place place G_GNUC_UNUSED,
                  GError **error G_GNUC_UNUSED) {
  return true;
}

const StepProvider log_provider = {
    .load_command = "load --log",
    .is_text = true,
    .open = open_source,
    .list = list,
    .last_computed = last_computed,
    .reach = reach,
    .print_into = print_into,
    .print_module = print_module,
    .print_earlier = print_earlier,
    .print_failed = print_failed,
    .shows_module = shows_module,
    .has_module = has_module,
    .find = find,
    .count_both = count_both,
    .count_change = count_change,
    .go_on_from = go_on_from,
};
