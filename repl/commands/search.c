// Commands that search: suggest, lower, bisect and reduce.
#include "lib/lower/lower.h"
#include "lib/lower/suggest.h"
#include "lib/reduce/guilty.h"
#include "lib/reduce/judge.h"
#include "lib/reduce/reduce.h"
#include "lib/session/place_diff.h"
#include "lib/support/interrupt.h"
#include "lib/support/regex.h"
#include "repl/commands/commands.h"
#include "repl/view/terminal.h"
#include "repl/view/views.h"

enum { PASS_COLUMN = 44, LEAST_EFFECT = 46, SPARE_ROWS = 4 };

typedef struct {
  const Census *census;
  json_t *found;
  json_t *unfinished;
  bool all;
  TerminalSize room; // Unlimited, but on a terminal without --all.
  int lines, named;
} Suggestions;

/// It loses whole changes of a count from its end, which are the least telling.
static void cut_effect(GString *effect, int width) {
  if ((int)effect->len <= width)
    return;
  while (strrchr(effect->str, ' ') &&
         ((int)effect->len + 4 > width || regex_matches(" ([-+]\\d+|[.]+)$", effect->str)))
    g_string_truncate(effect, strrchr(effect->str, ' ') - effect->str);
  g_string_append(effect, " ...");
}

/// One line for a pass and for those alike, of which it names as many as fit in the column.
static void show_line(Suggestions *suggestions, const Suggestion *suggestion) {
  g_autoptr(GString) passes = g_string_new(suggestion->trial->text);
  int width = suggestions->room.columns, column = CLAMP(width - LEAST_EFFECT - 2, 2, PASS_COLUMN);
  int unnamed = suggestions->all ? 0 : (int)suggestion->alike->len;
  EACH (const Trial, other, suggestion->alike)
    if (unnamed && passes->len + strlen(other->text) + strlen(" or  (+99)") <= (size_t)column) {
      g_string_append_printf(passes, " or %s", other->text);
      suggestions->named++;
      unnamed--;
    }
  if (unnamed)
    g_string_append_printf(passes, " (+%d)", unnamed);
  g_autofree char *described = suggest_describe(suggestions->census, suggestion->trial);
  g_autoptr(GString) effect = g_string_new(described);
  // A name is never cut, since it is to be typed. A long one has its effect on the next line.
  int rest = width - MAX(column, (int)passes->len) - 2;
  bool has_two_lines = rest < MIN((int)effect->len, LEAST_EFFECT);
  cut_effect(effect, has_two_lines ? width - column - 2 : rest);
  output_printf(STYLE_STRONG, has_two_lines ? "%s\n" : "%s", passes->str);
  output_printf(STYLE_PLAIN, "%*s  %s\n", MAX(column - (has_two_lines ? 0 : (int)passes->len), 0),
                "", effect->str);
  suggestions->lines += has_two_lines;
  output_flush();
  suggestions->lines++;
  suggestions->named++;
}

static void show_suggestion(const Suggestion *suggestion, void *data) {
  Suggestions *suggestions = data;
  const Trial *trial = suggestion->trial;
  if (trial->failure) {
    json_array_append_new(
        suggestions->unfinished,
        json_pack("{ss so}", "text", trial->text, "error", failure_to_json(trial->failure)));
    if (failure_kind(trial->failure) == FAILURE_TIMEOUT)
      output_printf(STYLE_WARNING, "%-44s  timed out, so its effect is not known\n", trial->text);
    else
      output_confirm("%-44s  %.*s", trial->text, (int)strcspn(trial->failure->message, "\n"),
                     trial->failure->message);
    return;
  }
  if (suggestions->all || (!suggestion->is_minor && !suggestion->repeats &&
                           suggestions->lines < suggestions->room.rows - SPARE_ROWS))
    show_line(suggestions, suggestion);
  json_array_append_new(suggestions->found,
                        json_pack("{ss si so}", "text", trial->text, "ops", trial->census->total,
                                  "difference",
                                  counts_difference(suggestions->census->ops, trial->census->ops)));
}

static bool suggest(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  const char *subject = json_get_string(arguments, "subject");
  g_autofree char *glob = subject ? op_glob(subject) : NULL;
  const Census *census =
      engine_census(session->engine, session->plan, plan_length(session->plan), error);
  if (!census)
    return false;
  if (glob && !counts_matching(census->ops, glob))
    return fail(error, FAILURE_USAGE, "no op matches %s here; `stats` lists those that there are",
                glob);
  bool all = json_get_bool(arguments, "all");
  TerminalSize room =
      output_is_terminal() && !all ? terminal_size() : (TerminalSize){G_MAXINT, G_MAXINT};
  Suggestions suggestions = {census, json_array(), json_array(), all, room};
  output_result("suggestions", suggestions.found);
  output_result("unfinished", suggestions.unfinished);
  if (!suggest_search(session->engine, session->plan, glob, show_suggestion, &suggestions, error))
    return false;
  int more = (int)json_array_size(suggestions.found) - suggestions.named;
  if (more)
    output_report(STYLE_FAINT, "`suggest %s%s--all` lists %d more\n", subject ?: "",
                  subject ? " " : "", more);
  if (!json_array_size(suggestions.found))
    output_message("note", glob ? "no pass removes %s" : "no pass changes this IR", glob);
  return true;
}

static bool lower(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  const char *target = json_get_string(arguments, "dialect") ?: "llvm";
  g_autoptr(GPtrArray) dialects = catalog_dialects();
  if (!g_ptr_array_find_with_equal_func(dialects, target, g_str_equal, NULL)) {
    g_autofree char *hint = text_did_you_mean(target, dialects);
    return fail(error, FAILURE_USAGE, "there is no dialect '%s'%s", target, hint);
  }
  int before = plan_length(session->plan);
  g_autoptr(Plan) plan =
      lower_search(session->engine, session->plan, (LowerOptions){target, true, false}, error);
  if (!plan)
    return false;
  json_t *added = json_array();
  for (int number = before + 1; number <= plan_length(plan); number++) {
    json_array_append_new(
        added, json_pack("{si ss}", "step", number, "text", plan_step(plan, number)->text));
    output_report(STYLE_PLAIN, "%3d  %s\n", number, plan_step(plan, number)->text);
  }
  output_result("added", added);
  if (plan_length(plan) == before)
    output_message("note", "nothing above %s is left, so no step is needed", target);
  return plan_length(plan) == before || commit_plan(shell, g_steal_pointer(&plan), error);
}

/// Sets `passed` to whether the command accepts the IR at a step.
static bool test_step(Session *session, int step, const char *command, bool *passed,
                      GError **error) {
  g_auto(ProgramResult) result = {0};
  if (!probe_run(session, (Place){session->plan, step}, command, 0, &result, error))
    return false;
  *passed = result.status == 0;
  if (!*passed)
    output_job_log(span_lines(span_of_bytes(result.err), 1, 20), NULL, NULL);
  return true;
}

/// The command without its `!`; null if there is none.
static const char *given_command(const json_t *arguments) {
  const char *command = json_get_string(arguments, "command") ?: "";
  command += *command == '!';
  return span_trim(span_of(command)).length ? command : NULL;
}

static bool bisect_inside(Session *session, int step, const char *command, GError **error) {
  output_flush();
  g_autoptr(GError) failure = NULL;
  g_autoptr(GuiltyRewrite) rewrite = guilty_of_command(session, step, command, &failure);
  guilty_show(rewrite, failure);
  return interrupt_check(error);
}

/// The steps are taken in order. Halving would be quicker, but would miss a fault that a later step
/// hides.
static bool bisect(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  const char *command = given_command(arguments);
  if (!command)
    return fail(error, FAILURE_USAGE, "usage: bisect ! COMMAND");
  json_t *untested = json_array();
  output_result("untested", untested);
  int last_passed = -1;
  for (int step = 0; step <= plan_length(session->plan); step++) {
    if (!place_has_module((Place){session->plan, step})) {
      json_array_append_new(untested, json_integer(step));
      continue;
    }
    g_autofree char *progress =
        g_strdup_printf("testing step %d of %d", step, plan_length(session->plan));
    output_progress(progress, NULL);
    const Census *known = place_known_census(session, (Place){session->plan, step});
    bool same = step && (known ? !known->changed && !session->settings.debug_info
                               : place_is_idle(session, (Place){session->plan, step}));
    bool passed = true;
    if (!same && !test_step(session, step, command, &passed, error))
      return false;
    if (passed) {
      last_passed = step;
      continue;
    }
    g_autofree char *label = place_label((Place){session->plan, step});
    output_printf(STYLE_PLAIN,
                  step ? "%s, is the first whose IR makes the command fail\n"
                       : "step 0, the %s, already makes the command fail\n",
                  label);
    if (last_passed < step - 1)
      output_printf(STYLE_PLAIN,
                    "the fault may be as early as step %d: from there to step %d the whole module "
                    "is not known\n",
                    last_passed + 1, step - 1);
    output_result("step", json_integer(step));
    if (step && plan_can(session->plan, CAN_HOLD_MODULE))
      return bisect_inside(session, step, command, error);
    return true;
  }
  if (last_passed < 0)
    return fail(error, FAILURE_UNSUPPORTED, "the whole module is not known at any step");
  output_printf(STYLE_PLAIN, "the command succeeds at every step%s\n",
                json_array_size(untested) ? " where the whole module is known" : "");
  output_result("step", json_null());
  return true;
}

static bool reduce(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  const char *command = given_command(arguments);
  const char *rest = json_get_string(arguments, "command");
  if (rest && !command_check_trusted("reduce ! COMMAND", error))
    return false;
  if (rest && !command)
    return fail(error, FAILURE_USAGE, "usage: reduce ! COMMAND");
  g_auto(Reduction) reduction = {0};
  // A failed `apply` added nothing, so its steps are only in the plan that failed.
  const Plan *plan =
      session->failed_from == session->plan && !command ? session->failed_plan : session->plan;
  if (!reduce_search(session, plan, command, &reduction, error))
    return false;
  session_commit(session, reduction.plan);
  session_note_failure(session, reduction.plan, reduction.failure);
  g_autofree char *pipeline = plan_pipeline_text(reduction.plan);
  output_report(STYLE_PLAIN, "%s %d line%s and %s, in %d tries\n",
                interrupt_requested()      ? "interrupted; the best so far is"
                : reduction.is_out_of_time ? "out of time; the best so far is"
                                           : "reduced to",
                reduction.lines, PLURAL(reduction.lines), pipeline, reduction.tries);
  output_report(STYLE_PLAIN, "it still fails: %s\n", reduction.failure->message);
  if (reduction.is_out_of_time)
    output_report(STYLE_PLAIN, "it had %.0f s; another `reduce` goes on from here\n",
                  reduction.budget);
  output_confirm(
      "`print 0` shows it, `export reproducer FILE` saves it, and `undo` brings back the original");
  output_result("finished", json_boolean(!reduction.is_out_of_time && !interrupt_requested()));
  output_result("lines", json_integer(reduction.lines));
  output_result("pipeline", json_text(pipeline));
  output_result("failure", failure_to_json(reduction.failure));
  return true;
}

const Command search_commands[] = {
    {
        .syntax.name = "suggest",
        .syntax.summary = "Try every pass, and list those that change the IR",
        .syntax.details = "Each line has the text to `add`, then what it does to the op counts; "
                          "the most useful come "
                          "first. Passes that give the same op counts share a line, and those that "
                          "only fold on the "
                          "side are left out. On large IR they appear as they are found. Each pass "
                          "may run for `set "
                          "timeout` "
                          "seconds. Without that setting, the limit grows with the IR.",
        .syntax.example = "suggest linalg",
        .syntax.params = {{.key = "subject",
                           .kind = PARAM_OP,
                           .label = "DIALECT|OP",
                           .help = "List only the passes that remove such ops",
                           .optional = true},
                          {.key = "all",
                           .kind = PARAM_FLAG,
                           .help = "List every pass, each in full on its own line",
                           .flag = "--all"}},
        .traits = NEEDS_MODULE | CHANGES_NOTHING,
        .run = suggest,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "lower",
        .syntax.summary =
            "Find and append the steps that lower the IR to llvm, or to another dialect",
        .syntax.details = "Each step is confirmed by running it, and steps that are not needed are "
                          "dropped. If there "
                          "is no way, nothing changes, and the ops that remain are named. For "
                          "nvvm, rocdl and spirv, "
                          "parallel loops become GPU kernels.",
        .syntax.example = "lower",
        .syntax.params = {{.key = "dialect",
                           .kind = PARAM_DIALECT,
                           .label = "DIALECT",
                           .help = "The target; llvm is the default",
                           .optional = true}},
        .traits = NEEDS_MODULE,
        .run = lower,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "bisect",
        .syntax.summary = "Find the first step whose IR, on standard input, makes a command fail",
        .syntax.details = "It goes on to the rewrite of that step, and there status 125 means that "
                          "the command cannot "
                          "tell. "
                          "In a log the command gets the whole module, and a step where that is "
                          "not known is left out.",
        .syntax.example = "bisect ! grep -q affine.for",
        .syntax.params = {{.key = "command",
                           .kind = PARAM_SHELL,
                           .label = "! COMMAND",
                           .help = "A command for /bin/sh"}},
        .traits = NEEDS_MODULE | RUNS_PROGRAMS,
        .run = bisect,
    },
    {
        .syntax.name = "reduce",
        .syntax.summary = "Shrink the module and pipeline while they fail in the same way",
        .syntax.details =
            "It keeps a crash, an error, a hang or a failed `check`; or, with a command, that the "
            "command "
            "fails on the result. Ctrl-C or the end of its time keeps the best so far, and `undo` "
            "brings "
            "back the original.",
        .syntax.example = "reduce",
        .syntax.params = {{.key = "command",
                           .kind = PARAM_SHELL,
                           .label = "! COMMAND",
                           .help = "A command for /bin/sh, which gets the result on standard input",
                           .optional = true}},
        .traits = NEEDS_MODULE,
        .run = reduce,
        .abilities = CAN_RUN_PASSES,
    },
    {0},
};
