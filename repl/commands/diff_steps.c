// `diff --steps`: lining up the steps of two plans, and finding where their IR parts.
#include "lib/reduce/halving.h"
#include "lib/session/place_diff.h"
#include "lib/session/provider.h"
#include "repl/commands/commands.h"

/// In recordings, more pairs than this are searched by halving.
enum { MOST_REPLAYED = 64 };

/// A step of each plan, after which both have done as much.
typedef struct {
  int steps[2];
  bool is_same_pass;
} Pair;

typedef struct {
  Session *session;
  const Place *ends;
  GArray *rows[2];
  GArray *pairs;
} Lineup;

static void lineup_clear(Lineup *lineup) {
  g_array_unref(lineup->rows[0]);
  g_array_unref(lineup->rows[1]);
  g_array_unref(lineup->pairs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lineup, lineup_clear)

/// A line for each step, without its options.
static GString *outline(const GArray *rows, int last) {
  GString *lines = g_string_new(NULL);
  for (int step = 1, depth = 0; step <= last; step++, depth = 0) {
    for (const char *at = row_of(rows, step)->text; *at; at++) {
      depth += *at == '{';
      if (!depth && *at != '\n')
        g_string_append_c(lines, *at);
      depth -= *at == '}';
    }
    g_string_append_c(lines, '\n');
  }
  return lines;
}

static char *whole_text(const Lineup *lineup, int side, int step) {
  const StepRow *row = row_of(lineup->rows[side], step);
  return row->options ? g_strdup_printf("%s {%s}", row->text, row->options) : g_strdup(row->text);
}

/// A step of 0 stands for none.
static void show_steps(const Lineup *lineup, const int steps[2], json_t *changes) {
  g_autofree char *old = steps[0] ? whole_text(lineup, 0, steps[0]) : NULL;
  g_autofree char *new = steps[1] ? whole_text(lineup, 1, steps[1]) : NULL;
  if (g_strcmp0(old, new) == 0)
    return;
  if (old)
    output_printf(STYLE_REMOVED, "%c%5d  %s\n", new ? '<' : '-', steps[0], old);
  if (new)
    output_printf(STYLE_ADDED, "%c%5d  %s\n", old ? '>' : '+', steps[1], new);
  json_array_append_new(changes, json_pack("{ss so* so*}", "change",
                                           !old   ? "added"
                                           : !new ? "removed"
                                                  : "options",
                                           "a", old ? json_integer(steps[0]) : NULL, "b",
                                           new ? json_integer(steps[1]) : NULL));
}

static bool is_idle(const Lineup *lineup, Pair pair) {
  return pair.is_same_pass && row_of(lineup->rows[0], pair.steps[0])->state == STEP_UNCHANGED &&
         row_of(lineup->rows[1], pair.steps[1])->state == STEP_UNCHANGED;
}

static bool line_up(const Lineup *lineup, GError **error) {
  g_autoptr(GString) old = outline(lineup->rows[0], lineup->ends[0].step);
  g_autoptr(GString) new = outline(lineup->rows[1], lineup->ends[1].step);
  g_autoptr(Diff) diff = diff_new(span_of_string(old), span_of_string(new), true, error);
  if (!diff)
    return false;
  json_t *changes = json_array();
  output_result("changes", changes);
  Pair pair = {0};
  g_array_append_val(lineup->pairs, pair);
  for (guint i = 0; i < diff->rows->len; i++) {
    char mark = diff_row(diff, i)->mark;
    pair = (Pair){{pair.steps[0] + (mark != '+'), pair.steps[1] + (mark != '-')}, mark == ' '};
    show_steps(lineup, (int[]){mark != '+' ? pair.steps[0] : 0, mark != '-' ? pair.steps[1] : 0},
               changes);
    if ((mark == ' ' || i + 1 == diff->rows->len || diff_row(diff, i + 1)->mark == ' ') &&
        !is_idle(lineup, pair))
      g_array_append_val(lineup->pairs, pair);
  }
  if (!json_array_size(changes))
    output_printf(STYLE_PLAIN, "both list the same passes\n");
  return true;
}

static Pair places_of(const Lineup *lineup, int index, Place places[2]) {
  Pair pair = g_array_index(lineup->pairs, Pair, index);
  for (int i = 0; i < 2; i++)
    places[i] = (Place){lineup->ends[i].plan, pair.steps[i]};
  return pair;
}

static PointState judge(int index, void *data, GError **error) {
  const Lineup *lineup = data;
  Place places[2];
  Pair pair = places_of(lineup, index, places);
  const StepProvider *old = place_provider(places[0]), *new = place_provider(places[1]);
  if (!(pair.is_same_pass && old == new) &&
      !(place_shows_module(places[0]) && place_shows_module(places[1])))
    return POINT_UNKNOWN;
  g_auto(Comparison) comparison = {0};
  g_autoptr(GError) failure = NULL;
  PrintRequest request = {session_style(lineup->session, true, true)};
  if (session_compare(lineup->session, places, &request, false, &comparison, &failure))
    return comparison.diff->removed || comparison.diff->added ? POINT_BAD : POINT_GOOD;
  if (failure_kind(failure) != FAILURE_USAGE) // Otherwise that IR is not there.
    fail_with(error, &failure);
  return POINT_UNKNOWN;
}

bool diff_steps(Session *session, Place places[2], bool *differs, GError **error) {
  Place ends[2] = {places[0], places[1]};
  g_auto(Lineup) lineup = {
      session,
      ends,
      {place_list_of(session, ends[0].plan), place_list_of(session, ends[1].plan)},
      g_array_new(false, false, sizeof(Pair))};
  if (!line_up(&lineup, error))
    return false;
  int count = (int)lineup.pairs->len;
  bool halves =
      count > MOST_REPLAYED && (place_provider(ends[0])->locate || place_provider(ends[1])->locate);
  Bounds bounds = {-1, count};
  if (halves && !halving_narrow(&bounds, judge, &lineup, error))
    return false;
  for (int index = 0; !halves && index < bounds.bad; index++) {
    PointState state = judge(index, &lineup, error);
    if (*error)
      return false;
    bounds =
        (Bounds){state == POINT_GOOD ? index : bounds.good, state == POINT_BAD ? index : count};
  }
  *differs = bounds.bad < count;
  if (!*differs) {
    output_result("differs", json_null());
    output_printf(STYLE_PLAIN, bounds.good < 0 ? "no step shows IR that can be compared\n"
                               : halves ? "the IR is the same at the last step that both show\n"
                                        : "the IR is the same wherever both show it\n");
    return true;
  }
  Pair pair = places_of(&lineup, bounds.bad, places);
  output_result("differs", json_pack("{si si}", "a", pair.steps[0], "b", pair.steps[1]));
  output_printf(STYLE_STRONG,
                halves ? "halving finds that the IR comes to differ at steps %d and %d\n"
                       : "the IR first differs at steps %d and %d\n",
                pair.steps[0], pair.steps[1]);
  return true;
}
