#include "repl/commands/suites.h"

#include "lib/check/check.h"
#include "lib/load/load.h"
#include "lib/load/suite.h"
#include "lib/support/interrupt.h"

GPtrArray *tests_files(const json_t *arguments, GError **error) {
  if (!json_object_get(arguments, "tests"))
    return NULL;
  g_autofree const char **names = json_to_strings(json_object_get(arguments, "tests"));
  EACH_STRING (name, names)
    if (!command_check_path(name, error))
      return NULL;
  g_autoptr(GPtrArray) files = suite_files(names, error);
  for (guint i = 0; files && i < files->len; i++)
    if (!command_check_path(files->pdata[i], error))
      return NULL;
  return g_steal_pointer(&files);
}

void scores_add(Scores *scores, const char *name, const GError *failure, bool is_judged) {
  ++*(!failure ? &scores->passed : is_judged ? &scores->failed : &scores->unjudged);
  const char *state = !failure ? "passed" : is_judged ? "failed" : "unjudged";
  json_array_append_new(scores->rows,
                        json_pack("{so ss so*}", "test", json_text(name), "state", state, "reason",
                                  failure ? json_text(failure->message) : NULL));
  if (!failure)
    return;
  g_autofree char *brief = text_abridge(failure->message);
  output_printf(is_judged ? STYLE_STRONG : STYLE_FAINT, "%s %s: ", state, name);
  output_printf(is_judged ? STYLE_PLAIN : STYLE_FAINT, "%.*s\n",
                (int)strcspn(brief, is_judged ? "" : "\n"), brief);
  output_flush();
}

bool scores_finish(Scores *scores, const char *unit, GError **error) {
  output_result("tests", scores->rows);
  if (*error)
    return false;
  output_printf(STYLE_PLAIN, "%d %s%s passed, %d failed, and %d could not be judged\n",
                scores->passed, unit, PLURAL(scores->passed), scores->failed, scores->unjudged);
  if (scores->failed)
    return fail(error, FAILURE_CHECK, "%d %s%s failed", scores->failed, unit,
                PLURAL(scores->failed));
  return scores->passed || fail(error, FAILURE_UNSUPPORTED, "no %s could be judged", unit);
}

static bool check_alone(const json_t *arguments, GError **error) {
  return json_object_size(arguments) == 1 ||
         fail(error, FAILURE_USAGE, "--tests goes with no other argument here");
}

static void check_part(Session *session, const SuitePart *part, Scores *scores) {
  g_autoptr(GError) failure = NULL;
  g_autoptr(Plan) plan = load_part_of_test(session, part->file, part->path, part->choice, &failure);
  g_autoptr(CheckReport) report =
      plan ? check_plan(session->engine, plan, &(CheckOrder){0}, &failure) : NULL;
  // Tests often show that a pass refuses a program.
  bool is_fault = failure && (failure_kind(failure) == FAILURE_CHECK ||
                              (failure_is_from_pass(failure) && failure_detail(failure)->step &&
                               failure_kind(failure) != FAILURE_PASS));
  for (int i = 0; !failure && report && i < report->steps.count; i++)
    if (report->steps.at[i].verdict == VERDICT_UNCHECKED)
      fail(&failure, FAILURE_UNSUPPORTED, "step %d is unchecked: %s", report->steps.at[i].step,
           report->steps.at[i].reason ?: "it was not executed");
  g_autofree char *name = suite_part_name(part);
  if (!interrupt_requested())
    scores_add(scores, name, failure, is_fault);
}

bool check_tests(Session *session, const json_t *arguments, GError **error) {
  g_autoptr(GPtrArray) files = check_alone(arguments, error) ? tests_files(arguments, error) : NULL;
  g_autoptr(GPtrArray) parts = files ? suite_parts(session, files, error) : NULL;
  if (!parts)
    return false;
  Scores scores = {.rows = json_array()};
  for (guint i = 0; i < parts->len && interrupt_check(error); i++) {
    g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "checking the tests,", 0);
    engine_report_progress(session->engine, "part %u of %u:", i + 1, parts->len);
    check_part(session, parts->pdata[i], &scores);
    engine_tidy(session->engine);
  }
  session_use_settings_of(session, session->plan->source);
  return scores_finish(&scores, "part", error);
}
