#include "lib/session/place_diff.h"

#include "lib/diff/elided.h"
#include "lib/engine/batch.h"
#include "lib/irtext/ir_text.h"
#include "lib/irtext/namesakes.h"
#include "lib/session/provider.h"

void comparison_clear(Comparison *comparison) {
  g_clear_pointer(&comparison->diff, diff_free);
  comparison->hidden = HIDDEN_NOTHING;
  g_clear_pointer(&comparison->texts[0], g_bytes_unref);
  g_clear_pointer(&comparison->texts[1], g_bytes_unref);
}

const char *comparison_note(const Comparison *comparison) {
  static const char *const notes[] = {
      [HIDDEN_BY_CUSTOM_FORM] = "the custom form hides this change, so it is shown in generic form",
      [HIDDEN_LOCATIONS] = "only locations changed; `set debug-info on` shows them"};
  return notes[comparison->hidden];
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

static bool is_text(Place place) {
  return place_provider(place)->is_text;
}

static bool is_next(const Place places[2]) {
  return places[1].plan == places[0].plan && places[1].step == places[0].step + 1;
}

/// Text is never parsed, so a symbol is cut out of the text on both sides.
static bool print_as_text(Session *session, const Place places[2], const PrintRequest *request,
                          GBytes *texts[2], GError **error) {
  PrintRequest whole = {.style = request->style};
  for (int i = 1; i >= 0; i--) {
    g_autoptr(GBytes) text = i == 0 && places[0].plan == places[1].plan
                                 ? place_provider(places[0])->print_earlier(
                                       session, places[0], places[1].step, &whole, error)
                                 : place_print(session, places[i], &whole, error);
    if (!text)
      return false;
    g_autoptr(GBytes) shown = request->style.debug_info
                                  ? g_bytes_ref(text)
                                  : ir_text_without_locations(span_of_bytes(text));
    texts[i] =
        request->symbol ? namesakes_of(span_of_bytes(shown), request->symbol) : g_bytes_ref(shown);
  }
  return true;
}

static bool print_both(Session *session, const Place places[2], const PrintRequest *request,
                       Prints *prints, GError **error) {
  if (is_text(places[0]) || is_text(places[1]))
    return print_as_text(session, places, request, prints->texts, error);
  Question questions[2];
  for (int i = 0; i < 2; i++) {
    Place place = places[i];
    if (!place_locate(&place, i && is_next(places) ? LOCATE_AFTER_PREVIOUS : LOCATE_IR, error))
      return false;
    questions[i] = request->symbol ? QUESTION(print_namesakes, place.plan, place.step, request)
                                   : QUESTION(print, place.plan, place.step, request);
  }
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
  bool can_tag = elides && plan_can(places[0].plan, CAN_TAG) && plan_can(places[1].plan, CAN_TAG);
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

/// Aliases serve the whole module, so a change in them alone is no change of the symbol.
static void drop_alias_rows(Diff *diff) {
  guint kept = 0;
  for (guint i = 0; i < diff->rows->len; i++) {
    DiffRow row = *diff_row(diff, i);
    if (!row.is_alias)
      g_array_index(diff->rows, DiffRow, kept++) = row;
    diff->removed -= row.is_alias && row.mark == '-';
    diff->added -= row.is_alias && row.mark == '+';
  }
  g_array_set_size(diff->rows, kept);
}

static bool compare_prints(Session *session, const Place places[2], const PrintRequest *request,
                           bool exact, Comparison *comparison, GError **error) {
  GBytes **texts = comparison->texts;
  const char *symbol = request->symbol;
  PrintRequest wanted = *request; // The exact text of a log is what it has, locations and all.
  wanted.style.debug_info |= exact && is_text(places[0]) && is_text(places[1]);
  if (!print_tagged(session, places, wanted, texts, error))
    return false;
  if (symbol && !span_of_bytes(texts[0]).length && !span_of_bytes(texts[1]).length)
    return fail(error, FAILURE_USAGE, "there is no symbol @%s on either side", symbol);
  comparison->diff = diff_new(span_of_bytes(texts[0]), span_of_bytes(texts[1]), exact, error);
  // A dump of a part spells out what a whole module gives aliases to.
  bool aliases_mislead = symbol || !place_shows_module(places[1]) ||
                         (is_text(places[1]) && !exact &&
                          diff_is_same(span_of_bytes(texts[0]), span_of_bytes(texts[1])));
  if (comparison->diff && aliases_mislead)
    drop_alias_rows(comparison->diff);
  return comparison->diff;
}

static bool shows_change(const Comparison *comparison) {
  return comparison->diff->removed || comparison->diff->added;
}

/// The custom form leaves out terminators, attributes and whole regions, and locations are left out
/// unless they are asked for. The fullest print comes first, since mostly it ends the search.
static bool find_hidden(Session *session, const Place places[2], const PrintRequest *request,
                        Comparison *comparison, GError **error) {
  PrintRequest full = *request;
  full.style.generic |= !is_text(places[0]) && !is_text(places[1]);
  // The locations of two sources differ as a matter of course.
  full.style.debug_info |= places[0].plan->source == places[1].plan->source;
  bool adds_form = full.style.generic != request->style.generic;
  bool adds_locations = full.style.debug_info != request->style.debug_info;
  g_auto(Comparison) closer = {0};
  if (adds_locations) {
    if (!compare_prints(session, places, &full, false, &closer, error))
      return false;
    if (!shows_change(&closer))
      return true;
    comparison_clear(&closer);
    comparison->hidden = HIDDEN_LOCATIONS;
  }
  full.style.debug_info = request->style.debug_info;
  if (adds_form && !compare_prints(session, places, &full, false, &closer, error))
    return false;
  if (adds_form && shows_change(&closer)) {
    comparison_clear(comparison);
    *comparison = closer;
    comparison->hidden = HIDDEN_BY_CUSTOM_FORM;
    closer = (Comparison){0};
  }
  return true;
}

/// The census of the second place, if it is known and says that nothing but locations can differ.
static const Census *idle_census(Session *session, const Place places[2]) {
  const Census *census = place_known_census(session, places[1]);
  return is_next(places) && census && !census->changed ? census : NULL;
}

bool session_compare(Session *session, const Place places[2], const PrintRequest *request,
                     bool exact, Comparison *comparison, GError **error) {
  const Census *idle = idle_census(session, places);
  bool is_same = is_next(places) && place_is_idle(session, places[1]);
  if (!request->symbol && (is_same || (idle && !request->style.debug_info))) {
    comparison->hidden = idle && idle->relocated ? HIDDEN_LOCATIONS : HIDDEN_NOTHING;
    comparison->diff = diff_new(span_of(""), span_of(""), exact, error);
    return comparison->diff;
  }
  bool may_hide = !idle || idle->relocated;
  if (!compare_prints(session, places, request, exact, comparison, error))
    return false;
  if (shows_change(comparison) || !may_hide)
    return true;
  guint warnings = session->warnings->len; // Printing again would only repeat them.
  bool ok = find_hidden(session, places, request, comparison, error);
  g_ptr_array_set_size(session->warnings, (int)warnings);
  return ok;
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
  const Source *source = places[1].plan->source;
  if ((g_bytes_get_size(source->bytes) > MAY_HAVE_WEIGHTS || source_provider(source)->is_command) &&
      place_elide_for_first_try(places[1], &brief.style)) {
    if (!session_compare(session, places, &brief, exact, comparison, error))
      return false;
    if (!hunks_have_tags(comparison->diff))
      return true;
    comparison_clear(comparison);
  }
  return session_compare(session, places, request, exact, comparison, error);
}
