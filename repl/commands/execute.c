// Commands that execute the IR: exec, bench and check.
#include <math.h>

#include "lib/exec/bench.h"
#include "lib/exec/check.h"
#include "lib/reduce/guilty.h"
#include "lib/session/compare.h"
#include "repl/commands/commands.h"
#include "repl/view/check_view.h"
#include "repl/view/guilty_view.h"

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

static void show_timing(const char *name, int width, const json_t *own, const json_t *first) {
  double median = json_get_number(own, "median"), ratio = json_get_number(first, "median") / median;
  output_printf(STYLE_STRONG, "%-*s %11s", width, name, figure_seconds(median).text);
  output_printf(STYLE_PLAIN, " +- %4.1f%%  (min %s, max %s; %d samples of %d call%s)",
                50 * (json_get_number(own, "high") - json_get_number(own, "low")) / median,
                figure_seconds(json_get_number(own, "min")).text,
                figure_seconds(json_get_number(own, "max")).text, json_get_int(own, "samples"),
                json_get_int(own, "calls"), PLURAL(json_get_int(own, "calls")));
  if (json_object_get(own, "gflops"))
    output_printf(STYLE_VALUE, "  %.1f GFLOP/s", json_get_number(own, "gflops"));
  bool overlap = bench_within_noise(own, first);
  if (own != first)
    output_printf(overlap ? STYLE_FAINT : STYLE_GOOD, "  %.2fx %s%s",
                  ratio >= 1 ? ratio : 1 / ratio, ratio >= 1 ? "faster" : "slower",
                  overlap ? ", within the noise" : "");
  output_printf(STYLE_PLAIN, "\n");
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
  json_t *timings =
      bench_run(shell->session.engine, (const PreparedCall *)programs->data, programs->len, error);
  size_t index = 0;
  json_t *timing = NULL;
  json_array_foreach (timings, index, timing) {
    json_object_set_new(timing, "name", json_text(names[index]));
    const char *chosen = g_array_index(programs, PreparedCall, index).chosen;
    json_object_set_new(timing, "arguments", json_text(chosen ? chosen + 1 : ""));
    if (operations[index] > 0)
      json_object_set_new(timing, "gflops",
                          json_real(operations[index] / json_get_number(timing, "median") / 1e9));
    show_timing(names[index], width, timing, json_array_get(timings, 0));
  }
  output_result("timings", timings);
  return timings;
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
  g_autoptr(Subject) accused = NULL;
  g_autoptr(json_t) report =
      against ? check_pair(session->engine, other, session->plan, session->last_check, error)
              : check_plan(session->engine, session->plan, session->last_check, &accused, error);
  check_show(report, session->plan, label);
  if (accused) {
    output_flush();
    g_autoptr(GError) failure = NULL;
    json_t *rewrite =
        guilty_of_difference(session, failure_detail(*error)->step, accused, &failure);
    guilty_show(rewrite, failure);
  }
  EACH_STRING (key, STRINGS("steps", "functions"))
    output_result(key, json_incref(json_object_get(report, key)));
  int unchecked = 0;
  const json_t *rows = json_object_get(report, "steps");
  for (size_t i = 0; i < json_array_size(rows); i++)
    unchecked += g_strcmp0(json_get_string(json_array_get(rows, i), "state"), "unchecked") == 0;
  if (unchecked && !*error)
    session_warn(session, "%d step%s unchecked", unchecked, unchecked == 1 ? " is" : "s are");
  if (*error && failure_kind(*error) == FAILURE_CHECK && failure_detail(*error)->step)
    failure_advise(error, "`diff %d` shows what it did; `reduce` shrinks the case",
                   failure_detail(*error)->step);
  return !*error;
}

const Command execute_commands[] = {
    {{"exec",
      "Compile the result with the JIT and run it",
      "A copy is lowered first if need be. It prints what the program prints, then each result, "
      "then each memref argument. Arguments that are left out are chosen to fit, from `set seed`.",
      "exec @matmul dense<1.0>",
      {FUNCTION_PARAM, LEVEL_PARAM, LITERALS_PARAM}},
     NEEDS_MODULE | RUNS_PROGRAMS,
     exec,
     CAN_EXECUTE},
    {{"bench",
      "Time the compiled program, or several marks side by side",
      "Compiling is not timed. After a warm-up the marks take turns; the figure is the median of "
      "one call, with half the interquartile range. It uses -O3 unless told. It gives GFLOP/s "
      "where the source's linalg ops tell the count.",
      "bench @matmul",
      {{"marks", PARAM_PLACE, "MARK", "A mark or a step; the present result by default",
        .optional = true, .repeated = true},
       FUNCTION_PARAM,
       LEVEL_PARAM,
       LITERALS_PARAM}},
     NEEDS_MODULE | RUNS_PROGRAMS,
     bench,
     CAN_EXECUTE},
    {{"check",
      "Execute the source and each step, and fail at the first that behaves differently",
      "With no function named, it checks every public one. For the arguments that are left out it "
      "tries thousands of inputs, and sets aside those on which the source is undefined. A "
      "difference comes with an `exec` line that shows it.",
      "check",
      {FUNCTION_PARAM,
       {"against", PARAM_PLACE, "PLACE", "Compare only the result, with this step or mark",
        "--against"},
       LITERALS_PARAM}},
     NEEDS_MODULE | RUNS_PROGRAMS,
     check,
     CAN_EXECUTE},
    {0},
};
