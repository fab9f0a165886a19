// Commands that execute the IR: exec, bench and check.
#include "lib/exec/bench.h"
#include "lib/exec/check.h"
#include "lib/session/compare.h"
#include "repl/commands/commands.h"

static bool prepare(Shell *shell, const Plan *plan, const json_t *arguments, int usual_level,
                    Executable *executable, GError **error) {
  const char *level = json_get_string(arguments, "level");
  if (!executable_prepare(shell->session.engine, plan, json_get_string(arguments, "function"),
                          false, executable, error))
    return false;
  executable->call.level = level ? *level - '0' : usual_level;
  return true;
}

static json_t *literals_json(LiteralList literals) {
  json_t *texts = json_array();
  EACH_ITEM (literal, literals)
    json_array_append_new(texts, literal->text ? json_text(literal->text) : json_null());
  return texts;
}

static bool exec(Shell *shell, json_t *arguments, GError **error) {
  g_auto(Executable) executable = {0};
  if (!prepare(shell, shell->session.plan, arguments, 0, &executable, error))
    return false;
  g_autofree const char **literals = json_to_strings(json_object_get(arguments, "arguments"));
  Call *call = &executable.call;
  call->literals = literals;
  call->is_exact = call->prints_values = true;
  call->in_runner_order = !output_is_terminal();
  g_auto(Reply) reply = {0};
  bool ok = engine_ask(shell->session.engine,
                       &QUESTION(call, executable.lowered, plan_length(executable.lowered), call),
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
  bool overlap = json_get_number(own, "low") <= json_get_number(first, "high") &&
                 json_get_number(first, "low") <= json_get_number(own, "high");
  if (own != first)
    output_printf(overlap ? STYLE_FAINT : STYLE_GOOD, "  %.2fx %s%s",
                  ratio >= 1 ? ratio : 1 / ratio, ratio >= 1 ? "faster" : "slower",
                  overlap ? ", within the noise" : "");
  output_printf(STYLE_PLAIN, "\n");
}

static bool bench(Shell *shell, json_t *arguments, GError **error) {
  enum { MARK_LIMIT = 16 };
  g_autofree const char **marks = json_to_strings(json_object_get(arguments, "marks"));
  const char *const *names = *marks ? marks : STRINGS("present");
  g_autoptr(GArray) executables = g_array_new(false, true, sizeof(Executable));
  g_array_set_clear_func(executables, (GDestroyNotify)executable_clear);
  int width = 0;
  EACH_STRING (name, names) {
    Place place = {shell->session.plan, plan_length(shell->session.plan)};
    if (executables->len == MARK_LIMIT)
      return fail(error, FAILURE_USAGE, "bench takes at most %d marks", MARK_LIMIT);
    if (*marks && !place_parse(&shell->session, name, &place, error))
      return false;
    if (!backend_require(plan_backend(place.plan), CAN_USE_DIALECTS, "bench", error))
      return false;
    plan_replace(&shell->subject, plan_truncate(place.plan, place.step));
    g_array_set_size(executables, executables->len + 1);
    if (!prepare(shell, shell->subject, arguments, 3,
                 &g_array_index(executables, Executable, executables->len - 1), error))
      return false;
    width = MAX(width, (int)strlen(name));
  }
  json_t *timings = bench_run(shell->session.engine, (const Executable *)executables->data,
                              executables->len, error);
  size_t index = 0;
  json_t *timing = NULL;
  json_array_foreach (timings, index, timing) {
    json_object_set_new(timing, "name", json_text(names[index]));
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
  json_t *rows = check_plan(session->engine, session->plan, session->last_check, error),
         *row = NULL;
  size_t index = 0;
  int unchecked = 0, width = 44;
  EACH (const Step, step, session->plan->steps)
    width = CLAMP((int)strlen(step->text), width, 64);
  json_array_foreach (rows, index, row) {
    const char *state = json_get_string(row, "state");
    bool skipped = strcmp(state, "unchecked") == 0;
    output_printf(STYLE_PLAIN, "%3zu  %-*s ", index, width,
                  index ? plan_step(session->plan, (int)index)->text : "source");
    output_printf(skipped                         ? STYLE_WARNING
                  : strcmp(state, "differs") == 0 ? STYLE_ERROR
                                                  : STYLE_GOOD,
                  "%s", state);
    output_printf(STYLE_PLAIN, skipped ? ": %s\n" : "\n", json_get_string(row, "reason"));
    unchecked += skipped;
  }
  output_result("steps", rows);
  if (unchecked && !*error)
    session_warn(session, "%d step%s could not be executed, and %s unchecked", unchecked,
                 PLURAL(unchecked), unchecked == 1 ? "is" : "are");
  if (*error && failure_kind(*error) == FAILURE_CHECK)
    failure_advise(error, "`diff %d` shows what it did; `reduce` shrinks the case",
                   failure_detail(*error)->step);
  return !*error;
}

#define FUNCTION_PARAM                                                                             \
  {"function", PARAM_SYMBOL, "@FUNCTION",                                                          \
   "The function; @main, @entry or the only one by default", .optional = true}
#define LITERALS_PARAM                                                                             \
  {"arguments",      PARAM_LITERAL,   "ARG", "An MLIR literal, such as 3 or dense<1.0>",           \
   .optional = true, .repeated = true}
#define LEVEL_PARAM                                                                                \
  {"level", PARAM_CHOICE, "0..3", "LLVM's optimisation level", "-O", STRINGS("0", "1", "2", "3")}

const Command execute_commands[] = {
    {{"exec",
      "Compile the result with the JIT and run it",
      "A copy is lowered first if need be. It prints what the program prints, then each result, "
      "then each memref argument. Arguments that are left out are random, from `set seed`.",
      "exec @matmul dense<1.0>",
      {FUNCTION_PARAM, LEVEL_PARAM, LITERALS_PARAM}},
     NEEDS_MODULE | RUNS_PROGRAMS,
     exec,
     CAN_USE_DIALECTS},
    {{"bench",
      "Time the compiled program, or several marks side by side",
      "Compiling is not timed. After a warm-up the marks take turns; the figure is the median of "
      "one call, with half the interquartile range. It uses -O3 unless told.",
      "bench @matmul",
      {{"marks", PARAM_PLACE, "MARK", "A mark or a step; the present result by default",
        .optional = true, .repeated = true},
       FUNCTION_PARAM,
       LEVEL_PARAM}},
     NEEDS_MODULE | RUNS_PROGRAMS,
     bench,
     CAN_USE_DIALECTS},
    {{"check",
      "Execute the source and each step, and fail at the first that behaves differently",
      "All get the same arguments: those given, and for the rest several random sets. Addresses, "
      "and whatever differs between two runs of the source, "
      "are ignored; floats compare within `set tolerance`. A step that cannot be executed is "
      "listed as unchecked.",
      "check",
      {FUNCTION_PARAM, LITERALS_PARAM}},
     NEEDS_MODULE | RUNS_PROGRAMS,
     check,
     CAN_USE_DIALECTS},
    {0},
};
