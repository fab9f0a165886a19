// Commands that run and show the pipeline: run, list, show and dump.
#include <unistd.h>

#include "lib/session/files.h"
#include "lib/session/place.h"
#include "lib/session/steps.h"
#include "repl/commands/commands.h"
#include "repl/view/timing.h"

static json_t *timing_row(const Plan *plan, int number, double seconds, bool reused,
                          json_t *passes) {
  return json_pack("{si ss sf sb sO*}", "step", number, "text", plan_step(plan, number)->text,
                   "seconds", seconds, "reused", reused, "passes",
                   json_object_size(passes) ? passes : NULL);
}

/// `timing` gets a row for each step that has succeeded, and for one that failed.
static bool run_cached(Session *session, Place place, const PrintStyle *style, Reply *reply,
                       json_t *timing, GError **error) {
  const Plan *plan = place.plan;
  int last = place.step;
  int reused = MIN(engine_known(session->engine, plan), last);
  g_autoptr(GPtrArray) results = engine_results(session->engine, plan, last);
  for (int number = 1; number <= reused; number++) {
    const GString *said = ((const StepResult *)results->pdata[number])->transcript;
    if (said)
      output_job_log((Span){said->str, said->len}, plan->source, NULL);
  }
  bool ok = style ? engine_ask(session->engine,
                               &QUESTION(print, plan, last, &(PrintRequest){*style}), reply, error)
                  : engine_reach(session->engine, plan, last, error);
  int done = ok ? last : MIN(engine_known(session->engine, plan), last);
  for (int number = 1;
       (session->settings.timing || output_format() != OUTPUT_TEXT) && number <= done; number++) {
    const StepResult *result = results->pdata[number];
    json_array_append_new(timing, timing_row(plan, number, result->run->seconds, number <= reused,
                                             result->run->passes));
  }
  const StepResult *failed = done >= 0 && done < last ? results->pdata[done + 1] : NULL;
  if (failed && failed->failed && failure_is_from_pass(*error)) {
    json_t *row = timing_row(plan, done + 1, failed->seconds_to_fail, false, NULL);
    json_object_set_new(row, "failure", json_string(failure_kind_name(failed->failure)));
    json_array_append_new(timing, row);
  }
  if (ok)
    output_result("ops", json_integer(((const StepResult *)results->pdata[last])->census->total));
  return ok;
}

/// Where nothing will ask about the steps between, a back end may have a quicker way. If that
/// fails, running step by step tells where and why.
static bool run_whole(Session *session, int last, const PrintStyle *style, Reply *reply) {
  const Plan *plan = session->plan;
  if (!plan_backend(plan)->run_whole || !style || session->settings.timing ||
      output_format() != OUTPUT_TEXT || engine_known(session->engine, plan) != 0 || last == 0)
    return false;
  g_autoptr(Slice) slice = slice_new(plan, 0, last);
  g_autoptr(GError) failure = NULL;
  if (!slice->definitions.count && last == plan_length(plan) &&
      engine_ask(session->engine, &QUESTION(run_whole, plan, 0, &(WholeRun){slice, *style}), reply,
                 &failure))
    return true;
  reply_clear(reply);
  return false;
}

static bool run_watched(Session *session, int last, const PrintStyle *style, Reply *reply,
                        json_t *timing, GError **error) {
  const char *folder = json_get_string(session->ir_printing, "dir");
  if (folder && !session_check_dump_folder(session, folder, error))
    return false;
  if (folder && (g_mkdir_with_parents(folder, 0777) != 0 || access(folder, W_OK) != 0))
    return fail_errno(error, "write the dumps into %s", folder);
  g_autoptr(json_t) all = json_array();
  for (size_t i = 0; i < json_array_size(session->debug_frames); i++)
    json_array_extend(all, json_array_get(session->debug_frames, i));
  g_autofree const char **topics = json_to_strings(all);
  g_autoptr(Slice) slice = slice_new(session->plan, 0, last);
  IrPrinting printing = session_ir_printing(session);
  TraceRequest request = {slice, topics, session->ir_printing ? &printing : NULL, style};
  Question question = QUESTION(trace, session->plan, 0, &request);
  if (!engine_ask(session->engine, &question, reply, error))
    return false;
  if (REPLY(trace, reply)->is_untimed && session->settings.timing)
    output_message("note", "passes are not timed beside a tool while they are traced or dumped");
  for (int number = 1; number <= last && !REPLY(trace, reply)->is_untimed; number++) {
    g_autofree char *key = g_strdup_printf("%d", number);
    json_array_append_new(timing, timing_row(session->plan, number,
                                             json_get_number(REPLY(trace, reply)->seconds, key),
                                             false, NULL));
  }
  return true;
}

static bool run(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  if (json_get_bool(arguments, "fresh"))
    engine_forget(session->engine, session->plan->source);
  PrintStyle shown = session_style(session, true, output_is_terminal());
  const PrintStyle *style = json_get_bool(arguments, "quiet") ? NULL : &shown;
  g_autoptr(json_t) timing = json_array();
  g_auto(Reply) reply = {0};
  bool watched = session->ir_printing || json_array_size(session->debug_frames);
  if (watched && shell->place.rewrite)
    return fail(error, FAILURE_USAGE,
                "a traced run cannot stop inside a step; use `print`, or turn the tracing off");
  bool ending = shell->at_last_command && !watched && !shell->place.rewrite;
  if (ending && run_whole(session, json_get_int(arguments, "step"), style, &reply)) {
    output_ir(span_of_bytes(reply.text));
    return true;
  }
  engine_set_ending(session->engine, ending);
  bool ok = watched ? run_watched(session, shell->place.step, style, &reply, timing, error)
                    : run_cached(session, shell->place, style, &reply, timing, error);
  engine_set_ending(session->engine, false);
  output_result("timing", json_incref(timing));
  if (session->settings.timing && ((ok && !watched) || json_array_size(timing)))
    timing_report(timing);
  if (!ok)
    return false;
  place_warn_if_invalid(session, shell->place);
  output_ir(span_of_bytes(reply.text));
  return true;
}

static void print_row(const json_t *row, int width) {
  const char *state = json_get_string(row, "state"), *failure = json_get_string(row, "failure");
  bool idle = g_strcmp0(state, "unchanged") == 0;
  output_printf(idle ? STYLE_FAINT : STYLE_PLAIN, "%3d  %-*s", json_get_int(row, "step"),
                state ? width : 0, json_get_string(row, "text"));
  if (json_object_get(row, "ops"))
    output_printf(STYLE_FAINT, " %10s %7d ops",
                  figure_seconds(json_get_number(row, "seconds")).text, json_get_int(row, "ops"));
  if (state)
    output_printf(idle                           ? STYLE_FAINT
                  : strcmp(state, "failed") == 0 ? STYLE_ERROR
                                                 : STYLE_GOOD,
                  "  %s", state);
  if (json_get_string(row, "only"))
    output_printf(STYLE_FAINT, " (%s only)", json_get_string(row, "only"));
  output_printf(STYLE_PLAIN, failure && strcmp(failure, "pass") != 0 ? " (%s)\n" : "\n", failure);
}

static bool list(Shell *shell, json_t *arguments G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
  json_t *rows = place_list(&shell->session), *row = NULL;
  size_t index = 0;
  int width = 0;
  json_array_foreach (rows, index, row)
    width = MAX(width, MIN((int)strlen(json_get_string(row, "text")), 60));
  json_array_foreach (rows, index, row)
    print_row(row, width);
  if (!json_array_size(rows))
    output_confirm("the pipeline is empty; add appends passes");
  output_result("steps", rows);
  return true;
}

static bool show(Shell *shell, json_t *arguments G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
  g_autofree char *text = plan_pipeline_text(shell->session.plan);
  output_printf(STYLE_PLAIN, "%s\n", text);
  output_result("pipeline", json_text(text));
  return true;
}

static bool dump(Shell *shell, json_t *arguments G_GNUC_UNUSED, GError **error) {
  const Plan *plan = shell->session.plan;
  g_autoptr(GBytes) text = session_dump_steps(&shell->session, plan->anchor, plan->steps, error);
  output_bytes(span_of_bytes(text));
  return text;
}

const Command run_commands[] = {
    {{"show", "Print the pipeline on one line",
      "The line is valid for mlir-opt --pass-pipeline and for `add`, and has only the options that "
      "were given.",
      "show"},
     CHANGES_NOTHING,
     show,
     CAN_RUN_PASSES},
    {{"list", "List the steps, with time, op count and effect once known", NULL, "list"},
     CHANGES_NOTHING,
     list},
    {{"dump", "Print the pass manager as MLIR's dump() does, with every option", NULL, "dump"},
     CHANGES_NOTHING,
     dump,
     CAN_RUN_PASSES},
    {{"run",
      "Run the pipeline and print the IR",
      "The source is never consumed, and steps that have run are reused. With a debug topic or IR "
      "printing on, every pass really runs.",
      "run 2",
      {STEP_PARAM,
       {"fresh", PARAM_FLAG, NULL, "Reuse nothing", "--fresh"},
       {"quiet", PARAM_FLAG, NULL, "Print no IR", "--quiet"}}},
     NEEDS_MODULE | CHANGES_NOTHING,
     run,
     CAN_RUN_PASSES},
    {0},
};
