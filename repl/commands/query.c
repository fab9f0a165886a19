// Commands that ask about ops: find, blame, assert, filecheck and inspect.
#include "lib/pipeline/catalog.h"
#include "lib/session/lit_check.h"
#include "lib/session/steps.h"
#include "lib/worker/ir/census.h"
#include "lib/worker/queries/blame.h"
#include "lib/worker/queries/locate.h"
#include "repl/commands/commands.h"
#include "repl/view/op_view.h"

char *op_glob(const char *pattern) {
  return strpbrk(pattern, ".*?[") ? g_strdup(pattern) : g_strconcat(pattern, ".*", NULL);
}

/// How many ops match at a step; -1 if the step fails.
static int count_matches(Session *session, int step, const char *glob, GError **error) {
  const json_t *census = engine_census(session->engine, session->plan, step, error);
  return census ? census_count(json_object_get(census, "ops"), glob) : -1;
}

static bool ask_about_lines(Session *session, int step, Query query, const char *key, json_t *value,
                            Reply *reply, GError **error) {
  g_autoptr(json_t) style = session_style(session, true, output_is_terminal());
  json_object_set_new(style, key, value);
  return engine_ask(session->engine,
                    &(Question){session->plan, step, query, style, .repeatable = true}, reply,
                    error);
}

static void show_match(Span row, json_t *matches) {
  Span fields[4];
  for (int i = 0; i < 4; i++) {
    const char *tab = memchr(row.data, '\t', row.length) ?: span_end(row);
    fields[i] = span_between(row.data, tab);
    row = span_between(MIN(tab + 1, span_end(row)), span_end(row));
  }
  output_printf(STYLE_FAINT, "%6.*s  ", SPAN_ARGS(fields[0]));
  output_printf(STYLE_SYMBOL, "%s%.*s  ", fields[2].length ? "@" : "-", SPAN_ARGS(fields[2]));
  // Custom syntax leaves the dialect out of some names, such as func.return.
  if (!memmem(fields[3].data, fields[3].length, fields[1].data, fields[1].length))
    output_printf(STYLE_FAINT, "%.*s: ", SPAN_ARGS(fields[1]));
  output_printf(STYLE_PLAIN, "%.*s\n", SPAN_ARGS(fields[3]));
  if (output_format() == OUTPUT_JSON)
    json_array_append_new(
        matches, json_pack("{si so so so}", "line", (int)g_ascii_strtoll(fields[0].data, NULL, 10),
                           "op", json_text_n(fields[1].data, fields[1].length), "symbol",
                           json_text_n(fields[2].data, fields[2].length), "text",
                           json_text_n(fields[3].data, fields[3].length)));
}

static bool find(Shell *shell, json_t *arguments, GError **error) {
  g_autofree char *glob = op_glob(json_get_string(arguments, "pattern"));
  int step = json_get_int(arguments, "step"),
      count = count_matches(&shell->session, step, glob, error);
  g_auto(Reply) reply = {0};
  if (count < 0 || (count && !ask_about_lines(&shell->session, step, locate_query_find, "pattern",
                                              json_text(glob), &reply, error)))
    return false;
  json_t *matches = json_array();
  for (Span rest = span_of_bytes(reply.text), row; span_next_line(&rest, &row);)
    show_match(row, matches);
  if (!count)
    output_message("note", "no op matches %s at step %d", glob, step);
  output_result("count", json_integer(count));
  output_result("matches", matches);
  return true;
}

static bool assert_count(Shell *shell, json_t *arguments, GError **error) {
  g_autofree char *glob = op_glob(json_get_string(arguments, "pattern"));
  const char *relation = json_get_string(arguments, "relation");
  int wanted = json_get_int(arguments, "count");
  int count = count_matches(&shell->session, plan_length(shell->session.plan), glob, error);
  if (count < 0)
    return false;
  if (!count && !session_accepts_any_dialect(&shell->session) && !catalog_may_match_op(glob))
    return fail(error, FAILURE_USAGE, "no dialect has an op that matches %.80s", glob);
  output_result("count", json_integer(count));
  bool holds = count == wanted ? strcmp(relation, "!=") != 0 && relation[1]
                               : *relation == '!' || *relation == (count < wanted ? '<' : '>');
  if (holds)
    output_confirm("it holds: %d match%s", count, count == 1 ? "es" : "");
  return holds ||
         fail(error, FAILURE_CHECK, "assertion failed: %d op%s match %s, which is not %s %d", count,
              PLURAL(count), glob, relation, wanted);
}

static bool inspect(Shell *shell, json_t *arguments, GError **error) {
  g_auto(Reply) reply = {0};
  if (!ask_about_lines(&shell->session, json_get_int(arguments, "step"), locate_query_inspect,
                       "line", json_incref(json_object_get(arguments, "line")), &reply, error))
    return false;
  op_show_tree(reply.value);
  output_result("op", json_incref(reply.value));
  return true;
}

/// Puts into the recipe which ops are meant.
static bool choose_ops(Session *session, int step, const char *subject, json_t *recipe,
                       GError **error) {
  int line = 0;
  if (text_to_int(subject, 0, G_MAXINT, &line)) {
    g_auto(Reply) reply = {0};
    return ask_about_lines(session, step, locate_query_inspect, "line", json_integer(line), &reply,
                           error) &&
           json_object_set(recipe, "index", json_object_get(reply.value, "index")) == 0;
  }
  g_autofree char *glob = op_glob(subject);
  json_object_set_new(recipe, "pattern", json_text(glob));
  if (!engine_reach(session->engine, session->plan, step, error))
    return false;
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  g_autoptr(GPtrArray) results = engine_results(session->engine, session->plan, step);
  EACH (const StepResult, result, results) {
    if (census_count(json_object_get(result->review, "ops"), glob))
      return true;
    g_ptr_array_extend_and_steal(names, json_keys_by_count(json_object_get(result->review, "ops")));
  }
  g_autofree char *hint = text_did_you_mean(subject, names);
  return fail(error, FAILURE_USAGE, "no op matches %s at any step up to %d%s", glob, step, hint);
}

static bool blame(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  int step = json_get_int(arguments, "step");
  g_autoptr(json_t) recipe = plan_recipe(session->plan, 0, step);
  if (!choose_ops(session, step, json_get_string(arguments, "subject"), recipe, error))
    return false;
  g_auto(EngineSearch) quiet = engine_begin_search(session->engine, "following the ops:", 0);
  g_auto(Reply) reply = {0};
  if (!engine_ask(session->engine,
                  &(Question){session->plan, 0, blame_query, recipe, .has_effects = true}, &reply,
                  error))
    return false;
  op_show_blame(reply.value, session->plan);
  output_result("present", json_incref(json_object_get(reply.value, "present")));
  output_result("removed", json_incref(json_object_get(reply.value, "removed")));
  return true;
}

static bool filecheck(Shell *shell, json_t *arguments, GError **error) {
  g_autoptr(json_t) checked =
      session_filecheck(&shell->session, json_get_bool(arguments, "all"), error);
  if (!checked)
    return false;
  g_autofree const char **names = json_to_strings(checked);
  g_autofree char *list = g_strjoinv(", ", (char **)names);
  output_confirm("passed: %s", list);
  output_result("checked", json_incref(checked));
  return true;
}

#define PATTERN_PARAM                                                                              \
  {"pattern", PARAM_OP, "PATTERN", "An op name, a glob such as memref.*, or a dialect"}

const Command query_commands[] = {
    {{"find",
      "List the ops whose name matches, with line and enclosing symbol",
      NULL,
      "find memref.* 2",
      {PATTERN_PARAM, STEP_PARAM}},
     NEEDS_MODULE | CHANGES_NOTHING,
     find},
    {{"blame",
      "Say which steps and patterns made or removed ops, back to their source",
      "It runs the steps again in a throwaway process, so it never changes the IR.",
      "blame memref.copy",
      {{"subject", PARAM_OP, "OP-NAME|LINE", "An op name or glob, or the line of one op"},
       STEP_PARAM}},
     NEEDS_MODULE | NEEDS_OWN_MLIR | CHANGES_NOTHING,
     blame},
    {{"assert",
      "Fail unless so many ops of the result match",
      NULL,
      "assert memref.copy == 0",
      {PATTERN_PARAM,
       {"relation", PARAM_CHOICE, NULL, "How the counts must compare",
        .words = STRINGS("==", "<=", ">=", "!=", "<", ">")},
       {"count", PARAM_NUMBER, "COUNT", "The number to compare with"}}},
     NEEDS_MODULE | CHANGES_NOTHING,
     assert_count},
    {{"filecheck",
      "Check the result against the loaded text's CHECK and expected-error lines",
      "It gives lit's verdict on the RUN line, or names what it cannot follow. If the pipeline is "
      "no longer that line's, the present one takes its place.",
      "filecheck",
      {{"all", PARAM_FLAG, NULL,
        "Judge every RUN line on the whole file, and name the parts that fail", "--all"}}},
     NEEDS_MODULE | NEEDS_OWN_MLIR | CHANGES_NOTHING,
     filecheck},
    {{"inspect",
      "Show one op as a tree: operands, results, attributes, regions and location",
      NULL,
      "inspect 3",
      {{"line", PARAM_NUMBER, "LINE",
        "The line that the op starts on, as `print` and `find` count"},
       STEP_PARAM}},
     NEEDS_MODULE | NEEDS_OWN_MLIR | CHANGES_NOTHING,
     inspect},
    {0},
};
