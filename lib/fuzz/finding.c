#include "lib/fuzz/finding.h"

#include "lib/check/check.h"
#include "lib/export/export.h"
#include "lib/irtext/numbers.h"
#include "lib/protocol/kinds.h"
#include "lib/reduce/guilty.h"
#include "lib/reduce/judge.h"
#include "lib/reduce/reduce.h"
#include "lib/support/json.h"

enum { REDUCING_SECONDS = 3, EFFORT = 200, HANG_FACTOR = 3 };
static CheckOrder hasty = {.is_hasty = true};

/// While it lasts, a variant stands in for the user's plan, and each job has a time limit.
typedef struct {
  Session *session;
  Plan *plan;
  CheckOrder *order;
} Loan;

static Loan lend(Session *session, Plan *plan, double seconds) {
  Loan loan = {session, session->plan, session->last_check};
  engine_set_strict_limit(session->engine, seconds);
  session->plan = plan_ref(plan);
  session->last_check = record_copy(CheckOrder_type(), &hasty);
  return loan;
}

static void give_back(Loan *loan) {
  plan_replace(&loan->session->plan, loan->plan);
  record_free(loan->session->last_check);
  loan->session->last_check = loan->order;
  engine_set_strict_limit(loan->session->engine, 0);
  engine_set_total_limit(loan->session->engine, 0);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loan, give_back)

void judgement_clear(Judgement *judgement) {
  g_clear_error(&judgement->failure);
  g_free(judgement->group);
  g_free(judgement->culprit);
}

static char *name_culprit(const GuiltyRewrite *guilty, const Plan *plan, const GError *failure) {
  const Rewrite *rewrite = guilty ? guilty->rewrite : NULL;
  if (!rewrite || rewrite->kind == REWRITE_PASS)
    return g_strdup(*failure_detail(failure)->pass
                        ? failure_detail(failure)->pass
                        : plan_step(plan, failure_detail(failure)->step)->name);
  return rewrite->op && rewrite->kind != REWRITE_TRANSFORM
             ? g_strdup_printf("%s on %s", rewrite->name, rewrite->op)
             : g_strdup(rewrite->name);
}

Plan *variant_plan(const Plan *seed, const char *text) {
  g_autoptr(Source) source =
      source_derive(seed->source, "<variant>", span_of(text), seed->steps, 0);
  return plan_new(source, seed->anchor, seed->steps);
}

Judgement variant_judge(Session *session, Plan *plan, double seconds) {
  double patience = session->settings.timeout > 0 ? seconds : HANG_FACTOR * seconds;
  g_auto(Loan) loan = lend(session, plan, patience);
  g_autoptr(GError) failure = NULL;
  g_autoptr(GError) lost = NULL;
  g_autoptr(GuiltyRewrite) guilty = NULL;
  if (!engine_reach(session->engine, plan, plan_length(plan), &failure)) {
    // A pass may refuse a program.
    if (!failure_is_from_pass(failure) || failure_kind(failure) == FAILURE_PASS ||
        !failure_detail(failure)->step)
      return (Judgement){OUTCOME_UNKNOWN};
    if (failure_kind(failure) == FAILURE_VERIFIER)
      guilty = guilty_of_invalid_ir(session, plan, failure, &lost);
  } else if (plan_can(plan, CAN_EXECUTE)) {
    engine_set_total_limit(session->engine, patience);
    g_autoptr(CheckReport) report = check_plan(session->engine, plan, &hasty, &failure);
    engine_set_total_limit(session->engine, patience);
    if (!report || !report->accused)
      return (Judgement){failure || !report ? OUTCOME_UNKNOWN : OUTCOME_RIGHT};
    guilty =
        guilty_of_difference(session, failure_detail(failure)->step, report->accused, NULL, &lost);
  } else {
    return (Judgement){OUTCOME_UNKNOWN};
  }
  char *culprit = name_culprit(guilty, plan, failure);
  char *group = failure_kind(failure) == FAILURE_CHECK ||
                        (guilty && guilty->rewrite && guilty->rewrite->kind != REWRITE_PASS)
                    ? g_strdup_printf("%d %s", failure_kind(failure), culprit)
                    : judge_describe(failure);
  return (Judgement){OUTCOME_FAULT, g_steal_pointer(&failure), group, culprit, patience};
}

static bool is_undefined(Engine *engine, const Plan *plan) {
  g_autoptr(Plan) source = plan_truncate(plan, 0);
  g_autoptr(GError) failure = NULL;
  g_autoptr(Functions) functions =
      plan_can(plan, CAN_EXECUTE) ? functions_of(engine, source, &failure) : NULL;
  if (!functions)
    return false;
  g_autoptr(GPtrArray) subjects = subjects_new();
  subjects_add_all(subjects, functions, true);
  subjects_sample(&(Round){engine, source, functions, &hasty, EFFORT}, subjects, &failure);
  EACH (const Subject, subject, subjects)
    if (subject->is_undefined)
      return true;
  return false;
}

static bool has_large_number(Span text) {
  enum { MOST_DIGITS = 4 };
  g_autoptr(GArray) numbers = numbers_find(text);
  for (guint i = 0; i < numbers->len; i++) {
    const PrintedNumber *number = &g_array_index(numbers, PrintedNumber, i);
    if (number->kind != NUMBER_FLOAT && number->kind != NUMBER_ELEMENTS &&
        number->text.length > MOST_DIGITS)
      return true;
  }
  return false;
}

bool variant_asks_for_it(Session *session, Plan *plan, const Judgement *judgement) {
  FailureKind kind = failure_kind(judgement->failure);
  if (kind == FAILURE_CHECK) // `check` blames only on inputs where the source is defined.
    return false;
  // Unrolling a loop of a billion trips is slow, and no fault.
  if ((kind == FAILURE_TIMEOUT || kind == FAILURE_MEMORY) &&
      has_large_number(span_of_bytes(plan->source->bytes)))
    return true;
  g_auto(Loan) loan = lend(session, plan, judgement->seconds);
  engine_set_total_limit(session->engine, judgement->seconds);
  return is_undefined(session->engine, plan);
}

static const char *kind_of(const GError *failure) {
  switch (failure_kind(failure)) {
  case FAILURE_CHECK:
    return "miscompile";
  case FAILURE_VERIFIER:
    return "invalid";
  case FAILURE_TIMEOUT:
    return "hang";
  default:
    return failure_kind_name(failure_kind(failure));
  }
}

json_t *variant_report(Session *session, Plan *plan, const Judgement *judgement, GError **error) {
  g_auto(Loan) loan = lend(session, plan, judgement->seconds);
  g_auto(Reduction) reduction = {.budget = REDUCING_SECONDS};
  g_autoptr(GError) refusal = NULL;
  bool is_reduced = reduce_search(session, plan, NULL, &reduction, &refusal);
  if (is_reduced)
    plan_replace(&session->plan, plan_ref(reduction.plan));
  g_autoptr(GString) text = g_string_new(NULL);
  const char *message = (is_reduced ? reduction.failure : judgement->failure)->message;
  for (Span rest = span_of(message), line; span_next_line(&rest, &line);)
    g_string_append_printf(text, "// %.*s\n", SPAN_ARGS(line));
  if (!export_reproducer(session, text, error))
    return NULL;
  return json_pack("{ss so so so si}", "kind", kind_of(judgement->failure), "culprit",
                   json_text(judgement->culprit), "message", json_text(message), "reproducer",
                   json_text(text->str), "lines",
                   span_count_lines(span_trim(span_of_bytes(session->plan->source->bytes))));
}
