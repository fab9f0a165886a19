// Which patterns a suite of tests reaches.
#include "lib/load/load.h"
#include "lib/load/suite.h"
#include "lib/protocol/slice.h"
#include "lib/support/interrupt.h"
#include "repl/commands/commands.h"
#include "repl/commands/suites.h"

static void add_profile(json_t *patterns, const PatternProfile *profile) {
  if (!json_object_get(patterns, profile->name))
    json_object_set_new_nocheck(patterns, profile->name,
                                json_pack("{so si si s{}}", "name", json_text(profile->name),
                                          "applied", 0, "tried", 0, "reasons"));
  json_t *row = json_object_get(patterns, profile->name), *count = NULL;
  json_count(row, "applied", profile->applied);
  json_count(row, "tried", profile->tried);
  const char *reason = NULL;
  json_object_foreach (profile->reasons, reason, count)
    json_count(json_object_get(row, "reasons"), reason, json_integer_value(count));
}

/// A step that fails still counts, since tests often show that a pass refuses a program.
static bool cover_part(Session *session, const SuitePart *part, json_t *patterns, GError **error) {
  g_autoptr(Plan) plan = load_part_of_test(session, part->file, part->path, part->choice, error);
  for (int step = 1; plan && step <= plan_length(plan); step++) {
    g_autoptr(Slice) slice = slice_new(plan, step - 1, step);
    g_auto(Reply) reply = {0};
    RewritesRequest request = {slice, .covers = true, .may_not_end = true};
    if (!engine_ask(session->engine, &QUESTION(rewrites, plan, step - 1, &request), &reply, error))
      return false;
    EACH_ITEM (profile, REPLY(rewrites, &reply)->patterns)
      add_profile(patterns, profile);
    if (REPLY(rewrites, &reply)->failure || REPLY(rewrites, &reply)->cycle_length)
      break;
  }
  return plan;
}

typedef enum { APPLIED, ONLY_TRIED, NEVER_TRIED, REACHES } Reach;

static Reach reach_of(const json_t *row) {
  return json_get_int(row, "applied") ? APPLIED
         : json_get_int(row, "tried") ? ONLY_TRIED
                                      : NEVER_TRIED;
}

static int by_reach(gconstpointer left, gconstpointer right) {
  const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
  return (int)reach_of(a) - (int)reach_of(b)
             ?: strcmp(json_get_string(a, "name"), json_get_string(b, "name"));
}

static void show_row(json_t *row) {
  g_autoptr(GPtrArray) reasons = json_keys_by_count(json_object_get(row, "reasons"));
  output_printf(STYLE_PLAIN, "%8d %8d  ", json_get_int(row, "applied"), json_get_int(row, "tried"));
  output_printf(reach_of(row) == APPLIED ? STYLE_PLAIN : STYLE_SYMBOL, "%s",
                json_get_string(row, "name"));
  if (reach_of(row) == ONLY_TRIED && reasons->len) {
    output_printf(STYLE_FAINT, ": %.*s", (int)strcspn(reasons->pdata[0], "\n"),
                  (char *)reasons->pdata[0]);
    json_object_set_new(row, "reason", json_text(reasons->pdata[0]));
  }
  output_printf(STYLE_PLAIN, "\n");
  json_object_del(row, "reasons");
}

static void show_coverage(json_t *patterns, const char *glob, int parts) {
  static const char *const titles[] = {"applied", "tried and never applied", "never tried"};
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  const char *name = NULL;
  json_t *each = NULL, *listed = json_array();
  json_object_foreach (patterns, name, each)
    if (!glob || name_matches(glob, name))
      g_ptr_array_add(rows, each);
  g_ptr_array_sort(rows, by_reach);
  int counts[REACHES] = {0};
  EACH (json_t, row, rows) {
    if (!counts[reach_of(row)]++)
      output_printf(STYLE_STRONG, "%8s %8s  patterns: %s\n", "applied", "tried",
                    titles[reach_of(row)]);
    show_row(row);
    json_array_append(listed, row);
  }
  output_printf(STYLE_PLAIN,
                "in %d part%s, %d pattern%s applied, %d tried in vain, %d never tried\n", parts,
                PLURAL(parts), counts[APPLIED], PLURAL(counts[APPLIED]), counts[ONLY_TRIED],
                counts[NEVER_TRIED]);
  output_result("patterns", listed);
}

bool cover_tests(Session *session, const json_t *arguments, GError **error) {
  g_autoptr(GPtrArray) files = tests_files(arguments, error);
  g_autoptr(GPtrArray) parts = files ? suite_parts(session, files, error) : NULL;
  if (!parts)
    return false;
  g_autoptr(json_t) patterns = json_object();
  g_autoptr(GError) first = NULL;
  int used = 0;
  for (guint i = 0; i < parts->len && interrupt_check(error); i++) {
    g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "running the tests,", 0);
    engine_report_progress(session->engine, "part %u of %u:", i + 1, parts->len);
    g_autoptr(GError) failure = NULL;
    used += cover_part(session, parts->pdata[i], patterns, &failure);
    if (failure && !first) {
      g_autofree char *name = suite_part_name(parts->pdata[i]);
      fail(&first, FAILURE_UNSUPPORTED, "as for %s: %.*s", name,
           (int)strcspn(failure->message, "\n"), failure->message);
    }
    engine_tidy(session->engine);
  }
  session_use_settings_of(session, session->plan->source);
  if (*error)
    return false;
  if (!used)
    return fail(error, FAILURE_UNSUPPORTED, "no part of these tests could be run; %s",
                first->message);
  show_coverage(patterns, json_get_string(arguments, "glob"), used);
  output_result("skipped", json_integer((int)parts->len - used));
  if (first)
    output_message("note", "%d of the parts could not be run; %s", (int)parts->len - used,
                   first->message);
  if (!plan_can(session->plan, CAN_USE_DIALECTS))
    output_message("note", "this tool does not tell which patterns it has and never tries");
  return true;
}
