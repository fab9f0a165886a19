// Commands that execute the IR: exec, bench and check.
#include <math.h>

#include "lib/check/check.h"
#include "lib/exec/bench.h"
#include "lib/reduce/guilty.h"
#include "lib/session/place_diff.h"
#include "repl/commands/commands.h"
#include "repl/view/views.h"

static bool prepare(Shell *shell, const Plan *plan, const json_t *arguments, int usual_level,
                    PreparedCall *program, GError **error) {
  g_autofree const char **literals = json_to_strings(json_object_get(arguments, "arguments"));
  if (!call_prepare(shell->session.engine, plan, json_get_string(arguments, "function"), literals,
                    program, error))
    return false;
  const char *level = json_get_string(arguments, "level");
  program->call.level = level ? *level - '0' : usual_level;
  if (program->doubt)
    output_message("warning", "the program is undefined on these arguments: %s", program->doubt);
  return true;
}

static void say_arguments(const PreparedCall *program, const char *who) {
  g_autofree char *line =
      g_strconcat("@", program->call.callee.function.name, program->chosen, NULL);
  g_autofree char *brief = text_abridge(line);
  output_message("note", "%s %s", who, brief);
}

static json_t *literals_json(LiteralList literals) {
  json_t *texts = json_array();
  EACH_ITEM (literal, literals)
    json_array_append_new(texts, literal->text ? json_text(literal->text) : json_null());
  return texts;
}

static bool exec(Shell *shell, json_t *arguments, GError **error) {
  g_auto(PreparedCall) program = {0};
  if (!prepare(shell, shell->session.plan, arguments, 0, &program, error))
    return false;
  if (json_array_size(json_object_get(arguments, "arguments")) <
      texts_count(program.call.callee.function.inputs)) {
    say_arguments(&program, "the arguments are as in: exec");
    output_result("arguments", json_text(program.chosen + 1));
  }
  program.call.is_for_terminal = output_is_terminal();
  g_auto(Reply) reply = {0};
  bool ok = engine_ask(shell->session.engine, &EXECUTION(call, &program.executable, &program.call),
                       &reply, error);
  output_bytes(span_of_bytes(reply.text));
  if (ok) {
    output_result("results", literals_json(REPLY(call, &reply)->results));
    output_result("memrefs", literals_json(REPLY(call, &reply)->memrefs));
  }
  return ok;
}

/// As the source has them, since later steps turn linalg ops into loops. 0 if they are not known.
static double count_operations(Engine *engine, const Plan *plan, const PreparedCall *program) {
  g_autoptr(Plan) source = plan_truncate(plan, 0);
  g_autoptr(GError) failure = NULL;
  g_autoptr(Functions) functions = functions_of(engine, source, &failure);
  const FunctionInfo *function =
      functions ? functions_find(functions, program->call.callee.function.name) : NULL;
  return function ? function->operations : 0;
}

static bool bench(Shell *shell, json_t *arguments, GError **error) {
  enum { MARK_LIMIT = 16 };
  g_autofree const char **marks = json_to_strings(json_object_get(arguments, "marks"));
  const char *const *names = *marks ? marks : STRINGS("present");
  g_autoptr(GArray) programs = g_array_new(false, true, sizeof(PreparedCall));
  g_array_set_clear_func(programs, (GDestroyNotify)prepared_call_clear);
  int width = 0;
  double operations[MARK_LIMIT] = {0};
  EACH_STRING (name, names) {
    Place place = {shell->session.plan, plan_length(shell->session.plan)};
    if (programs->len == MARK_LIMIT)
      return fail(error, FAILURE_USAGE, "bench takes at most %d marks", MARK_LIMIT);
    if (*marks && !place_parse(&shell->session, name, &place, error))
      return false;
    if (!backend_require(plan_backend(place.plan), CAN_EXECUTE, "bench", error))
      return false;
    plan_replace(&shell->subject, plan_truncate(place.plan, place.step));
    g_array_set_size(programs, programs->len + 1);
    PreparedCall *program = &g_array_index(programs, PreparedCall, programs->len - 1);
    if (!prepare(shell, shell->subject, arguments, 3, program, error))
      return false;
    if (programs->len == 1 || g_strcmp0(program->chosen, program[-1].chosen) != 0) {
      g_autofree char *who = g_strconcat(name, " is timed on", NULL);
      if (program->chosen)
        say_arguments(program, who);
    }
    operations[programs->len - 1] = count_operations(shell->session.engine, place.plan, program);
    width = MAX(width, (int)strlen(name));
  }
  Timing timings[MARK_LIMIT];
  if (!bench_run(shell->session.engine, (const PreparedCall *)programs->data, programs->len,
                 timings, error))
    return false;
  json_t *rows = json_array();
  for (guint i = 0; i < programs->len; i++) {
    bench_show(&timings[i], &timings[0], names[i], width, operations[i]);
    json_t *row = bench_timing_json(&timings[i]);
    const char *chosen = g_array_index(programs, PreparedCall, i).chosen;
    json_object_set_new(row, "name", json_text(names[i]));
    json_object_set_new(row, "arguments", json_text(chosen ? chosen + 1 : ""));
    if (operations[i] > 0)
      json_object_set_new(row, "gflops", json_real(operations[i] / timings[i].median / 1e9));
    json_array_append_new(rows, row);
  }
  output_result("timings", rows);
  return true;
}

static bool check(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  g_autofree const char **literals = json_to_strings(json_object_get(arguments, "arguments"));
  record_free(session->last_check);
  session->last_check = record_copy(
      CheckOrder_type(), &(CheckOrder){json_get_string(arguments, "function"), literals});
  const char *against = json_get_string(arguments, "against");
  Place place = {0};
  if (against && !(place_parse(session, against, &place, error) &&
                   backend_require(plan_backend(place.plan), CAN_EXECUTE, "check", error)))
    return false;
  g_autoptr(Plan) other = against ? plan_truncate(place.plan, place.step) : NULL;
  g_autofree char *label = against ? place_label(place) : NULL;
  g_autoptr(CheckReport) report =
      against ? check_pair(session->engine, other, session->plan, session->last_check, error)
              : check_plan(session->engine, session->plan, session->last_check, error);
  if (!report)
    return false;
  check_show(report, session->plan, label);
  if (report->accused && !against) {
    output_flush();
    g_autoptr(GError) failure = NULL;
    g_autoptr(GuiltyRewrite) rewrite =
        guilty_of_difference(session, failure_detail(*error)->step, report->accused, &failure);
    guilty_show(rewrite, failure);
  }
  int unchecked = 0;
  EACH_ITEM (row, report->steps)
    unchecked += row->verdict == VERDICT_UNCHECKED;
  if (unchecked && !*error)
    session_warn(session, "%d step%s unchecked", unchecked, unchecked == 1 ? " is" : "s are");
  if (*error && failure_kind(*error) == FAILURE_CHECK && failure_detail(*error)->step)
    failure_advise(error, "`diff %d` shows what it did; `reduce` shrinks the case",
                   failure_detail(*error)->step);
  return !*error;
}

const Command execute_commands[] = {
    {
        .syntax.name = "exec",
        .syntax.summary = "Compile the result with the JIT and run it",
        .syntax.details = "A copy is lowered first if need be. It prints what the program prints, "
                          "then each result, "
                          "then each memref argument. Arguments that are left out are chosen to "
                          "fit, from `set seed`.",
        .syntax.example = "exec @matmul dense<1.0>",
        .syntax.params = {FUNCTION_PARAM, LEVEL_PARAM, LITERALS_PARAM},
        .traits = NEEDS_MODULE | RUNS_PROGRAMS,
        .run = exec,
        .abilities = CAN_EXECUTE,
    },
    {
        .syntax.name = "bench",
        .syntax.summary = "Time the compiled program, or several marks side by side",
        .syntax.details = "Compiling is not timed. After a warm-up the marks take turns; the "
                          "figure is the median of "
                          "one call, with half the interquartile range. It uses -O3 unless told. "
                          "It gives GFLOP/s "
                          "where the source's linalg ops tell the count.",
        .syntax.example = "bench @matmul",
        .syntax.params = {{.key = "marks",
                           .kind = PARAM_PLACE,
                           .label = "MARK",
                           .help = "A mark or a step; the present result by default",
                           .optional = true,
                           .repeated = true},
                          FUNCTION_PARAM,
                          LEVEL_PARAM,
                          LITERALS_PARAM},
        .traits = NEEDS_MODULE | RUNS_PROGRAMS,
        .run = bench,
        .abilities = CAN_EXECUTE,
    },
    {
        .syntax.name = "check",
        .syntax.summary =
            "Execute the source and each step, and fail at the first that behaves differently",
        .syntax.details =
            "With no function named, it checks every public one. For the arguments that are left "
            "out it "
            "tries thousands of inputs, and sets aside those on which the source is undefined. A "
            "difference comes with an `exec` line that shows it.",
        .syntax.example = "check",
        .syntax.params = {FUNCTION_PARAM,
                          {.key = "against",
                           .kind = PARAM_PLACE,
                           .label = "PLACE",
                           .help = "Compare only the result, with this step or mark",
                           .flag = "--against"},
                          LITERALS_PARAM},
        .traits = NEEDS_MODULE | RUNS_PROGRAMS,
        .run = check,
        .abilities = CAN_EXECUTE,
    },
    {0},
};
