// Which patterns a suite of tests reaches.
#include "lib/load/suite.h"
#include "lib/protocol/slice.h"
#include "repl/commands/commands.h"
#include "repl/commands/suites.h"

/// A step that fails still counts, since tests often show that a pass refuses a program.
static json_t *cover_part(Session *session, const Plan *plan, const GError *unloaded) {
  g_autoptr(GError) failure = unloaded ? g_error_copy(unloaded) : NULL;
  json_t *profiles = json_array();
  for (int step = 1; plan && step <= plan_length(plan); step++) {
    g_autoptr(Slice) slice = slice_new(plan, step - 1, step);
    g_auto(Reply) reply = {0};
    RewritesRequest request = {slice, .covers = true, .may_not_end = true};
    if (!engine_ask(session->engine, &QUESTION(rewrites, plan, step - 1, &request), &reply,
                    &failure))
      break;
    EACH_ITEM (profile, REPLY(rewrites, &reply)->patterns)
      json_array_append_new(profiles, record_to_json(PatternProfile_type(), profile));
    if (REPLY(rewrites, &reply)->failure || REPLY(rewrites, &reply)->cycle_length)
      break;
  }
  return json_pack("{so so*}", "profiles", profiles, "reason",
                   failure ? json_text(failure->message) : NULL);
}

typedef struct {
  json_t *patterns; // By name.
  int used, skipped;
  char *first_skipped;
} Coverage;

static void add_profile(json_t *patterns, json_t *profile) {
  json_t *row = json_object_get(patterns, json_get_string(profile, "name")), *count = NULL;
  if (!row) {
    json_object_del(profile, "seconds");
    json_object_set(patterns, json_get_string(profile, "name"), profile);
    return;
  }
  EACH_STRING (key, STRINGS("applied", "tried"))
    json_count(row, key, json_get_int(profile, key));
  const char *reason = NULL;
  json_object_foreach (json_object_get(profile, "reasons"), reason, count)
    json_count(json_object_get(row, "reasons"), reason, json_integer_value(count));
}

static void add_part(const SuitePart *part, json_t *result, void *data) {
  Coverage *coverage = data;
  const char *reason = json_get_string(result, "reason");
  const json_t *profiles = json_object_get(result, "profiles");
  for (size_t i = 0; i < json_array_size(profiles); i++)
    add_profile(coverage->patterns, json_array_get(profiles, i));
  coverage->used += !reason;
  if (reason && !coverage->skipped++) {
    g_autofree char *name = suite_part_name(part);
    coverage->first_skipped =
        g_strdup_printf("as for %s: %.*s", name, (int)strcspn(reason, "\n"), reason);
  }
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
  g_autoptr(GPtrArray) parts = tests_parts(session, arguments, error);
  g_autoptr(json_t) patterns = json_object();
  Coverage coverage = {patterns};
  bool ok = parts && suite_run(session, parts, (SuiteWork){cover_part, add_part, &coverage}, error);
  g_autofree char *first = coverage.first_skipped;
  if (!ok)
    return false;
  if (!coverage.used)
    return fail(error, FAILURE_UNSUPPORTED, "no part of these tests could be run; %s", first);
  show_coverage(patterns, json_get_string(arguments, "glob"), coverage.used);
  output_result("skipped", json_integer(coverage.skipped));
  if (first)
    output_message("note", "%d of the parts could not be run; %s", coverage.skipped, first);
  if (!plan_can(session->plan, CAN_USE_DIALECTS))
    output_message("note", "this tool does not tell which patterns it has and never tries");
  return true;
}
