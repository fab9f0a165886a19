// Commands that run and show the pipeline: run, list, show and dump.
#include <unistd.h>

#include "lib/session/files.h"
#include "lib/session/place.h"
#include "lib/session/steps.h"
#include "repl/commands/commands.h"
#include "repl/view/views.h"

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
  if (!plan_can(plan, CAN_RUN_WHOLE) || !style || session->settings.timing ||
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
    {
        .syntax.name = "show",
        .syntax.summary = "Print the pipeline on one line",
        .syntax.details = "The line is valid for mlir-opt --pass-pipeline and for `add`, and has "
                          "only the options that "
                          "were given.",
        .syntax.example = "show",
        .traits = CHANGES_NOTHING,
        .run = show,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "dump",
        .syntax.summary = "Print the pass manager as MLIR's dump() does, with every option",
        .syntax.example = "dump",
        .traits = CHANGES_NOTHING,
        .run = dump,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "run",
        .syntax.summary = "Run the pipeline and print the IR",
        .syntax.details = "The source is never consumed, and steps that have run are reused. With "
                          "a debug topic or IR "
                          "printing on, every pass really runs.",
        .syntax.example = "run 2",
        .syntax.params =
            {STEP_PARAM,
             {.key = "fresh", .kind = PARAM_FLAG, .help = "Reuse nothing", .flag = "--fresh"},
             {.key = "quiet", .kind = PARAM_FLAG, .help = "Print no IR", .flag = "--quiet"}},
        .traits = NEEDS_MODULE | CHANGES_NOTHING,
        .run = run,
        .abilities = CAN_RUN_PASSES,
    },
    {0},
};
