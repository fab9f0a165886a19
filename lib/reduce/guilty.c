#include "lib/reduce/guilty.h"

#include <sys/wait.h>

#include "lib/check/prove.h"
#include "lib/reduce/halving.h"
#include "lib/reduce/judge.h"
#include "lib/session/place_diff.h"
#include "lib/session/rewrite_lists.h"
#include "lib/support/interrupt.h"

/// The status with which a command says that it cannot tell, as for `git bisect run`.
enum { CANNOT_TELL = 125 };
enum { UNASKED_SECONDS = 2, DIFF_LINES = 200 };

typedef struct Search Search;

/// The points are the step's rewrites. Beside a tool, point 1 is the step with no pattern tried,
/// and each attempt at a pattern adds one.
struct Search {
  Session *session;
  const Plan *plan;
  int step;
  /// A failure that is no interrupt means that the place cannot be judged.
  PointState (*judge)(Search *search, Place place, const Census *census, GError **error);
  Subject *accused;
  const char *command;
  const char *cause;
  const char *location; ///< The rewrites of the ops there are tried first; or null.
  double deadline;      ///< Or 0.

  const Rewrites *rewrites; ///< Null beside a tool.
  Reply attempts;
  int points;
  int executions;
};

void guilty_rewrite_free(GuiltyRewrite *guilty) {
  record_free(guilty->rewrite);
  g_free(guilty->diff);
  g_free(guilty);
}

static bool list_points(Search *search, GError **error) {
  if (plan_can(search->plan, CAN_WATCH_PASSES)) {
    search->rewrites = session_rewrites(search->session, search->plan, search->step, error);
    search->points = search->rewrites ? (int)search->rewrites->all->len : 0;
    return search->rewrites;
  }
  g_autoptr(Slice) slice = slice_new(search->plan, search->step - 1, search->step);
  Question question = QUESTION(attempts, search->plan, search->step - 1, slice);
  if (!engine_ask(search->session->engine, &question, &search->attempts, error))
    return false;
  search->points = REPLY(attempts, &search->attempts)->each.count + 1;
  return true;
}

static bool place_of_point(Search *search, int point, Place *place, GError **error) {
  if (search->rewrites)
    return place_inside(search->session, search->plan, search->step, point, place, error);
  *place = (Place){search->plan, point ? search->step : search->step - 1};
  if (point && point < search->points) {
    Plan *partial = plan_stopped(search->plan, search->step, point);
    g_ptr_array_add(search->session->held_plans, partial);
    place->plan = partial;
  }
  return true;
}

static PointState judge_point(int point, void *data, GError **error) {
  Search *search = data;
  if (search->deadline > 0 && clock_seconds() > search->deadline) {
    fail(error, FAILURE_TIMEOUT, "it ran out of time");
    return POINT_UNKNOWN;
  }
  engine_report_progress(search->session->engine, "%d of %d:", point, search->points);
  g_autoptr(GError) failure = NULL;
  Place place = {0};
  g_autoptr(Census) census = place_of_point(search, point, &place, &failure)
                                 ? place_census(search->session, place, &failure)
                                 : NULL;
  PointState state = census ? search->judge(search, place, census, &failure) : POINT_UNKNOWN;
  interrupt_check(error);
  return state;
}

static void describe_diff(const Diff *diff, GuiltyRewrite *report) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint start = 0, end = 0; diff_next_hunk(diff, &start, &end);) {
    g_autofree char *heading = diff_hunk_heading(diff, start, end);
    g_string_append_printf(text, "%s\n", heading);
    for (guint i = start; i < end; i++)
      g_string_append_printf(text, "%c%.*s\n", diff_row_sign(diff_row(diff, i)),
                             SPAN_ARGS(diff_row_text(diff_row(diff, i))));
  }
  g_autofree char *start = span_copy(span_lines(span_of_string(text), 1, DIFF_LINES));
  report->diff = text_abridge(start);
  report->diff_is_cut = strcmp(report->diff, text->str) != 0;
  report->removed = diff->removed;
  report->added = diff->added;
}

static bool describe_point(Search *search, int point, GuiltyRewrite *report, GError **error) {
  static const Rewrite no_pattern = {.name = "a fold, or other work that is no pattern"};
  const Rewrite *rewrite = search->rewrites ? search->rewrites->all->pdata[point - 1]
                           : point > 1 ? &REPLY(attempts, &search->attempts)->each.at[point - 2]
                                       : &no_pattern;
  report->rewrite = record_copy(Rewrite_type(), rewrite);
  Place places[2];
  PrintRequest request = {session_style(search->session, false, false)};
  g_auto(Comparison) comparison = {0};
  if (!place_of_point(search, point - 1, &places[0], error) ||
      !place_of_point(search, point, &places[1], error) ||
      !session_compare_hunks(search->session, places, &request, false, &comparison, error))
    return false;
  describe_diff(comparison.diff, report);
  return true;
}

static void try_suspects(Search *search, Bounds *bounds, GError **error) {
  int first = 0, last = 0;
  for (int point = 1; search->location && search->rewrites && point <= search->points; point++)
    if (g_strcmp0(((const Rewrite *)search->rewrites->all->pdata[point - 1])->location,
                  search->location) == 0) {
      first = first ?: point;
      last = point;
    }
  for (int i = 0; first && i < 2 && !*error; i++) {
    int point = i ? first - 1 : last;
    PointState state = point > bounds->good && point < bounds->bad
                           ? judge_point(point, search, error)
                           : POINT_UNKNOWN;
    if (state != POINT_UNKNOWN)
      *(state == POINT_GOOD ? &bounds->good : &bounds->bad) = point;
  }
}

static GuiltyRewrite *narrow(Search *search, GError **error) {
  if (!list_points(search, error))
    return NULL;
  if (!search->points) {
    fail(error, FAILURE_UNSUPPORTED, "it makes no rewrite that can be seen here");
    return NULL;
  }
  Bounds bounds = {0, search->points};
  g_autoptr(GError) failure = NULL;
  try_suspects(search, &bounds, &failure);
  bool is_finished = !failure && halving_narrow(&bounds, judge_point, search, &failure);
  if (!interrupt_check(error))
    return NULL;
  int offset = search->rewrites ? 0 : 1;
  g_autoptr(GuiltyRewrite) report = g_new(GuiltyRewrite, 1);
  *report = (GuiltyRewrite){.step = search->step,
                            .counts_attempts = !search->rewrites,
                            .count = search->points - offset,
                            .first = bounds.good + 1 - offset,
                            .last = bounds.bad - offset,
                            .executions = search->executions,
                            .is_finished = is_finished};
  if (bounds.bad == bounds.good + 1 && !describe_point(search, bounds.bad, report, error))
    return NULL;
  return g_steal_pointer(&report);
}

static GuiltyRewrite *search_step(Search search, GError **error) {
  g_auto(QuietScope) quiet = engine_begin_quiet(search.session->engine, "finding the rewrite",
                                                search.deadline > 0 ? UNASKED_SECONDS : 0);
  GuiltyRewrite *report = narrow(&search, error);
  reply_clear(&search.attempts);
  return report;
}

static PointState judge_execution(Search *search, Place place, const Census *census,
                                  GError **error) {
  if (census->is_open)
    return POINT_UNKNOWN;
  Engine *engine = search->session->engine;
  g_autoptr(Plan) plan = plan_truncate(place.plan, place.step);
  g_autoptr(Functions) functions = functions_of(engine, plan, error);
  g_autoptr(GPtrArray) subjects = g_ptr_array_new();
  g_ptr_array_add(subjects, search->accused);
  search->executions++;
  Round round = {engine, plan, functions, search->session->last_check};
  if (!functions ||
      !(search->accused->formula ? subjects_prove : subjects_compare)(&round, subjects, error))
    return POINT_UNKNOWN;
  const Finding *finding = search->accused->finding;
  if (finding && finding->difference)
    return POINT_BAD;
  return finding && (finding->compared || finding->is_proved) ? POINT_GOOD : POINT_UNKNOWN;
}

GuiltyRewrite *guilty_of_difference(Session *session, int step, Subject *accused,
                                    const char *location, GError **error) {
  subject_keep_failing_input(accused);
  return search_step((Search){session, session->plan, step, judge_execution, .accused = accused,
                              .location = location},
                     error);
}

static PointState judge_command(Search *search, Place place, const Census *census, GError **error) {
  if (census->is_open)
    return POINT_UNKNOWN;
  search->executions++;
  g_auto(ProgramResult) result = {0};
  if (!probe_run(search->session, place, search->command, 0, &result, error) ||
      result.status == W_EXITCODE(CANNOT_TELL, 0))
    return POINT_UNKNOWN;
  return result.status ? POINT_BAD : POINT_GOOD;
}

GuiltyRewrite *guilty_of_command(Session *session, int step, const char *command, GError **error) {
  return search_step((Search){session, session->plan, step, judge_command, .command = command},
                     error);
}

/// IR that is invalid in another way may only be half converted.
static PointState judge_validity(Search *search, Place place G_GNUC_UNUSED, const Census *census,
                                 GError **error G_GNUC_UNUSED) {
  if (!census->is_open)
    return POINT_GOOD;
  return g_str_has_prefix(census->cause, search->cause) ? POINT_BAD : POINT_UNKNOWN;
}

GuiltyRewrite *guilty_of_invalid_ir(Session *session, const Plan *plan, const GError *failure,
                                    GError **error) {
  const FailureDetail *detail = failure_detail(failure);
  const Census *before = place_known_census(session, (Place){plan, detail->step - 1});
  if (!before || before->is_open || !session->settings.verifier) {
    fail(error, FAILURE_UNSUPPORTED, "its input is not known to be valid");
    return NULL;
  }
  return search_step((Search){session, plan, detail->step, judge_validity, .cause = detail->cause,
                              .deadline = clock_seconds() + UNASKED_SECONDS},
                     error);
}
