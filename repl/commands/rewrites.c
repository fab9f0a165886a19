// Listing the rewrites of a step.
#include "lib/session/rewrite_lists.h"
#include "repl/commands/commands.h"
#include "repl/commands/suites.h"
#include "repl/view/views.h"

typedef struct {
  const char *glob, *symbol;
} Filter;

static bool is_chosen(Filter filter, const Rewrite *rewrite) {
  return (!filter.symbol || g_strcmp0(filter.symbol, rewrite->symbol) == 0) &&
         (!filter.glob || name_matches(filter.glob, rewrite->name) ||
          name_matches(filter.glob, rewrite->op));
}

static void show_rewrite(int step, const Rewrite *rewrite, bool names_pass) {
  char place[32];
  g_snprintf(place, sizeof place, "%d.%d", step, rewrite->number);
  output_printf(STYLE_STRONG, "%-8s ", place);
  if (names_pass && rewrite->kind != REWRITE_PASS)
    output_printf(STYLE_FAINT, "%s: ", rewrite->pass);
  output_printf(STYLE_SYMBOL, "%s", rewrite->name);
  if (rewrite->op && rewrite->kind != REWRITE_TRANSFORM) {
    output_printf(STYLE_PLAIN, " on %s%s%s", rewrite->op, rewrite->symbol ? " in @" : "",
                  rewrite->symbol ?: "");
    const char *file = strrchr(rewrite->location, '/');
    output_printf(STYLE_FAINT, " at %s", file ? file + 1 : rewrite->location);
  }
  if (rewrite->script)
    output_printf(STYLE_FAINT, " %s %s", rewrite->kind == REWRITE_TRANSFORM ? "at" : "for",
                  rewrite->script);
  if (rewrite->made)
    output_printf(STYLE_ADDED, "; made %s", rewrite->made);
  if (rewrite->erased)
    output_printf(STYLE_REMOVED, "; erased %s", rewrite->erased);
  output_printf(STYLE_PLAIN, "\n");
}

static json_t *rewrite_json(int step, const Rewrite *rewrite) {
  json_t *row = record_to_json(Rewrite_type(), rewrite);
  json_object_del(row, "stop");
  json_object_del(row, "start");
  json_object_update_new(row, json_pack("{ss so}", "kind", rewrite_kind_name(rewrite->kind),
                                        "place", json_sprintf("%d.%d", step, rewrite->number)));
  return row;
}

static void show_list(const Rewrites *rewrites, Filter filter) {
  guint count = rewrites->all->len;
  if (rewrites->cycle) // Two turns show it.
    count = MIN(count, (guint)(rewrites->end->cycle_start - 1 + 2 * rewrites->end->cycle_length));
  bool names_pass = false;
  for (guint i = 1; i < count; i++)
    names_pass |= strcmp(((const Rewrite *)rewrites->all->pdata[i])->pass,
                         ((const Rewrite *)rewrites->all->pdata[0])->pass) != 0;
  json_t *rows = json_array();
  int shown = 0;
  for (guint i = 0; i < count; i++) {
    const Rewrite *rewrite = rewrites->all->pdata[i];
    if (!is_chosen(filter, rewrite))
      continue;
    shown++;
    show_rewrite(rewrites->step, rewrite, names_pass);
    if (output_format() == OUTPUT_JSON)
      json_array_append_new(rows, rewrite_json(rewrites->step, rewrite));
  }
  output_result("rewrites", rows);
  if (!shown && count)
    output_message("note", "none of the %u rewrites of step %d matches", count, rewrites->step);
}

static int slower(gconstpointer left, gconstpointer right) {
  const PatternProfile *a = left, *b = right;
  return (a->seconds < b->seconds) - (a->seconds > b->seconds) ?: b->applied - a->applied;
}

/// What is no pattern has no attempts and no time, and nor has anything if the job died.
static GArray *profile_of(const Rewrites *rewrites, Filter filter) {
  GArray *rows = g_array_new(false, false, sizeof(PatternProfile));
  g_autoptr(json_t) others = json_object();
  EACH (const Rewrite, rewrite, rewrites->all)
    if ((!rewrites->end || rewrite->kind != REWRITE_PATTERN) && is_chosen(filter, rewrite))
      json_count(others, rewrite->name, 1);
  for (void *each = json_object_iter(others); each; each = json_object_iter_next(others, each))
    g_array_append_val(rows,
                       ((PatternProfile){g_intern_string(json_object_iter_key(each)),
                                         (int)json_integer_value(json_object_iter_value(each))}));
  PatternProfileList patterns = rewrites->end ? rewrites->end->patterns : (PatternProfileList){0};
  EACH_ITEM (pattern, patterns)
    if (!filter.glob || name_matches(filter.glob, pattern->name))
      g_array_append_val(rows, *pattern);
  g_array_sort(rows, slower);
  return rows;
}

static void show_summary(const Rewrites *rewrites, Filter filter) {
  g_autoptr(GArray) profile = profile_of(rewrites, filter);
  json_t *rows = json_array();
  output_printf(STYLE_STRONG, "%8s %8s %10s  %*s pattern\n", "applied", "tried", "time",
                TIMING_BAR_WIDTH, "");
  for (guint i = 0; i < profile->len; i++) {
    const PatternProfile *row = &g_array_index(profile, PatternProfile, i);
    g_autofree char *tried = row->tried ? g_strdup_printf("%d", row->tried) : g_strdup("");
    g_autofree char *bar =
        timing_bar(row->seconds, g_array_index(profile, PatternProfile, 0).seconds);
    output_printf(STYLE_PLAIN, "%8d %8s %10s  ", row->applied, tried,
                  row->tried ? figure_seconds(row->seconds).text : "");
    output_printf(STYLE_VALUE, "%s", bar);
    output_printf(row->applied ? STYLE_PLAIN : STYLE_FAINT, "%s\n", row->name);
    json_t *entry = record_to_json(PatternProfile_type(), row);
    json_object_del(entry, "reasons");
    json_array_append_new(rows, entry);
  }
  output_result("patterns", rows);
}

static bool rewrites(Shell *shell, json_t *arguments, GError **error) {
  Filter filter = {json_get_string(arguments, "glob"), json_get_string(arguments, "symbol")};
  bool sums_up = json_get_bool(arguments, "summary");
  if (sums_up && filter.symbol)
    return fail(error, FAILURE_USAGE, "--summary is about the whole step, and takes no @SYMBOL");
  if (json_object_get(arguments, "tests"))
    return sums_up ? cover_tests(&shell->session, arguments, error)
                   : fail(error, FAILURE_USAGE, "--tests goes with --summary here");
  int step = json_get_int(arguments, "step");
  const Rewrites *found = session_rewrites(&shell->session, shell->session.plan, step, error);
  if (!found)
    return false;
  (sums_up ? show_summary : show_list)(found, filter);
  output_result("count", json_integer(found->all->len));
  if (found->cycle) {
    output_result("cycle", json_text(found->cycle));
    output_message("warning", "step %d does not end: %s", step, found->cycle);
  } else if (found->failure) {
    output_result("failure", failure_to_json(found->failure));
    output_message("warning", "after %u rewrite%s, step %d did not succeed: %.*s", found->all->len,
                   PLURAL(found->all->len), step, (int)strcspn(found->failure->message, "\n"),
                   found->failure->message);
  } else if (!found->all->len) {
    g_autoptr(GError) failure = NULL;
    const Plan *plan = shell->session.plan;
    const Census *census = source_takes_pipeline(plan->source)
                               ? engine_census(shell->session.engine, plan, step, &failure)
                               : NULL;
    output_message("note", "step %d %s", step,
                   census && census->changed
                       ? "changes the IR, but by no rewrite that can be seen here; use `diff`"
                       : "changes nothing");
  }
  return true;
}

const Command rewrite_commands[] = {
    {
        .syntax.name = "rewrites",
        .syntax.summary =
            "List the rewrites of a step: each pattern, fold, erasure or transform op",
        .syntax.details = "Each line starts with its N.K, which other commands take in place of a "
                          "step: `print 3.12`, "
                          "`diff 3.12`. It also works on a step that fails, crashes or never ends. "
                          "With --summary --tests it says which patterns those tests reach.",
        .syntax.example = "rewrites 1 arith.*",
        .syntax.params = {{.key = "step",
                           .kind = PARAM_OLD_STEP,
                           .label = "N",
                           .help = "The step; the last is the default",
                           .optional = true},
                          {.key = "glob",
                           .kind = PARAM_OP,
                           .label = "GLOB",
                           .help =
                               "Only those whose pattern or op has this name, or this in its name",
                           .optional = true},
                          {.key = "symbol",
                           .kind = PARAM_SYMBOL,
                           .label = "@SYMBOL",
                           .help = "Only those in this symbol",
                           .optional = true},
                          {.key = "summary",
                           .kind = PARAM_FLAG,
                           .help =
                               "For each pattern: how often it applied and was tried, and its time",
                           .flag = "--summary"},
                          TESTS_PARAM},
        .traits = NEEDS_MODULE | CHANGES_NOTHING,
        .run = rewrites,
        .abilities = CAN_WATCH_PASSES,
    },
    {0},
};
