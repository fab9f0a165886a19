#include "lib/log/state.h"

#include "lib/log/assembly.h"
#include "lib/support/error.h"

struct LogState {
  const Log *log;
  int step; ///< The last one that is in `module`, or -1.
  Assembly module;
};

static void start_from(LogState *state, Span module, int step) {
  assembly_start(&state->module, module);
  state->step = step;
}

LogState *log_state_new(const Log *log) {
  LogState *state = g_new(LogState, 1);
  *state = (LogState){.log = log, .step = G_MAXINT};
  return state;
}

void log_state_free(LogState *state) {
  assembly_clear(&state->module);
  g_free(state);
}

/// The module that a step starts afresh from, or empty. The first dump may come with one.
static Span module_in(const Log *log, int step) {
  const LogDump *top = log_top(log, step);
  const GPtrArray *dumps = log_step(log, step)->dumps;
  const LogDump *first = dumps->len ? dumps->pdata[0] : NULL;
  if (top)
    return top->text;
  return first && first->position == g_array_index(log->dumps, LogDump, 0).position ? first->around
                                                                                    : (Span){"", 0};
}

static void advance(LogState *state, int step) {
  while (state->step < step) {
    const LogStep *next = log_step(state->log, ++state->step);
    assembly_put(&state->module, next->dumps);
    for (guint i = 0; next->unseen && i < next->unseen->len; i++)
      assembly_lose(&state->module, next->unseen->pdata[i]);
  }
}

static void go_to(LogState *state, int step) {
  int base = step;
  while (base > 0 && !module_in(state->log, base).length)
    base--;
  if (state->step < base || state->step > step)
    start_from(state, module_in(state->log, base), log_top(state->log, base) ? base : base - 1);
  advance(state, step);
}

static GBytes *copy_text(const LogState *state) {
  return span_to_bytes(span_of_bytes(state->module.text));
}

GBytes *log_state_module(LogState *state, int step, GError **error) {
  go_to(state, step);
  const char *reason = assembly_doubt(&state->module);
  if (!reason)
    return assembly_text(&state->module);
  fail(error, FAILURE_UNSUPPORTED, "the log does not show the whole module at step %d: %s", step,
       reason);
  return NULL;
}

static GBytes *earlier_module(LogState *state, int earlier, const LogDump *top, bool *is_partial) {
  go_to(state, earlier);
  if (state->module.is_whole)
    return state->module.gap ? NULL : copy_text(state);
  if (!span_of_bytes(state->module.text).length)
    return NULL;
  *is_partial = true;
  g_autoptr(LogState) mixed = log_state_new(state->log);
  start_from(mixed, top->text, -1);
  advance(mixed, earlier);
  return copy_text(mixed);
}

GBytes *log_state_earlier(LogState *state, int earlier, int step, bool *is_partial) {
  const LogDump *top = log_top(state->log, step);
  bool is_adjacent = earlier == step - 1;
  if (top)
    return is_adjacent && top->before.length ? span_to_bytes(top->before)
                                             : earlier_module(state, earlier, top, is_partial);
  go_to(state, earlier);
  g_autoptr(GString) out = g_string_new(NULL);
  g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
  bool shows_any = false;
  EACH (const LogDump, dump, log_step(state->log, step)->dumps) {
    Span text = is_adjacent ? dump->before : (Span){"", 0};
    g_autoptr(GBytes) cut = text.length ? NULL : assembly_cut(&state->module, dump, taken);
    text = cut ? span_of_bytes(cut) : text;
    text_append(text.length ? text : dump->text, out);
    shows_any |= text.length > 0;
    *is_partial |= !text.length;
  }
  *is_partial |= log_step(state->log, step)->unseen != NULL;
  return shows_any ? g_string_free_to_bytes(g_steal_pointer(&out)) : NULL;
}
