#include "lib/session/stored.h"

#include "lib/irtext/diff.h"
#include "lib/irtext/ir_text.h"
#include "lib/irtext/log.h"
#include "lib/support/json.h"

Plan *stored_plan_new(Source *source, GError **error) {
  source->backend = host_config()->log_backend;
  source->log = log_new(source->bytes, source->name, error);
  if (!source->log)
    return NULL;
  g_autoptr(GPtrArray) steps = steps_new();
  for (int number = 1; number <= log_step_count(source->log); number++) {
    Span pass = log_dump(source->log, number)->pass;
    g_autofree char *name = g_utf8_make_valid(pass.data, (gssize)MIN(pass.length, 200));
    g_ptr_array_add(steps, step_new(NULL, name, NULL, NULL));
  }
  return plan_new(source, MODULE_OP, steps);
}

GBytes *stored_print(const Plan *plan, int step, const char *symbol, GError **error) {
  const Log *log = plan->source->log;
  Span text = log_dump(log, step)->text;
  if (!text.length) {
    fail(error, FAILURE_USAGE, "the log does not show the IR at step %d", step);
    return NULL;
  }
  if (!symbol)
    return g_bytes_new_from_bytes(log->text, text.data - span_of_bytes(log->text).data,
                                  text.length);
  text = ir_text_find_symbol(text, span_of(symbol));
  if (!text.length) {
    fail(error, FAILURE_USAGE, "there is no symbol @%s in this dump", symbol);
    return NULL;
  }
  GString *out = g_string_new(NULL);
  ir_text_write_outdented(text, text_append, out);
  return g_string_free_to_bytes(out);
}

GBytes *stored_earlier(Session *session, const Plan *plan, int earlier, int step, GError **error) {
  bool is_partial = false;
  GBytes *text = log_state(plan->source->log, earlier, step, &is_partial);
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

Census *stored_census(Session *session, GBytes *dump, GError **error) {
  g_autoptr(Source) source = source_from_text("<dump>", span_of_bytes(dump));
  source->backend = host_config()->log_backend;
  g_autoptr(Plan) plan = plan_new(source, MODULE_OP, NULL);
  return engine_census_copy(session->engine, plan, 0, error);
}

bool stored_is_whole(const Plan *plan, int step) {
  return log_dump(plan->source->log, step)->is_top;
}

int stored_failed_step(const Plan *plan) {
  for (int step = 1; step <= plan_length(plan); step++)
    if (log_dump(plan->source->log, step)->failed)
      return step;
  return 0;
}

static const char *state_of(const Log *log, int step) {
  const LogDump *dump = log_dump(log, step);
  if (dump->failed)
    return "failed";
  bool is_partial = false;
  g_autoptr(GBytes) before = log_state(log, step - 1, step, &is_partial);
  if (!before)
    return NULL;
  if (!diff_is_same(span_of_bytes(before), dump->text))
    return "changed";
  return is_partial ? NULL : "unchanged";
}

json_t *stored_describe_step(const Plan *plan, int step) {
  const LogDump *dump = log_dump(plan->source->log, step);
  const char *pass = plan_step(plan, step)->text;
  g_autofree char *text =
      dump->is_top ? g_strdup(pass) : g_strdup_printf("%s on @%.*s", pass, SPAN_ARGS(dump->symbol));
  return json_pack("{si so ss*}", "step", step, "text", json_text(text), "state",
                   state_of(plan->source->log, step));
}
