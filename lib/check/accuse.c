// Deciding whether a difference shows a fault and whose it is, and saying so.
#include "lib/check/checker.h"
#include "lib/check/difference.h"
#include "lib/check/routes.h"
#include "lib/pipeline/resolve.h"

static bool specialises_functions(const Step *pass, void *unused G_GNUC_UNUSED) {
  return strstr(pass->name, "int-range") ||
         g_strv_contains(STRINGS("sccp", "remove-dead-values", "arith-unsigned-when-equivalent"),
                         pass->name);
}

static bool moves_elements(const Step *pass, void *unused G_GNUC_UNUSED) {
  return strcmp(pass->name, "normalize-memrefs") == 0;
}

/// These lowerings count on an option of LLVM that makes its matrices row-major.
static bool uses_matrix_intrinsics(const Step *pass, void *unused G_GNUC_UNUSED) {
  return strstr(pass->leaf, "-lowering=llvmintr");
}

/// The first step since the subject's reference that has such a pass, or 0.
static int step_that(bool (*test)(const Step *, void *), const Subject *subject, const Plan *plan) {
  for (int number = MAX(plan_common_prefix(subject->plan, plan), 0) + 1;
       number <= plan_length(plan); number++)
    if (step_any_pass(plan_step(plan, number), test, NULL))
      return number;
  return 0;
}

static bool have_same_types(const FunctionInfo *a, const FunctionInfo *b) {
  static const char *const none[] = {NULL};
  return g_strv_equal(a->inputs ?: none, b->inputs ?: none) &&
         g_strv_equal(a->outputs ?: none, b->outputs ?: none);
}

/// Why a difference in this function shows nothing, or null.
static char *excuse_for(const Subject *subject, const Round *round) {
  bool is_tested = !subject->finding->is_proved;
  if (is_tested && subject->samples->is_doubtful)
    return g_strconcat("it differs, but that proves nothing, since ", subject->samples->reason,
                       NULL);
  if (is_tested && subject->guarded.gaps.missing)
    return g_strconcat("it differs, but the source may be undefined there, and its guards cannot "
                       "be added: ",
                       subject->guarded.gaps.missing, NULL);
  int number = step_that(specialises_functions, subject, round->plan);
  if (number && !subject->function->is_public)
    return g_strdup_printf(
        "it differs, but it is private, and step %d may specialise it for its callers", number);
  number = step_that(moves_elements, subject, round->plan);
  if (number &&
      !have_same_types(subject->function, functions_find(round->functions, subject->name)))
    return g_strdup_printf("step %d may have moved the elements of its arguments or results",
                           number);
  number = step_that(uses_matrix_intrinsics, subject, round->plan);
  if (number)
    return g_strdup_printf("it differs, but step %d needs LLVM's matrices to be row-major", number);
  return NULL;
}

static void accuse(const Checker *checker, const Plan *plan, const Subject *subject,
                   const Fault *fault, GError **error) {
  const Finding *finding = subject->finding;
  g_autofree char *difference = difference_describe(finding->difference);
  int step = plan_length(plan);
  if (fault->kind == FAULT_IN_LOWERING) {
    fail(error, FAILURE_CHECK,
         "the lowering pass %s miscompiles @%s as it is %s step %d, which is not at fault:\n%s",
         fault->pass, subject->name, fault->is_before ? "before" : "after", step, difference);
    g_strlcpy(failure_detail(*error)->pass, fault->pass, sizeof failure_detail(*error)->pass);
    failure_advise(error, "with %s in its place, both give what the step's %s gave",
                   fault->alternative, fault->is_before ? "result" : "input");
  } else if (checker->blames_steps) {
    fail(error, FAILURE_CHECK, "changes what @%s does:\n%s", subject->name, difference);
    failure_detail(*error)->step = step;
    engine_name_step(plan, error);
  } else {
    fail(error, FAILURE_CHECK, "@%s does something else in the result:\n%s", subject->name,
         difference);
  }
  g_snprintf(failure_detail(*error)->cause, sizeof failure_detail(*error)->cause, "@%s",
             subject->name);
  if (fault->effect) {
    g_autofree char *effect = difference_describe(fault->effect);
    failure_advise(error, "without guards:\n%s", effect);
  }
  if (!finding->is_proved && subject->guarded.gaps.unknown_ops)
    failure_advise(error, "unless the input breaks a precondition of %s, which no guard knows",
                   subject->guarded.gaps.unknown_ops);
  if (!finding->is_proved && subject->samples->has_threads)
    failure_advise(error,
                   "unless the source is undefined here; its threads keep guards from running");
  if (failure_detail(*error)->step && subject->last_good < step - 1)
    failure_advise(error, "or else one of the steps from %d on does, which could not be executed",
                   subject->last_good + 1);
}

char *check_exec_line(const Subject *subject) {
  if (!subject->finding->arguments)
    return NULL;
  bool is_bare =
      !subject->name[strspn(subject->name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$")];
  return g_strdup_printf(is_bare ? "exec @%s%s" : "exec @\"%s\"%s", subject->name,
                         subject->finding->arguments);
}

static bool holds_arrays(const char *const *types) {
  EACH_STRING (type, types)
    if (strstr(type, "tensor<") || strstr(type, "memref<"))
      return true;
  return false;
}

static void find_culprit(const Checker *checker, const Round *round, const Subject *subject,
                         const Plan *before) {
  const FunctionInfo *function = subject->function;
  g_clear_pointer(&checker->report->culprit, culprit_free);
  if (subject->finding->difference->kind == DIFFERENT_NUMBER && !subject->finding->is_proved &&
      !checker->order->is_hasty &&
      (holds_arrays(function->inputs) || holds_arrays(function->outputs)))
    checker->report->culprit = culprit_find(round, subject, before);
}

void judge_against_expected(Checker *checker, const Round *round, Subject *subject,
                            StepVerdict *row) {
  g_autofree char *difference = difference_describe(subject->finding->difference);
  *row = (StepVerdict){.step = row->step,
                       .verdict = VERDICT_DIFFERS,
                       .functions = 1,
                       .inputs = 1,
                       .has_error = subject->finding->difference->kind == DIFFERENT_NUMBER,
                       .error = subject->finding->error};
  subject->compared = 1;
  if (checker->wrong_source)
    return;
  fail(&checker->wrong_source, FAILURE_CHECK,
       "@%s does not give the expected results at step %d, the first that can be executed:\n%s",
       subject->name, row->step, difference);
  const Statistics *sums = subject->finding->difference->statistics;
  if (!sums || sums->nans > sums->right_nans || sums->infinities > sums->right_infinities)
    find_culprit(checker, round, subject, NULL);
}

bool judge_difference(Checker *checker, const Round *round, Subject *subject, StepVerdict *row,
                      GError **error) {
  subject->problem = excuse_for(subject, round);
  subject->is_suspect |= !subject->problem && checker->order->only_screens;
  if (subject->problem || subject->is_suspect)
    return true;
  Fault fault =
      subject->finding->is_proved ? (Fault){FAULT_IN_STEP} : routes_find_fault(round, subject);
  g_autoptr(Difference) effect G_GNUC_UNUSED = fault.effect;
  if (fault.kind == FAULT_UNKNOWN) {
    subject->problem = g_strdup("it differed once, but not when it was executed in another way");
    return true;
  }
  g_autoptr(Plan) before = checker->blames_steps
                               ? plan_truncate(round->plan, MAX(subject->last_good, 0))
                               : plan_ref(subject->plan);
  if (fault.kind == FAULT_IN_STEP)
    find_culprit(checker, round, subject, before);
  const Standard *standard = &checker->order->standard;
  if (checker->report->culprit && checker->report->culprit->is_gradual &&
      subject->function->is_model && !standard->is_chosen && !standard->files) {
    g_clear_pointer(&checker->report->culprit, culprit_free);
    subject->problem = g_strdup_printf(
        "it is off by up to %.3g, but the error grows bit by bit, as that of rounding does; "
        "--atol says how much is too much",
        subject->finding->error);
    return true;
  }
  row->has_error = standard->files && subject->finding->difference->kind == DIFFERENT_NUMBER;
  row->error = subject->finding->error;
  accuse(checker, round->plan, subject, &fault, error);
  if (!subject->finding->is_proved && subject_runs_backwards(subject, round->functions))
    failure_advise(error, "its new parallel loops were run backwards, which `exec` does not do");
  subject->compared = MAX(subject->compared, MAX(subject->finding->compared, 1));
  bool is_step = fault.kind == FAULT_IN_STEP;
  if (is_step && subject->last_good == plan_length(round->plan) - 1)
    checker->report->accused = subject;
  row->verdict = is_step ? VERDICT_DIFFERS : VERDICT_UNCHECKED;
  row->reason = is_step ? NULL : g_strconcat(fault.pass, " miscompiles it", NULL);
  row->differing = subject;
  g_autofree char *line = check_exec_line(subject);
  if (line)
    failure_advise(error, "%s", line);
  return false;
}
