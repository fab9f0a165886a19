#include "lib/session/compare.h"

#include "lib/engine/batch.h"
#include "lib/irtext/elided.h"
#include "lib/irtext/namesakes.h"
#include "lib/session/stored.h"

void comparison_clear(Comparison *comparison) {
  g_clear_pointer(&comparison->diff, diff_free);
  g_clear_pointer(&comparison->texts[0], g_bytes_unref);
  g_clear_pointer(&comparison->texts[1], g_bytes_unref);
}

typedef struct {
  GBytes **texts;
  char *histories[2];
  GError *failure;
} Prints;

static void prints_clear(Prints *prints) {
  g_free(prints->histories[0]);
  g_free(prints->histories[1]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prints, prints_clear)

static bool take_print(guint index, Reply *reply, const GError *failure, void *data) {
  Prints *prints = data;
  prints->failure = failure ? g_error_copy(failure) : NULL;
  prints->histories[index] = failure ? NULL : g_strdup(((const Printed *)reply->record)->history);
  g_bytes_unref(prints->texts[index]);
  prints->texts[index] = g_steal_pointer(&reply->text);
  return !failure;
}

/// A stored step is never parsed, so a symbol is cut out of the text on both sides.
static bool print_with_stored(Session *session, const Place places[2], const PrintRequest *request,
                              GBytes *texts[2], GError **error) {
  for (int i = 1; i >= 0; i--) {
    g_autoptr(GBytes) text =
        i == 0 && places[0].plan == places[1].plan
            ? stored_earlier(session, places[0].plan, places[0].step, places[1].step, error)
            : place_print(session, places[i], &(PrintRequest){.style = request->style}, error);
    if (!text)
      return false;
    texts[i] =
        request->symbol ? namesakes_of(span_of_bytes(text), request->symbol) : g_bytes_ref(text);
  }
  return true;
}

static bool print_both(Session *session, const Place places[2], const PrintRequest *request,
                       Prints *prints, GError **error) {
  if (!plan_can(places[0].plan, CAN_RUN_PASSES) || !plan_can(places[1].plan, CAN_RUN_PASSES))
    return print_with_stored(session, places, request, prints->texts, error);
  Question questions[2];
  for (int i = 0; i < 2; i++)
    questions[i] = request->symbol
                       ? QUESTION(print_namesakes, places[i].plan, places[i].step, request)
                       : QUESTION(print, places[i].plan, places[i].step, request);
  return engine_ask_all(session->engine, questions, 2, take_print, prints, error) &&
         (!prints->failure || fail_with(error, &prints->failure));
}

/// Addresses cost nothing, and prove two constants equal if one IR descends from the other. They
/// prove none different, so the contents decide if each side has one that the other lacks.
static bool print_tagged(Session *session, const Place places[2], PrintRequest request,
                         GBytes *texts[2], GError **error) {
  enum { DIGITS_AN_ELEMENT = 16, SHORTEST_ELIDED = 256 };
  PrintStyle *style = &request.style;
  bool elides = style->elide_elements.given;
  int longest = (int)CLAMP((int64_t)DIGITS_AN_ELEMENT * style->elide_elements.value,
                           SHORTEST_ELIDED, G_MAXINT);
  bool can_tag = elides && plan_can(places[0].plan, CAN_USE_DIALECTS) &&
                 plan_can(places[1].plan, CAN_USE_DIALECTS);
  style->elide_elements.given = can_tag;
  style->elide_resources = (OptionalInt){can_tag, can_tag ? longest : 0};
  for (style->tagging = can_tag ? TAG_BY_ADDRESS : TAG_NOTHING;; style->tagging = TAG_BY_CONTENT) {
    g_auto(Prints) prints = {texts};
    if (!print_both(session, places, &request, &prints, error))
      return false;
    int unmatched = elides ? elided_number_tags(texts, longest) : 0;
    if (!prints.histories[0] || !prints.histories[1] ||
        (unmatched < 2 && (g_str_has_prefix(prints.histories[0], prints.histories[1]) ||
                           g_str_has_prefix(prints.histories[1], prints.histories[0]))))
      return true;
  }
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
static bool known_to_be_same(Session *session, const Place places[2], const PrintStyle *style) {
  const Census *census = place_known_census(session, places[1]);
  return places[1].plan == places[0].plan && places[1].step == places[0].step + 1 &&
         !style->debug_info && census && !census->changed;
}

bool session_compare(Session *session, const Place places[2], const PrintRequest *request,
                     bool exact, Comparison *comparison, GError **error) {
  GBytes **texts = comparison->texts;
  const char *symbol = request->symbol;
  if ((symbol || !known_to_be_same(session, places, &request->style)) &&
      !print_tagged(session, places, *request, texts, error))
    return false;
  if (symbol && !span_of_bytes(texts[0]).length && !span_of_bytes(texts[1]).length)
    return fail(error, FAILURE_USAGE, "there is no symbol @%s on either side", symbol);
  comparison->diff = diff_new(span_of_bytes(texts[0]), span_of_bytes(texts[1]), exact, error);
  // A dump of a part spells out what a whole module gives aliases to.
  bool aliases_mislead =
      symbol || (!plan_can(places[1].plan, CAN_RUN_PASSES) &&
                 (!stored_is_whole(places[1].plan, places[1].step) ||
                  (!exact && diff_is_same(span_of_bytes(texts[0]), span_of_bytes(texts[1])))));
  if (comparison->diff && aliases_mislead)
    drop_alias_rows(comparison->diff);
  return comparison->diff;
}

static bool hunks_have_tags(const Diff *diff) {
  for (guint start = 0, end = 0; diff_next_hunk(diff, &start, &end);)
    for (guint i = start; i < end; i++)
      if (span_find(diff_row_text(diff_row(diff, i)), ELIDED_WORD ":"))
        return true;
  return false;
}

bool session_compare_hunks(Session *session, const Place places[2], const PrintRequest *request,
                           bool exact, Comparison *comparison, GError **error) {
  enum { MAY_HAVE_WEIGHTS = 1 << 20 };
  PrintRequest brief = *request;
  if (!request->style.elide_elements.given &&
      g_bytes_get_size(places[1].plan->source->bytes) > MAY_HAVE_WEIGHTS &&
      plan_can(places[1].plan, CAN_USE_DIALECTS)) {
    brief.style.elide_elements = (OptionalInt){true, LONG_CONSTANT};
    if (!session_compare(session, places, &brief, exact, comparison, error))
      return false;
    if (!hunks_have_tags(comparison->diff))
      return true;
    comparison_clear(comparison);
  }
  return session_compare(session, places, request, exact, comparison, error);
}
