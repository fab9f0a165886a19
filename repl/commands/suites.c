#include "repl/commands/suites.h"

#include "lib/check/check.h"
#include "lib/load/suite.h"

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

GPtrArray *tests_parts(Session *session, const json_t *arguments, GError **error) {
  g_autoptr(GPtrArray) files = tests_files(arguments, error);
  return files ? suite_parts(session, files, error) : NULL;
}

void scores_add(Scores *scores, const char *name, const char *failure, bool is_judged) {
  ++*(!failure ? &scores->passed : is_judged ? &scores->failed : &scores->unjudged);
  const char *state = !failure ? "passed" : is_judged ? "failed" : "unjudged";
  json_array_append_new(scores->rows,
                        json_pack("{so ss so*}", "test", json_text(name), "state", state, "reason",
                                  failure ? json_text(failure) : NULL));
  if (!failure)
    return;
  g_autofree char *brief = text_abridge(failure);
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

static json_t *check_part(Session *session, const Plan *plan, const GError *unloaded) {
  g_autoptr(GError) failure = unloaded ? g_error_copy(unloaded) : NULL;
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
  return json_pack("{so* sb}", "reason", failure ? json_text(failure->message) : NULL, "is_fault",
                   is_fault);
}

static void count_part(const SuitePart *part, json_t *result, void *scores) {
  g_autofree char *name = suite_part_name(part);
  scores_add(scores, name, json_get_string(result, "reason"), json_get_bool(result, "is_fault"));
}

bool check_tests(Session *session, const json_t *arguments, GError **error) {
  if (json_object_size(arguments) > 1)
    return fail(error, FAILURE_USAGE, "--tests goes with no other argument here");
  g_autoptr(GPtrArray) parts = tests_parts(session, arguments, error);
  if (!parts)
    return false;
  Scores scores = {.rows = json_array()};
  suite_run(session, parts, (SuiteWork){check_part, count_part, &scores}, error);
  return scores_finish(&scores, "part", error);
}
