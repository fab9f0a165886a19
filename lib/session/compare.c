#include "lib/session/compare.h"

#include "lib/irtext/ir_text.h"
#include "lib/irtext/log.h"
#include "lib/support/json.h"
#include "lib/worker/ir/line_map.h"
#include "lib/worker/ir/walk.h"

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
  GBytes *text =
      log_state(places[0].plan->source->log, places[0].step, places[1].step, &is_partial);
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

static bool is_alias_line(Span line) {
  return line.length && strchr("#!", *line.data);
}

/// The lines of `ops`, which are Spans of `text` in order, and of the aliases, which those may use.
/// Empty if there are no ops.
static void write_ops(Span text, const GArray *ops, MlirStringCallback write, void *data) {
  guint next = 0;
  for (Span line; ops->len && span_next_line(&text, &line);) {
    while (next < ops->len && line.data >= span_end(g_array_index(ops, Span, next)))
      next++;
    if (is_alias_line(line) ||
        (next < ops->len && line.data >= g_array_index(ops, Span, next).data))
      write(span_between(line.data, text.data), data);
  }
}

/// Prints the op that `print` finds for the style's symbol, and its namesakes in other modules.
static json_t *query_symbol(Module *module, json_t *style, FILE *out, GError **error) {
  const char *written = json_get_string(style, "symbol");
  MlirOperation found = op_find_symbol(module->op, written);
  const char *symbol =
      mlirOperationIsNull(found) || strstr(written, "::@") ? written : op_symbol(found);
  g_autoptr(LineMap) map = line_map_new(module, style, error);
  if (!map)
    return NULL;
  g_autoptr(GPtrArray) all = op_list(module->op);
  g_autoptr(GArray) ops = g_array_new(false, false, sizeof(Span));
  for (guint i = 0; i < all->len; i++) {
    MlirOperation op = op_at(all, i);
    if (!mlirOperationEqual(op, found) && g_strcmp0(op_symbol(op), symbol) != 0)
      continue;
    Span lines = ir_text_op_at(line_map_from(map, line_map_line(map, op)));
    g_array_append_val(ops, lines);
  }
  write_ops(line_map_from(map, 1), ops, text_write, out);
  return json_object();
}

/// The same for a dump, which is never parsed.
static void keep_symbol(GBytes **dump, const char *symbol) {
  Span text = span_of_bytes(*dump);
  g_autoptr(GArray) ops = g_array_new(false, false, sizeof(Span));
  for (Span op = ir_text_find_symbol(text, span_of(symbol)); op.length;
       op = ir_text_find_symbol(span_between(span_end(op), span_end(text)), span_of(symbol)))
    g_array_append_val(ops, op);
  GString *kept = g_string_new(NULL);
  write_ops(text, ops, text_append, kept);
  g_bytes_unref(*dump);
  *dump = g_string_free_to_bytes(kept);
}

static bool print_with_log(Session *session, const Place places[2], json_t *style,
                           const char *symbol, GBytes *texts[2], GError **error) {
  for (int i = 1; i >= 0; i--) {
    texts[i] = i == 0 && places[0].plan == places[1].plan
                   ? earlier_dump(session, places, error)
                   : session_print(session, places[i].plan, places[i].step, style, error);
    if (!texts[i])
      return false;
    if (symbol)
      keep_symbol(&texts[i], symbol);
  }
  return true;
}

static bool print_both(Session *session, const Place places[2], json_t *style, const char *symbol,
                       GBytes *texts[2], GError **error) {
  if (plan_is_log(places[0].plan) || plan_is_log(places[1].plan))
    return print_with_log(session, places, style, symbol, texts, error);
  g_autoptr(json_t) arguments = json_copy(style);
  if (symbol)
    json_object_set_new(arguments, "symbol", json_text(symbol));
  Question questions[2];
  for (int i = 0; i < 2; i++)
    questions[i] =
        (Question){places[i].plan, places[i].step, symbol ? query_symbol : module_query_print,
                   arguments, .repeatable = true};
  Prints prints = {texts, NULL};
  return engine_ask_all(session->engine, questions, 2, take_print, &prints, error) &&
         (!prints.failure || fail_with(error, &prints.failure));
}

static bool is_alias_row(const DiffRow *row) {
  return is_alias_line(diff_row_text(row));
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
      !print_both(session, places, style, symbol, texts, error))
    return false;
  if (symbol && !span_of_bytes(texts[0]).length && !span_of_bytes(texts[1]).length)
    return fail(error, FAILURE_USAGE, "there is no symbol @%s on either side", symbol);
  comparison->diff = diff_new(span_of_bytes(texts[0]), span_of_bytes(texts[1]), exact, error);
  // A dump of a part spells out what a whole module gives aliases to.
  bool aliases_mislead =
      symbol || (plan_is_log(places[1].plan) &&
                 (!log_dump(places[1].plan->source->log, places[1].step)->is_top ||
                  (!exact && diff_is_same(span_of_bytes(texts[0]), span_of_bytes(texts[1])))));
  if (comparison->diff && aliases_mislead)
    drop_alias_rows(comparison->diff);
  return comparison->diff;
}
