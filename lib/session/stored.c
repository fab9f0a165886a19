#include "lib/session/stored.h"

#include "lib/irtext/diff.h"
#include "lib/irtext/ir_text.h"
#include "lib/irtext/log_state.h"
#include "lib/irtext/outline.h"
#include "lib/support/json.h"

Plan *stored_plan_new(Source *source, GError **error) {
  source->backend = host_config()->log_backend;
  source->log = log_new(source->bytes, source->name, error);
  if (!source->log)
    return NULL;
  g_autoptr(GPtrArray) steps = steps_new();
  for (int number = 1; number <= log_step_count(source->log); number++) {
    Span pass = log_step(source->log, number)->pass;
    g_autofree char *name = g_utf8_make_valid(pass.data, (gssize)MIN(pass.length, 200));
    g_ptr_array_add(steps, step_new(NULL, name, NULL, NULL));
  }
  return plan_new(source, MODULE_OP, steps);
}

GBytes *stored_print(const Plan *plan, int step, const char *symbol, GError **error) {
  g_autoptr(GBytes) dumped = log_text(plan->source->log, step);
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

GBytes *stored_module(const Plan *plan, int step, GError **error) {
  g_autoptr(LogState) state = log_state_new(plan->source->log);
  return log_state_module(state, step, error);
}

GBytes *stored_earlier(Session *session, const Plan *plan, int earlier, int step, GError **error) {
  bool is_partial = false;
  g_autoptr(LogState) state = log_state_new(plan->source->log);
  GBytes *text = log_state_earlier(state, earlier, step, &is_partial);
  if (text && is_partial)
    session_warn(session,
                 "up to step %d the log shows only some symbols, so only those that step %d still "
                 "has are compared",
                 earlier, step);
  if (!text)
    fail(error, FAILURE_USAGE,
         "the log does not show what step %d dumps as it was at step %d; "
         "--mlir-print-ir-before-all adds that",
         step, earlier);
  return text;
}

Plan *stored_plan_of_dumps(GBytes *dumps) {
  g_autoptr(Source) source = source_from_text("<dump>", span_of_bytes(dumps));
  source->backend = host_config()->log_backend;
  return plan_new(source, MODULE_OP, NULL);
}

static bool starts_with_op(Span text) {
  return text.length && (g_ascii_isalpha(*text.data) || *text.data == '"');
}

Census *stored_census(Session *session, GBytes *dumps, GError **error) {
  g_autoptr(Plan) plan = stored_plan_of_dumps(dumps);
  Census *census = engine_census_copy(session->engine, plan, 0, error);
  Span ops = outline_first_op(span_of_bytes(dumps));
  Span rest = span_between(span_end(ir_text_op_at(ops)), span_end(ops));
  if (!census || (ir_text_is_module(ops) && !starts_with_op(rest)))
    return census;
  // The parser put a module around them.
  int modules = json_get_int(census->ops, MODULE_OP) - 1;
  census->total--;
  if (modules)
    json_object_set_new(census->ops, MODULE_OP, json_integer(modules));
  else
    json_object_del(census->ops, MODULE_OP);
  return census;
}

bool stored_is_whole(const Plan *plan, int step) {
  return log_top(plan->source->log, step);
}

int stored_failed_step(const Plan *plan) {
  for (int step = 1; step <= plan_length(plan); step++)
    if (log_failed(plan->source->log, step))
      return step;
  return 0;
}

static const char *state_of(const Log *log, LogState *state, int step) {
  if (log_failed(log, step))
    return "failed";
  bool is_partial = false;
  g_autoptr(GBytes) before = log_state_earlier(state, step - 1, step, &is_partial);
  if (!before)
    return NULL;
  g_autoptr(GBytes) after = log_text(log, step);
  if (!diff_is_same(span_of_bytes(before), span_of_bytes(after)))
    return "changed";
  return is_partial ? NULL : "unchanged";
}

/// "cse", "cse on @main" or "cse on 3 ops".
static char *text_of(const Plan *plan, int step) {
  const char *pass = plan_step(plan, step)->text;
  const GPtrArray *dumps = log_step(plan->source->log, step)->dumps;
  const LogDump *first = dumps->pdata[0];
  if (first->is_top)
    return g_strdup(pass);
  if (dumps->len == 1 && first->symbol.length)
    return g_strdup_printf("%s on @%.*s", pass, SPAN_ARGS(first->symbol));
  return g_strdup_printf("%s on %u op%s", pass, dumps->len, PLURAL(dumps->len));
}

json_t *stored_list(const Plan *plan) {
  json_t *rows = json_array();
  g_autoptr(LogState) state = log_state_new(plan->source->log);
  for (int step = 1; step <= plan_length(plan); step++) {
    g_autofree char *text = text_of(plan, step);
    json_array_append_new(rows, json_pack("{si so ss*}", "step", step, "text", json_text(text),
                                          "state", state_of(plan->source->log, state, step)));
  }
  return rows;
}
