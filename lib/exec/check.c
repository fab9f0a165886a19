#include "lib/exec/check.h"

#include "lib/exec/execute.h"
#include "lib/exec/outputs.h"
#include "lib/support/interrupt.h"
#include "lib/support/json.h"

/// A step may make the program this much slower than the reference before it counts as hanging.
static const double SLOWDOWN_LIMIT = 30, SHORTEST_LIMIT = 3;

/// A function with arguments is called this many times, if once takes less than so many seconds.
enum { ROUNDS = 8, QUICK_SECONDS = 2 };

typedef struct {
  Engine *engine;
  const Plan *plan;
  const char *function;
  Call options;         // What each call has besides its function.
  Executable reference; // The first step that could be executed.
  CallResults *first;   // Which of its arguments are memrefs, and so outputs.
  GString *expected;
  GString *again; // A second run of the reference, made only when there is a difference to judge.
  double time_limit;
  int last_good;
} Checker;

/// All that a run gives, as one text. Fresh memory is filled with `fill`.
static GString *observe(Checker *checker, const Executable *executable, int fill, GError **error) {
  Call call = checker->options;
  call.signature = executable->call.signature;
  call.symbol = executable->call.symbol;
  call.fill = (OptionalInt){true, fill};
  Question question = QUESTION(call, executable->lowered, plan_length(executable->lowered), &call);
  question.time_limit = checker->time_limit;
  g_auto(Reply) reply = {0};
  if (!engine_ask(checker->engine, &question, &reply, error))
    return NULL;
  GString *text = g_string_new(NULL);
  text_append(span_of_bytes(reply.text), text);
  const CallResults *values = REPLY(call, &reply);
  checker->first = checker->first ?: record_copy(CallResults_type(), values);
  int inputs = (int)texts_count(call.signature.inputs),
      outputs = (int)texts_count(call.signature.outputs);
  for (int i = 0; i < values->results.count; i++) {
    const char *value = values->results.at[i].text;
    g_string_append_printf(text, "\nresult %d = %.*s", i % outputs, (int)strcspn(value, ":"),
                           value);
  }
  for (int i = 0; i < values->memrefs.count; i++) {
    const char *value = values->memrefs.at[i].text;
    if (value && checker->first->memrefs.at[i % inputs].text)
      g_string_append_printf(text, "\nargument %d = %.*s", i % inputs, (int)strcspn(value, ":"),
                             value);
  }
  return text;
}

/// Timers, thread ids and memory that was never written differ from run to run, whatever the step.
static char *judge(Checker *checker, const GString *got) {
  double tolerance = engine_settings(checker->engine)->tolerance;
  g_autofree char *difference =
      outputs_difference(span_of_string(checker->expected), span_of_string(checker->again),
                         span_of_string(got), tolerance);
  if (!difference || checker->again)
    return g_steal_pointer(&difference);
  g_autoptr(GError) failure = NULL;
  checker->again =
      observe(checker, &checker->reference, 0x55, &failure) ?: g_string_new(checker->expected->str);
  return judge(checker, got);
}

static bool same_shape_of_call(const Signature *a, const Signature *b) {
  return texts_count(a->inputs) == texts_count(b->inputs) &&
         texts_count(a->outputs) == texts_count(b->outputs);
}

static json_t *row_new(int step, const char *state, const char *reason) {
  return json_pack("{si ss so*}", "step", step, "state", state, "reason",
                   reason ? json_text(reason) : NULL);
}

static json_t *unchecked(int step, const GError *failure) {
  const char *remaining =
      failure_kind(failure) == FAILURE_CHECK ? failure_detail(failure)->cause : "";
  g_autofree char *line =
      *remaining ? g_strconcat("it cannot be lowered; these ops remain: ", remaining, NULL)
                 : g_strndup(failure->message, strcspn(failure->message, "\n"));
  return row_new(step, "unchecked", line);
}

/// A negative shift, index or exponent is undefined, and a pass may rightly change what it gives.
static bool allows_negatives(const Census *census) {
  EACH_STRING (glob, STRINGS("*.sh[lr]*", "*shift*", "*index_cast*", "index.cast*", "*gather",
                             "*scatter", "*powi", "tosa.rescale", "tosa.table", "llvm.*"))
    if (counts_matching(census->ops, glob))
      return false;
  return true;
}

/// Goes over to several sets of arguments, the most varied on which the reference still works.
static void add_rounds(Checker *checker, int step) {
  bool negatives = allows_negatives(engine_census(checker->engine, checker->plan, step, NULL));
  checker->options.rounds = ROUNDS;
  for (int is_signed = negatives; is_signed >= 0; is_signed--) {
    g_autoptr(GError) failure = NULL;
    checker->options.has_negatives = is_signed;
    GString *longer = observe(checker, &checker->reference, 0, &failure);
    if (longer) {
      g_string_free(checker->expected, true);
      checker->expected = longer;
      return;
    }
  }
  checker->options.rounds = 1;
}

static json_t *check_step(Checker *checker, int step, GError **error) {
  g_autoptr(Plan) prefix = plan_truncate(checker->plan, step);
  g_auto(Executable) executable = {0};
  g_autoptr(GError) failure = NULL;
  if (!executable_prepare(checker->engine, prefix, checker->function, true, &executable, &failure))
    return unchecked(step, failure);
  if (checker->expected && !same_shape_of_call(checker->reference.signature, executable.signature))
    return row_new(step, "unchecked", "the function has other arguments or results now");
  double started = clock_seconds();
  g_autoptr(GString) got = observe(checker, &executable, 0, &failure);
  if (!got && failure_kind(failure) == FAILURE_USAGE && !checker->expected) {
    fail_with(error, &failure); // A literal is wrong.
    return NULL;
  }
  if (!got)
    return checker->expected && failure_detail(failure)->in_program
               ? row_new(step, "differs", failure->message)
               : unchecked(step, failure);
  if (checker->expected) {
    g_autofree char *difference = judge(checker, got);
    return row_new(step, difference ? "differs" : "same", difference);
  }
  checker->expected = g_steal_pointer(&got);
  checker->reference = executable;
  executable = (Executable){0};
  double seconds = clock_seconds() - started;
  checker->time_limit = MAX(SHORTEST_LIMIT, SLOWDOWN_LIMIT * seconds);
  if (seconds < QUICK_SECONDS &&
      texts_count(checker->reference.signature->inputs) > texts_count(checker->options.literals))
    add_rounds(checker, step);
  return row_new(step, "reference", NULL);
}

static void accuse(const Checker *checker, const json_t *row, GError **error) {
  int step = json_get_int(row, "step");
  fail(error, FAILURE_CHECK, "changes what @%s does:\n%s", checker->function,
       json_get_string(row, "reason"));
  failure_detail(*error)->step = step;
  engine_name_step(checker->plan, error);
  if (checker->last_good < step - 1)
    failure_advise(error, "or else one of the steps from %d on does, which could not be executed",
                   checker->last_good + 1);
}

static void check_steps(Checker *checker, json_t *rows, GError **error) {
  const Plan *plan = checker->plan;
  int compared = 0;
  for (int step = 0; step <= plan_length(plan) && interrupt_check(error); step++) {
    engine_report_progress(checker->engine, "step %d of %d:", step, plan_length(plan));
    const json_t *previous = json_array_get(rows, step - 1);
    json_t *row = NULL;
    if (!step || engine_census(checker->engine, plan, step, NULL)->changed)
      row = check_step(checker, step, error);
    else if (checker->last_good == step - 1)
      row = row_new(step, "unchanged", NULL);
    else
      row = row_new(step, "unchecked", json_get_string(previous, "reason"));
    if (!row)
      return;
    json_array_append_new(rows, row);
    const char *state = json_get_string(row, "state");
    if (strcmp(state, "differs") == 0 && interrupt_check(error))
      accuse(checker, row, error);
    if (*error)
      return;
    checker->last_good = strcmp(state, "unchecked") == 0 ? checker->last_good : step;
    compared += checker->last_good == step;
  }
  if (!*error && compared < MIN(2, plan_length(plan) + 1))
    fail(error, FAILURE_UNSUPPORTED, "nothing could be compared, since %s could be executed",
         compared ? "only one step" : "no step");
}

json_t *check_plan(Engine *engine, const Plan *plan, const CheckOrder *order, GError **error) {
  const char *function = order ? order->function : NULL;
  g_autoptr(Plan) source = plan_truncate(plan, 0);
  g_autoptr(Signature) signature = engine_reach(engine, plan, plan_length(plan), error)
                                       ? executable_signature(engine, source, function, error)
                                       : NULL;
  if (!signature)
    return NULL;
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "checking", 0);
  Checker checker = {engine,
                     plan,
                     signature->function,
                     {.literals = order ? order->literals : NULL},
                     .last_good = -1,
                     .time_limit = quiet.outer_limit};
  json_t *rows = json_array();
  check_steps(&checker, rows, error);
  executable_clear(&checker.reference);
  record_free(checker.first);
  g_autoptr(GString) expected G_GNUC_UNUSED = checker.expected;
  g_autoptr(GString) again G_GNUC_UNUSED = checker.again;
  return rows;
}
