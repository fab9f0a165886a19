#include "lib/reduce/judge.h"

#include "lib/check/check.h"
#include "lib/exec/execute.h"
#include "lib/lower/trial.h"
#include "lib/pipeline/host.h"
#include "lib/protocol/kinds.h"
#include "lib/protocol/shared.h"
#include "lib/support/interrupt.h"

/// With no `set timeout`, a step that takes this many times a search's usual limit counts as
/// hanging. So does a command that takes this many times as long as at first, plus a second.
enum { HANG_FACTOR = 5 };

/// Two crashes are the same if so many of their innermost functions are.
enum { COMPARED_FRAMES = 3 };

/// Messages name operands, sizes and values by number, and those change as the IR shrinks.
static bool same_but_for_numbers(const char *a, const char *b) {
  for (;; a++, b++) {
    a += strspn(a, G_CSET_DIGITS);
    b += strspn(b, G_CSET_DIGITS);
    if (*a != *b || !*a)
      return *a == *b;
  }
}

static bool is_alike(const GError *wanted, const GError *got) {
  if (!got || failure_kind(wanted) != failure_kind(got))
    return false;
  const FailureDetail *a = failure_detail(wanted), *b = failure_detail(got);
  // A miscompile's cause is the function that shows it, and that may become a callee or a caller.
  return b->step > 0 && a->signal == b->signal &&
         (failure_kind(got) == FAILURE_CHECK || same_but_for_numbers(a->cause, b->cause));
}

static bool has_same_stack(const FailureDetail *a, const FailureDetail *b) {
  if (!a->overflowed || !b->overflowed)
    return span_equal(span_trim(span_lines(span_of(a->stack), 1, COMPARED_FRAMES)),
                      span_trim(span_lines(span_of(b->stack), 1, COMPARED_FRAMES)));
  // A recursion may be cut off at any of its functions.
  return memmem(b->stack, strlen(b->stack), a->stack, strcspn(a->stack, "\n"));
}

char *judge_describe(const GError *failure) {
  const FailureDetail *detail = failure_detail(failure);
  Span frames =
      detail->overflowed ? span_of("") : span_lines(span_of(detail->stack), 1, COMPARED_FRAMES);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%d %s %.*s", failure_kind(failure), frames.length ? "" : detail->pass,
                  SPAN_ARGS(frames));
  // The types and values that a message names follow its first words.
  for (const char *at = detail->cause; *at && !strchr("(:<", *at); at++)
    if (!g_ascii_isdigit(*at))
      g_string_append_c(text, *at);
  return g_string_free(text, false);
}

void judge_clear(Judge *judge) {
  g_clear_pointer(&judge->signature, g_free);
}

/// The name and the arguments of the function that is checked; null if there is none.
static char *checked_signature(const Judge *judge, const Plan *plan) {
  g_autoptr(GError) failure = NULL;
  g_autoptr(Plan) source = plan_truncate(plan, 0);
  g_autoptr(Functions) functions = functions_of(judge->session->engine, source, &failure);
  const FunctionInfo *function =
      functions ? functions_choose(functions, judge->order.function, &failure) : NULL;
  if (!function)
    return NULL;
  GString *text = g_string_new(function->name);
  EACH_STRING (type, function->inputs)
    g_string_append_printf(text, " %s", type);
  return g_string_free(text, false);
}

static Symptom symptom_of(const CheckReport *report) {
  const Subject *subject =
      report && report->steps.count ? report->steps.at[report->steps.count - 1].differing : NULL;
  if (!subject)
    return NO_SYMPTOM;
  switch ((DifferenceKind)subject->finding->difference->kind) {
  case DIFFERENT_SIZE:
    return WRONG_SIZE;
  case DIFFERENT_NUMBER:
  case DIFFERENT_PRINT:
    return WRONG_VALUE;
  case NOW_STOPS:
  case NOW_KILLS_JOB:
    return DOES_NOT_FINISH;
  default:
    return BECOMES_UNDEFINED;
  }
}

/// `symptom` is set only if the steps are checked, and so is `kept`, if it is given.
static GError *failure_of_steps(const Judge *judge, const Plan *plan, Symptom *symptom,
                                CheckReport **kept) {
  Engine *engine = judge->session->engine;
  GError *failure = NULL;
  g_auto(QuietScope) limit = engine_begin_quiet(engine, "", judge->time_limit);
  if (!engine_reach(engine, plan, plan_length(plan), &failure) || judge->goal != KEEP_MISCOMPILE)
    return failure;
  SharedScope samples = shared_begin_scope();
  g_autoptr(CheckReport) report = check_plan(engine, plan, &judge->order, &failure);
  *symptom = symptom_of(report);
  if (kept)
    *kept = g_steal_pointer(&report);
  else
    shared_end_scope(&samples);
  return failure;
}

/// The command's status on the IR at a step, or -1 on failure.
static int status_at(const Judge *judge, const Plan *plan, int step, GError **error) {
  g_auto(QuietScope) limit = engine_begin_quiet(judge->session->engine, "", judge->time_limit);
  g_auto(ProgramResult) result = {0};
  return probe_run(judge->session, (Place){plan, step}, judge->command, judge->command_limit,
                   &result, error)
             ? result.status
             : -1;
}

static bool has_status(const Judge *judge, const Plan *plan, int step, int status) {
  g_autoptr(GError) failure = NULL;
  return status_at(judge, plan, step, &failure) == status;
}

static GError *begin_with_command(Judge *judge, const Plan *plan, GError **error) {
  judge->goal = KEEP_FAILED_COMMAND;
  double started = clock_seconds();
  judge->command_status = status_at(judge, plan, plan_length(plan), error);
  if (judge->command_status == 0)
    fail(error, FAILURE_USAGE, "there is nothing to reduce: the command succeeds on the result");
  if (judge->command_status <= 0)
    return NULL;
  judge->command_limit = HANG_FACTOR * (clock_seconds() - started + 1);
  judge->accepts_source = plan_length(plan) && has_status(judge, plan, 0, 0);
  g_autofree char *end = program_describe_status(judge->command_status);
  GError *failure = NULL;
  fail(&failure, FAILURE_CHECK, "the command %s", end);
  return failure;
}

/// Tries use few inputs, unless the difference shows only among many.
static void prepare_checks(Judge *judge, const Plan *plan, const GError *wanted) {
  judge->signature = texts_count(judge->order.literals) ? checked_signature(judge, plan) : NULL;
  judge->order.is_hasty = true;
  g_autoptr(GError) again = judge_plan(judge, plan, wanted);
  judge->order.is_hasty = again != NULL;
}

/// Goes on from the op whose value is wrong, if it is wrong by itself too. Made-up inputs come
/// first, since their sizes can shrink.
static void start_at_culprit(Judge *judge, const Culprit *culprit, Plan **plan, GError **failure) {
  static const struct {
    int depth;
    bool is_real;
  } ways[] = {{0}, {1}, {0, true}, {3}, {3, true}};
  Judge trial = *judge;
  trial.order = (CheckOrder){.is_hasty = true};
  g_autoptr(Plan) guilty = plan_truncate(*plan, culprit->step);
  g_autoptr(Plan) steps = plan_splice(guilty, 1, culprit->from, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(ways) && !interrupt_requested(); i++) {
    g_autoptr(GError) refusal = NULL;
    g_autoptr(GBytes) text = !ways[i].is_real || plan_can(guilty, CAN_USE_DIALECTS)
                                 ? culprit_extract(judge->session->engine, guilty, culprit,
                                                   ways[i].depth, ways[i].is_real, &refusal)
                                 : NULL;
    g_autoptr(Source) source = text
                                   ? source_derive(guilty->source, "<reduced>", span_of_bytes(text),
                                                   guilty->steps, culprit->from)
                                   : NULL;
    g_autoptr(Plan) small = source ? plan_new(source, guilty->anchor, steps->steps) : NULL;
    GError *again = small ? judge_plan(&trial, small, *failure) : NULL;
    if (!again)
      continue;
    judge->order = trial.order;
    judge->is_cut_out = true;
    plan_replace(plan, g_steal_pointer(&small));
    g_error_free(*failure);
    *failure = again;
    return;
  }
}

GError *judge_begin(Judge *judge, Plan **start, GError **error) {
  enum { MANY_OPS = 60 };
  const Plan *plan = *start;
  Session *session = judge->session;
  const Census *census = engine_census(session->engine, plan, 0, error);
  if (!census)
    return NULL;
  bool is_large = census->total > MANY_OPS;
  judge->time_limit = session->settings.timeout > 0
                          ? session->settings.timeout
                          : HANG_FACTOR * trial_time_limit(session->engine, plan, census);
  if (judge->command)
    return begin_with_command(judge, plan, error);
  g_autoptr(GError) failure = failure_of_steps(judge, plan, &judge->symptom, NULL);
  if (!failure && plan_can(plan, CAN_EXECUTE) && !host_config()->sandboxed) {
    judge->goal = KEEP_MISCOMPILE;
    judge->order = session->last_check ? *session->last_check : (CheckOrder){0};
    g_autoptr(CheckReport) report = NULL;
    failure = failure_of_steps(judge, plan, &judge->symptom, &report);
    bool is_blamed = failure && failure_detail(failure)->step;
    // Arguments that are given hold the function's types as they are.
    if (is_blamed && (is_large || texts_count(judge->order.literals)) && report &&
        report->culprit && report->culprit->wrong.seen)
      start_at_culprit(judge, report->culprit, start, &failure);
    if (is_blamed && !judge->is_cut_out)
      prepare_checks(judge, plan, failure);
  }
  if (!interrupt_check(error))
    return NULL;
  if (failure && failure_detail(failure)->step)
    return g_steal_pointer(&failure);
  if (failure)
    fail(error, FAILURE_USAGE,
         "there is nothing to reduce: every step succeeds, and `check` says: %s", failure->message);
  else
    fail(error, FAILURE_USAGE, "there is nothing to reduce: every step succeeds%s",
         judge->goal == KEEP_MISCOMPILE ? ", and `check` finds no difference" : "");
  return NULL;
}

GError *judge_plan(const Judge *judge, const Plan *plan, const GError *wanted) {
  if (judge->goal == KEEP_FAILED_COMMAND) {
    bool same = has_status(judge, plan, plan_length(plan), judge->command_status) &&
                (!judge->accepts_source || has_status(judge, plan, 0, 0));
    return same ? g_error_copy(wanted) : NULL;
  }
  g_autofree char *signature = judge->signature ? checked_signature(judge, plan) : NULL;
  if (g_strcmp0(signature, judge->signature) != 0)
    return NULL;
  Symptom symptom = NO_SYMPTOM;
  g_autoptr(GError) got = failure_of_steps(judge, plan, &symptom, NULL);
  if (!is_alike(wanted, got) || symptom != judge->symptom)
    return NULL;
  const FailureDetail *a = failure_detail(wanted), *b = failure_detail(got);
  return strcmp(a->pass, b->pass) == 0 && has_same_stack(a, b) ? g_steal_pointer(&got) : NULL;
}

bool judge_is_promising(const Judge *judge, const GError *wanted, const GError *got) {
  return judge->goal == KEEP_FAILED_STEP ? is_alike(wanted, got) : !got;
}
