// Commands that ask about ops: find, blame, assert and inspect.
#include "lib/pipeline/catalog.h"
#include "lib/session/handles.h"
#include "lib/session/place.h"
#include "lib/session/provider.h"
#include "lib/session/source_lines.h"
#include "lib/session/steps.h"
#include "lib/support/regex.h"
#include "repl/commands/commands.h"
#include "repl/view/views.h"

char *op_glob(const char *pattern) {
  return strpbrk(pattern, ".*?[") ? g_strdup(pattern) : g_strconcat(pattern, ".*", NULL);
}

/// How many ops match at a step; -1 if the step fails.
static int count_matches(Session *session, int step, const char *glob, GError **error) {
  const Census *census = engine_census(session->engine, session->plan, step, error);
  return census ? counts_matching(census->ops, glob) : -1;
}

static PrintStyle shown_style(const Session *session) {
  return session_style(session, true, output_is_terminal());
}

static void show_matches(MatchList found) {
  json_t *matches = json_array();
  EACH_ITEM (match, found) {
    output_printf(STYLE_FAINT, "%6d  ", match->line);
    output_printf(STYLE_SYMBOL, "%s%s  ", *match->symbol ? "@" : "-", match->symbol);
    // Custom syntax leaves the dialect out of some names, such as func.return.
    if (!strstr(match->text, match->op))
      output_printf(STYLE_FAINT, "%s: ", match->op);
    output_printf(STYLE_PLAIN, "%s\n", match->text);
    if (output_format() == OUTPUT_JSON)
      json_array_append_new(matches, record_to_json(Match_type(), match));
  }
  output_result("count", json_integer(found.count));
  output_result("matches", matches);
}

static bool find(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  g_autofree char *glob = op_glob(json_get_string(arguments, "pattern"));
  int step = json_get_int(arguments, "step");
  g_auto(Reply) reply = {0};
  if (!place_find(session, shell->place, &(FindRequest){shown_style(session), glob}, &reply, error))
    return false;
  MatchList found = reply.record ? REPLY(find, &reply)->matches : (MatchList){0};
  show_matches(found);
  if (!found.count)
    output_message("note", "no op matches %s at step %d", glob, step);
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

OpInfo *op_at_line(Session *session, Place place, const char *line, GError **error) {
  g_auto(Reply) reply = {0};
  InspectRequest request = {shown_style(session)};
  if (place_parse_line(session, place, &request.style, line, &request.line, error) &&
      place_locate(&place, LOCATE_IR, error))
    engine_ask(session->engine, &QUESTION(inspect, place.plan, place.step, &request), &reply,
               error);
  return g_steal_pointer(&reply.record);
}

static bool inspect_handle(Shell *shell, const char *name, GError **error) {
  PrintStyle style = shown_style(&shell->session);
  g_autoptr(Matches) held = place_handle_ops(&shell->session, shell->place, &style, name, error);
  if (held)
    show_matches(held->matches);
  if (held && !held->matches.count)
    output_message("note", "%s holds no op there", name);
  return held;
}

static bool inspect(Shell *shell, json_t *arguments, GError **error) {
  if (*json_get_string(arguments, "line") == '%')
    return inspect_handle(shell, json_get_string(arguments, "line"), error);
  g_autoptr(OpInfo) op =
      op_at_line(&shell->session, shell->place, json_get_string(arguments, "line"), error);
  if (!op)
    return false;
  op_show_tree(op);
  output_result("op", op_tree_json(op));
  return true;
}

static bool check_some_step_has(Session *session, Place place, const char *subject,
                                const char *glob, GError **error) {
  if (!engine_reach(session->engine, place.plan, place.step, error))
    return false;
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  g_autoptr(GPtrArray) results = engine_results(session->engine, place.plan, place.step);
  EACH (const StepResult, result, results) {
    if (counts_matching(result->census->ops, glob))
      return true;
    g_ptr_array_extend_and_steal(names, json_keys_by_count(result->census->ops));
  }
  g_autofree char *hint = text_did_you_mean(subject, names);
  return fail(error, FAILURE_USAGE, "no op matches %s at any step up to %d%s", glob, place.step,
              hint);
}

/// For steps that cannot be run again with tags.
static bool show_history(Session *session, int last, const char *glob, GError **error) {
  g_autoptr(GArray) rows = place_list(session);
  json_t *history = json_array();
  output_result("history", history);
  for (int step = 0; step <= last; step++) {
    CountChange change = {0};
    if ((!step || row_of(rows, step)->state != STEP_UNCHANGED) &&
        !place_count_change(session, (Place){session->plan, step}, glob, &change, error))
      return false;
    if (!change.count)
      continue;
    const char *text = step ? row_of(rows, step)->text : "source";
    g_autofree char *count = g_strdup_printf(change.is_total ? "has %d" : "%+d", change.count);
    output_printf(STYLE_PLAIN, "%5d  ", step);
    output_printf(change.count < 0 ? STYLE_REMOVED : STYLE_ADDED, "%8s", count);
    output_printf(STYLE_PLAIN, "  %s\n", text);
    json_array_append_new(history, json_pack("{si so si}", "step", step, "text", json_text(text),
                                             change.is_total ? "total" : "change", change.count));
  }
  if (!json_array_size(history))
    output_message("note", "no step up to %d shows an op that matches %s", last, glob);
  return true;
}

static bool blame(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  int step = json_get_int(arguments, "step");
  const char *subject = json_get_string(arguments, "subject");
  g_autofree char *glob = regex_matches("(^|:)\\d+$", subject) ? NULL : op_glob(subject);
  if (glob && !source_takes_pipeline(session->plan->source))
    return show_history(session, step, glob, error);
  if (!backend_require(plan_backend(session->plan), CAN_RUN_PASSES, "blame LINE", error))
    return false;
  g_autoptr(OpInfo) op = glob ? NULL : op_at_line(session, shell->place, subject, error);
  if (glob ? !check_some_step_has(session, shell->place, subject, glob, error) : !op)
    return false;
  g_autoptr(Slice) slice = slice_new(shell->place.plan, 0, step);
  BlameRequest request = {
      {slice, (int64_t)engine_version(session->engine, shell->place.plan, step)},
      glob,
      op ? op->index : 0};
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "following the ops:", 0);
  g_auto(Reply) reply = {0};
  if (!engine_ask(session->engine, &QUESTION(blame, session->plan, 0, &request), &reply, error))
    return false;
  op_show_blame(REPLY(blame, &reply), session->plan);
  g_autoptr(json_t) result = record_to_json(Blame_type(), REPLY(blame, &reply));
  EACH_STRING (key, STRINGS("present", "removed"))
    output_result(key, json_incref(json_object_get(result, key)));
  return true;
}

static bool why(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  int step = json_get_int(arguments, "step");
  const Plan *plan = shell->place.plan;
  g_autoptr(GError) failure = NULL;
  bool step_fails = !engine_reach(session->engine, plan, step, &failure);
  if (step_fails && (failure->code != FAILURE_PASS || failure_detail(failure)->step != step))
    return fail_with(error, &failure);
  if (step_fails)
    output_message("note", "step %d fails, so the line is one of step %d", step, step - 1);
  Place place = step_fails ? (Place){plan, step - 1} : shell->place;
  g_autoptr(OpInfo) op = op_at_line(session, place, json_get_string(arguments, "line"), error);
  if (!op)
    return false;
  g_autoptr(Slice) slice = slice_new(plan, 0, step);
  WhyRequest request = {slice, op->index, step_fails};
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "following the op:", 0);
  g_auto(Reply) reply = {0};
  if (!engine_ask(session->engine, &QUESTION(why, session->plan, 0, &request), &reply, error))
    return false;
  op_show_why(REPLY(why, &reply), session->plan, step);
  output_result("op", json_string(op->name));
  output_result("step_fails", json_boolean(step_fails));
  g_autoptr(json_t) result = record_to_json(Why_type(), REPLY(why, &reply));
  EACH_STRING (key, STRINGS("origin", "legality", "patterns", "conflicts"))
    output_result(key, json_incref(json_object_get(result, key) ?: json_null()));
  return true;
}

#define PATTERN_PARAM                                                                              \
  {.key = "pattern",                                                                               \
   .kind = PARAM_OP,                                                                               \
   .label = "PATTERN",                                                                             \
   .help = "An op name, a glob such as memref.*, or a dialect"}
#define LINE_PARAM                                                                                 \
  {.key = "line",                                                                                  \
   .kind = PARAM_LINE,                                                                             \
   .label = "LINE",                                                                                \
   .help =                                                                                         \
       "The line that the op starts on, as `print` and `find` count; or FILE:LINE of the source"}

const Command query_commands[] = {
    {
        .syntax.name = "find",
        .syntax.summary = "List the ops whose name matches, with line and enclosing symbol",
        .syntax.example = "find memref.* 2",
        .syntax.params = {PATTERN_PARAM, STEP_PARAM},
        .traits = NEEDS_MODULE | CHANGES_NOTHING,
        .run = find,
    },
    {
        .syntax.name = "blame",
        .syntax.summary = "Say which steps and patterns made or removed ops, back to their source",
        .syntax.details =
            "It runs the steps again in a throwaway process, so it never changes the IR. In a log "
            "or a recording, it lists the steps that changed the number of such ops.",
        .syntax.example = "blame memref.copy",
        .syntax.params = {{.key = "subject",
                           .kind = PARAM_OP,
                           .label = "OP-NAME|LINE",
                           .help = "An op name or glob, or the line of one op"},
                          STEP_PARAM},
        .traits = NEEDS_MODULE | CHANGES_NOTHING,
        .run = blame,
    },
    {
        .syntax.name = "why",
        .syntax.summary = "Say why one op is as it is after a step",
        .syntax.details =
            "It gives the rewrite that made the op, the patterns that the step tried on it with "
            "their "
            "reasons, and its legality in a conversion. For a copy or allocation of bufferization "
            "it "
            "gives "
            "the read and the write that conflict. If the step fails, the line is one of the step "
            "before.",
        .syntax.example = "why 3 2",
        .syntax.params = {LINE_PARAM, STEP_PARAM},
        .traits = NEEDS_MODULE | CHANGES_NOTHING,
        .run = why,
        .abilities = CAN_RUN_PASSES | CAN_WATCH_PASSES,
    },
    {
        .syntax.name = "assert",
        .syntax.summary = "Fail unless so many ops of the result match",
        .syntax.example = "assert memref.copy == 0",
        .syntax.params = {PATTERN_PARAM,
                          {.key = "relation",
                           .kind = PARAM_CHOICE,
                           .help = "How the counts must compare",
                           .words = STRINGS("==", "<=", ">=", "!=", "<", ">")},
                          {.key = "count",
                           .kind = PARAM_NUMBER,
                           .label = "COUNT",
                           .help = "The number to compare with"}},
        .traits = NEEDS_MODULE | CHANGES_NOTHING,
        .run = assert_count,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "inspect",
        .syntax.summary =
            "Show one op as a tree: operands, results, attributes, regions and location",
        .syntax.details = "With a %HANDLE of a transform script in the place of LINE, it lists the "
                          "ops that the handle holds at N.K.",
        .syntax.example = "inspect 3",
        .syntax.params = {LINE_PARAM, STEP_PARAM},
        .traits = NEEDS_MODULE | CHANGES_NOTHING,
        .run = inspect,
        .abilities = CAN_HOLD_MODULE,
    },
    {0},
};
