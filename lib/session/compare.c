#include "lib/session/compare.h"

#include "lib/lit/log.h"
#include "lib/support/ir_text.h"
#include "lib/support/json.h"

bool place_parse(const Session *session, const char *text, Place *place, GError **error) {
  *place = (Place){session->plan, 0, NULL};
  if (!text[strspn(text, G_CSET_DIGITS)])
    return text_to_int(text, 0, plan_length(session->plan), &place->step) ||
           fail(error, FAILURE_USAGE, "there is no step '%.40s'; the steps go from 0 to %d", text,
                plan_length(session->plan));
  const Plan *plan = session_find_mark(session, text, error);
  if (!plan)
    return false;
  *place = (Place){plan, plan_length(plan), text};
  return plan->source || fail(error, FAILURE_USAGE, "the mark '%s' has no module", text);
}

char *place_label(Place place) {
  if (place.mark)
    return g_strconcat("mark ", place.mark, NULL);
  return place.step
             ? g_strdup_printf("step %d, %s", place.step, plan_step(place.plan, place.step)->text)
             : g_strdup("source");
}

void comparison_clear(Comparison *comparison) {
  g_clear_pointer(&comparison->diff, diff_free);
  g_clear_pointer(&comparison->texts[0], g_bytes_unref);
  g_clear_pointer(&comparison->texts[1], g_bytes_unref);
}

typedef struct {
  GBytes **texts;
  GError *failure;
} Prints;

static bool take_print(guint index, Reply *reply, const GError *failure, void *data) {
  Prints *prints = data;
  prints->failure = failure ? g_error_copy(failure) : NULL;
  prints->texts[index] = g_steal_pointer(&reply->text);
  return !failure;
}

/// What the second place in a log dumps, as it was at the first.
static GBytes *earlier_dump(Session *session, const Place places[2], GError **error) {
  bool is_partial = false;
  GBytes *text = log_state(places[0].plan->source, places[0].step, places[1].step, &is_partial);
  if (text && is_partial)
    session_warn(session,
                 "up to step %d the log shows only some symbols, so only those that step %d still "
                 "has are compared",
                 places[0].step, places[1].step);
  if (!text)
    fail(error, FAILURE_USAGE,
         "the log does not show what step %d dumps as it was at step %d; "
         "--mlir-print-ir-before-all adds that",
         places[1].step, places[0].step);
  return text;
}

json_t *session_census_before(Session *session, const Place places[2], GError **error) {
  if (places[0].plan != places[1].plan || !plan_is_log(places[0].plan))
    return session_census(session, places[0].plan, places[0].step, error);
  g_autoptr(GBytes) dump = earlier_dump(session, places, error);
  return dump ? session_census_of_dump(session, dump, error) : NULL;
}

static bool print_both(Session *session, const Place places[2], json_t *style, GBytes *texts[2],
                       GError **error) {
  if (plan_is_log(places[0].plan) || plan_is_log(places[1].plan)) {
    texts[1] = session_print(session, places[1].plan, places[1].step, style, error);
    if (texts[1] && places[0].plan != places[1].plan)
      return (texts[0] = session_print(session, places[0].plan, places[0].step, style, error));
    return texts[1] && (texts[0] = earlier_dump(session, places, error));
  }
  Question questions[2];
  for (int i = 0; i < 2; i++)
    questions[i] =
        (Question){places[i].plan, places[i].step, module_query_print, style, .repeatable = true};
  Prints prints = {texts, NULL};
  return engine_ask_all(session->engine, questions, 2, take_print, &prints, error) &&
         (!prints.failure || fail_with(error, &prints.failure));
}

/// Keeps only the lines of the ops that define the symbol, and of the aliases, which those may use.
static bool keep_symbol(GBytes **text, const char *symbol) {
  Span rest = span_of_bytes(*text), op = ir_text_find_symbol(rest, span_of(symbol)), line;
  bool found = op.length;
  GString *kept = g_string_new(NULL);
  while (span_next_line(&rest, &line)) {
    if ((line.data >= op.data && line.data < span_end(op)) ||
        (line.length && strchr("#!", *line.data)))
      g_string_append_printf(kept, "%.*s\n", SPAN_ARGS(line));
    if (rest.data == span_end(op)) // Another inner module may have one too.
      op = ir_text_find_symbol(rest, span_of(symbol));
  }
  g_bytes_unref(*text);
  *text = g_string_free_to_bytes(kept);
  return found;
}

static bool is_alias_row(const DiffRow *row) {
  Span text = diff_row_text(row);
  return text.length && strchr("#!", *text.data);
}

/// Aliases serve the whole module, so a change in them alone is no change of the symbol.
static void drop_alias_rows(Diff *diff) {
  guint kept = 0;
  for (guint i = 0; i < diff->rows->len; i++) {
    DiffRow row = *diff_row(diff, i);
    if (!is_alias_row(&row))
      g_array_index(diff->rows, DiffRow, kept++) = row;
    diff->removed -= is_alias_row(&row) && row.mark == '-';
    diff->added -= is_alias_row(&row) && row.mark == '+';
  }
  g_array_set_size(diff->rows, kept);
}

/// The census already knows of a step that changed nothing but perhaps locations.
static bool known_to_be_same(Session *session, const Place places[2], const json_t *style) {
  const Plan *plan = places[1].plan;
  return plan == places[0].plan && places[1].step == places[0].step + 1 && !plan_is_log(plan) &&
         !json_get_bool(style, "debug-info") &&
         engine_known(session->engine, plan) >= places[1].step &&
         !json_get_bool(engine_census(session->engine, plan, places[1].step, NULL), "changed");
}

bool session_compare(Session *session, const Place places[2], json_t *style, const char *symbol,
                     bool exact, Comparison *comparison, GError **error) {
  GBytes **texts = comparison->texts;
  if ((symbol || !known_to_be_same(session, places, style)) &&
      !print_both(session, places, style, texts, error))
    return false;
  if (symbol && keep_symbol(&texts[0], symbol) + keep_symbol(&texts[1], symbol) == 0)
    return fail(error, FAILURE_USAGE, "there is no symbol @%s on either side", symbol);
  comparison->diff = diff_new(span_of_bytes(texts[0]), span_of_bytes(texts[1]), exact, error);
  // A dump of a part spells out what a whole module gives aliases to.
  bool aliases_mislead =
      symbol || (plan_is_log(places[1].plan) &&
                 (!log_dump(places[1].plan->source, places[1].step)->is_top ||
                  (!exact && diff_is_same(span_of_bytes(texts[0]), span_of_bytes(texts[1])))));
  if (comparison->diff && aliases_mislead)
    drop_alias_rows(comparison->diff);
  return comparison->diff;
}
