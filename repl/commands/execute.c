// Commands that execute the IR: exec, bench and check.
#include <math.h>

#include "lib/check/check.h"
#include "lib/exec/bench.h"
#include "lib/exec/probed.h"
#include "lib/reduce/guilty.h"
#include "lib/session/files.h"
#include "lib/session/place_diff.h"
#include "repl/commands/commands.h"
#include "repl/commands/suites.h"
#include "repl/view/views.h"

static bool prepare(Shell *shell, const Plan *plan, const json_t *arguments, int usual_level,
                    PreparedCall *program, GError **error) {
  g_autofree const char **literals = json_to_strings(json_object_get(arguments, "arguments"));
  const char *level = json_get_string(arguments, "level");
  g_autoptr(Plan) probed = NULL;
  if (json_object_get(arguments, "line")) {
    g_autoptr(OpInfo) op = op_at_line(&shell->session, (Place){plan, plan_length(plan)},
                                      json_get_string(arguments, "line"), error);
    probed = op ? plan_with_one_probe(shell->session.engine, plan, op->index, error) : NULL;
    if (!probed)
      return false;
  }
  CallOrder order = {.function = json_get_string(arguments, "function"),
                     .literals = literals,
                     .is_as_written = level || usual_level,
                     .probed = probed};
  if (!call_prepare(shell->session.engine, plan, order, program, error))
    return false;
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

/// The names that an option gives, with commas between them; null without the option.
static GStrv array_files(const json_t *arguments, const char *key, GError **error) {
  const char *list = json_get_string(arguments, key);
  g_auto(GStrv) files = list ? g_strsplit(list, ",", -1) : NULL;
  for (char **file = files; file && *file && !*error; file++) {
    g_autofree char *typed = *file;
    *file = file_expand_home(typed);
    if (*typed && !g_str_has_suffix(typed, ".npy"))
      fail(error, FAILURE_USAGE, "--%s takes names that end in .npy, and not '%s'", key, typed);
  }
  if (list && !*error && !list[strspn(list, ",")])
    fail(error, FAILURE_USAGE, "--%s names no file", key);
  return *error ? NULL : g_steal_pointer(&files);
}

static bool check_outputs(Session *session, char **files, bool force, GError **error) {
  g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  EACH_STRING (file, files) {
    if (*file && !g_hash_table_add(named, g_canonicalize_filename(file, NULL)))
      return fail(error, FAILURE_USAGE, "--out names %s twice, and one value would be lost", file);
    if (*file && !session_check_output(session, file, force, error))
      return false;
  }
  return true;
}

static bool write_arrays(Session *session, char **files, ArrayFileList arrays, bool force,
                         GError **error) {
  if (files && (int)g_strv_length(files) > arrays.count)
    return fail(error, FAILURE_USAGE, "--out names %u files, but there %s %d value%s to write",
                g_strv_length(files), arrays.count == 1 ? "is" : "are", arrays.count,
                PLURAL(arrays.count));
  for (int i = 0; files && i < arrays.count; i++) {
    if (*files[i] && !session_write_file(session, files[i], arrays.at[i].bytes, force, error))
      return false;
    if (*files[i])
      output_confirm("wrote %s: %s", files[i], figure_bytes(arrays.at[i].bytes.length).text);
  }
  return true;
}

static bool exec(Shell *shell, json_t *arguments, GError **error) {
  g_auto(PreparedCall) program = {0};
  g_auto(GStrv) files = array_files(arguments, "out", error);
  bool force = json_get_bool(arguments, "force");
  if (*error || !prepare(shell, shell->session.plan, arguments, 0, &program, error) ||
      !check_outputs(&shell->session, files, force, error))
    return false;
  program.call.arrays = (int)texts_count((const char *const *)files);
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
  if (!ok)
    return false;
  const CallResults *results = REPLY(call, &reply);
  output_result("results", literals_json(results->results));
  output_result("memrefs", literals_json(results->memrefs));
  if (results->turns > 1)
    output_message("note", "that op ran %d times; this is from the last", results->turns);
  return write_arrays(&shell->session, files, results->arrays, force, error);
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

/// The usual values are those of NumPy's allclose.
static bool read_tolerance(const json_t *arguments, const char *key, double usual, double *value,
                           GError **error) {
  const char *text = json_get_string(arguments, key);
  char *end = NULL;
  *value = text ? g_ascii_strtod(text, &end) : usual;
  return !text || (*text && !*end && isfinite(*value) && *value >= 0) ||
         fail(error, FAILURE_USAGE, "--%s takes a number that is not negative, and not '%s'", key,
              text);
}

static bool take_order(Session *session, const json_t *arguments, GError **error) {
  g_autofree const char **literals = json_to_strings(json_object_get(arguments, "arguments"));
  g_auto(GStrv) files = array_files(arguments, "expect", error);
  Standard standard = {(const char *const *)files,
                       json_object_get(arguments, "atol") || json_object_get(arguments, "rtol")};
  if (*error || !read_tolerance(arguments, "atol", 1e-8, &standard.absolute, error) ||
      !read_tolerance(arguments, "rtol", 1e-5, &standard.relative, error))
    return false;
  if (files && json_object_get(arguments, "against"))
    return fail(error, FAILURE_USAGE, "--expect and --against both say what is right; give one");
  record_free(session->last_check);
  session->last_check = record_copy(
      CheckOrder_type(), &(CheckOrder){json_get_string(arguments, "function"), literals, standard});
  return true;
}

static void show_culprit(Session *session, const Culprit *culprit) {
  PrintStyle style = session_style(session, true, output_is_terminal());
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  bool has_lines = engine_ask(
      session->engine, &QUESTION(op_lines, session->plan, culprit->step, &style), &reply, &failure);
  culprit_show(culprit, has_lines ? REPLY(op_lines, &reply)->ops : (OpReferenceList){0});
}

static bool check(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  if (json_object_get(arguments, "tests"))
    return check_tests(session, arguments, error);
  if (!take_order(session, arguments, error))
    return false;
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
  if (report->culprit)
    show_culprit(session, report->culprit);
  const Seen *wrong = report->culprit ? report->culprit->wrong.seen : NULL;
  if (report->accused && !against) {
    output_flush();
    g_autoptr(GError) failure = NULL;
    g_autoptr(GuiltyRewrite) rewrite =
        guilty_of_difference(session, failure_detail(*error)->step, report->accused,
                             wrong ? wrong->location : NULL, &failure);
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
        .syntax.params = {FUNCTION_PARAM,
                          LEVEL_PARAM,
                          {.key = "line",
                           .kind = PARAM_LINE,
                           .label = "LINE",
                           .help = "Give the value of the op on this line, in place of the results",
                           .flag = "--at"},
                          {.key = "out",
                           .kind = PARAM_FILE,
                           .label = "A.npy,B.npy",
                           .help = "Write the values as NumPy arrays, in place of printing them",
                           .flag = "--out"},
                          FORCE_PARAM,
                          LITERALS_PARAM},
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
            "difference comes with an `exec` line that shows it, and the first value that goes "
            "wrong.",
        .syntax.example = "check",
        .syntax.params = {FUNCTION_PARAM,
                          {.key = "against",
                           .kind = PARAM_PLACE,
                           .label = "PLACE",
                           .help = "Compare only the result, with this step or mark",
                           .flag = "--against"},
                          {.key = "expect",
                           .kind = PARAM_FILE,
                           .label = "A.npy,B.npy",
                           .help = "The right results, by which the source is judged too",
                           .flag = "--expect"},
                          {.key = "atol",
                           .kind = PARAM_WORD,
                           .label = "X",
                           .help = "The absolute tolerance, as in NumPy's allclose",
                           .flag = "--atol"},
                          {.key = "rtol",
                           .kind = PARAM_WORD,
                           .label = "Y",
                           .help = "The relative tolerance",
                           .flag = "--rtol"},
                          TESTS_PARAM,
                          LITERALS_PARAM},
        .traits = NEEDS_MODULE | RUNS_PROGRAMS,
        .run = check,
        .abilities = CAN_EXECUTE,
    },
    {0},
};
