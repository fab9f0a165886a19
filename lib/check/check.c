#include "lib/check/check.h"

#include "lib/check/prove.h"
#include "lib/check/routes.h"
#include "lib/check/subject.h"
#include "lib/pipeline/resolve.h"

/// The inputs for one function; the inputs for all; and the fewest for one of very many.
enum {
  EFFORT = 4000,
  HASTY_EFFORT = 1000,
  SCREENING_EFFORT = 128,
  TOTAL_EFFORT = 24000,
  LEAST_EFFORT = 64
};

/// A result that is to be checked.
typedef struct {
  Plan *plan;
  bool is_repeated;     // The IR is that of the stage before.
  Functions *functions; // Or else
  GError *failure;      // why it has none.
} Stage;

typedef struct {
  Engine *engine;
  const CheckOrder *order;
  bool blames_steps;
  bool has_compared;
  CheckReport *report;
  GPtrArray *subjects; // The report's.
  LIST_OF(Stage) stages;
  GPtrArray *later;     // The Functions of all stages but the first that has any.
  Round first;          // That of the first.
  GError *wrong_source; // It does not give the expected results.
} Checker;

void check_report_free(CheckReport *report) {
  EACH_ITEM (row, report->steps)
    g_free(row->reason);
  g_free(report->steps.at);
  g_clear_pointer(&report->culprit, culprit_free);
  g_ptr_array_unref(report->subjects);
  g_free(report);
}

static StepVerdict *add_row(const Checker *checker, StepVerdict row) {
  LIST_APPEND(checker->report->steps, row);
  return &checker->report->steps.at[checker->report->steps.count - 1];
}

static bool choose_subjects(const Checker *checker, const Functions *functions, GError **error) {
  if (checker->order->function || texts_count(checker->order->literals) ||
      checker->order->standard.files)
    return subjects_add_one(checker->subjects, functions, checker->order->function, error);
  subjects_add_all(checker->subjects, functions, true);
  if (!checker->subjects->len)
    subjects_add_all(checker->subjects, functions, false);
  return checker->subjects->len ||
         fail(error, FAILURE_USAGE, "there is no function with a body at the top of this module");
}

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

/// No step is to blame while the source is wrong, but one that is right would tell whose fault it
/// is.
static void judge_against_expected(Checker *checker, const Round *round, Subject *subject,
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

/// Fails if the subject's difference is borne out. Otherwise the subject gets a problem.
static bool judge_difference(Checker *checker, const Round *round, Subject *subject,
                             StepVerdict *row, GError **error) {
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

static bool shares_a_step(Engine *engine, const Subject *subject, const Plan *previous,
                          const Plan *plan) {
  for (int number = MAX(plan_common_prefix(previous, plan), 0) + 1; number <= plan_length(plan);
       number++)
    if (routes_share_step(engine, &subject->guarded, plan_step(plan, number)))
      return true;
  return false;
}

static void note_empty_finding(Subject *subject) {
  const Finding *finding = subject->finding;
  if (subject->problem || !finding || finding->compared || finding->is_proved)
    return;
  subject->problem =
      g_strdup(finding->is_vague ? "it differs, but other rounding could move its results as far"
                                 : "it has no result or output that is defined");
}

/// Why some subjects were not compared, or else what limits a finding; or null.
static char *reason_of(const Checker *checker, int compared, int references) {
  const Subject *first = NULL;
  const char *caveat = NULL;
  int missed = 0;
  EACH (const Subject, subject, checker->subjects) {
    if (!subject->problem) {
      caveat = caveat ?: subject->finding ? subject->finding->caveat : NULL;
      continue;
    }
    // One that has never had a reference is reported once, and not in each row.
    missed += subject->plan != NULL;
    if (!first || (subject->plan && !first->plan))
      first = subject;
  }
  if (!first || (!missed && compared + references))
    return g_strdup(caveat);
  g_autofree char *others = missed > 1 ? g_strdup_printf(" and %d more", missed - 1) : g_strdup("");
  return checker->subjects->len > 1 ? g_strdup_printf("%s@%s%s: %s", compared ? "but not " : "",
                                                      first->name, others, first->problem)
                                    : g_strdup(first->problem);
}

/// Says in the row how many functions were compared, and how.
static void sum_up(Checker *checker, const Plan *previous, const Plan *plan, StepVerdict *row) {
  int references = 0, proved = 0;
  bool is_shared = false;
  EACH (Subject, subject, checker->subjects) {
    note_empty_finding(subject);
    const Finding *finding = subject->finding;
    if (subject->problem)
      continue;
    subject->last_good = plan_length(plan);
    references += !finding;
    if (!finding)
      continue;
    checker->has_compared |= !finding->is_empty;
    row->functions++;
    row->inputs += finding->compared;
    proved += finding->is_proved;
    subject->is_proved |= finding->is_proved;
    subject->compared = MAX(subject->compared, finding->compared);
    bool is_expected = checker->order->standard.files;
    row->has_error |= is_expected || (subject->function->is_model && finding->error > 0);
    row->error = MAX(row->error, finding->error);
    is_shared |= !finding->is_proved && !is_expected &&
                 shares_a_step(checker->engine, subject, previous, plan);
  }
  if (!row->functions)
    row->verdict = references ? VERDICT_REFERENCE : VERDICT_UNCHECKED;
  else if (proved == row->functions)
    row->verdict = VERDICT_PROVED;
  else
    row->verdict = is_shared ? VERDICT_SHARED : VERDICT_SAME;
  row->reason = reason_of(checker, row->functions, references);
}

static Round round_of(const Checker *checker, const Stage *stage) {
  int effort = CLAMP(TOTAL_EFFORT / MAX((int)checker->subjects->len, 1), LEAST_EFFORT,
                     checker->order->only_screens ? SCREENING_EFFORT
                     : checker->order->is_hasty   ? HASTY_EFFORT
                                                  : EFFORT);
  const Stage *next = stage + 1, *end = checker->stages.at + checker->stages.count;
  while (next < end && !next->functions)
    next++;
  bool has_two_cores =
      settings_parallel_jobs(engine_settings(checker->engine)) > 1 && !checker->order->is_hasty;
  return (Round){.engine = checker->engine,
                 .plan = stage->plan,
                 .functions = stage->functions,
                 .order = checker->order,
                 .effort = effort,
                 .later = checker->later,
                 .next = next < end && has_two_cores ? next->plan : NULL};
}

static bool take_references(Checker *checker, const Round *round, GError **error) {
  checker->first = *round;
  if (checker->order->standard.files)
    return subjects_expect(round, checker->subjects, error) &&
           subjects_compare(round, checker->subjects, error);
  if (checker->later->len && !subjects_encode(round, checker->subjects, error))
    return false;
  g_autoptr(GPtrArray) tested = g_ptr_array_new();
  EACH (Subject, subject, checker->subjects) {
    subject->is_waiting = subject->formula;
    if (!subject->is_waiting)
      g_ptr_array_add(tested, subject);
  }
  return subjects_sample(round, tested, error);
}

/// What the solver leaves open is tested. One with no reference yet may get this as its own.
static bool compare_with_references(Checker *checker, const Round *round, GError **error) {
  if (!subjects_prove(round, checker->subjects, error))
    return false;
  g_autoptr(GPtrArray) open = g_ptr_array_new();
  g_autoptr(GPtrArray) waiting = g_ptr_array_new();
  EACH (Subject, subject, checker->subjects) {
    if (subject->finding)
      continue;
    g_ptr_array_add(open, subject);
    if (subject->is_waiting)
      g_ptr_array_add(waiting, subject);
    subject->is_waiting = false;
  }
  if (!subjects_sample(&checker->first, waiting, error))
    return false;
  EACH (Subject, subject, open)
    if (subject->is_hopeless && !subject->samples && !subject->problem)
      subject->problem = g_strdup("it cannot be proved, and has no defined input to be tested on");
  return subjects_compare(round, open, error) && subjects_sample(round, open, error);
}

/// Compares a stage with the references, and adds its row. `previous` may be null.
static bool check_stage(Checker *checker, const Plan *previous, Stage *stage, GError **error) {
  int step = plan_length(stage->plan);
  if (stage->failure && failure_kind(stage->failure) != FAILURE_UNSUPPORTED)
    return fail_with(error, &stage->failure);
  if (stage->failure) {
    add_row(checker, (StepVerdict){.step = step, .reason = g_strdup(stage->failure->message)});
    return true;
  }
  bool is_first = !checker->subjects->len;
  if (is_first && !choose_subjects(checker, stage->functions, error))
    return false;
  Round round = round_of(checker, stage);
  if (!(is_first ? take_references : compare_with_references)(checker, &round, error))
    return false;
  StepVerdict *row = add_row(checker, (StepVerdict){.step = step});
  Subject *only = checker->subjects->pdata[0];
  if (checker->order->standard.files && only->finding && only->finding->difference &&
      (only->last_good < 0 || checker->wrong_source)) {
    judge_against_expected(checker, &round, only, row);
    return true;
  }
  EACH (Subject, subject, checker->subjects)
    if (subject->finding && subject->finding->difference &&
        !judge_difference(checker, &round, subject, row, error))
      return false;
  sum_up(checker, previous, stage->plan, row);
  return true;
}

static const StepVerdict *last_row(const Checker *checker) {
  static const StepVerdict none;
  int count = checker->report->steps.count;
  return count > 0 ? &checker->report->steps.at[count - 1] : &none;
}

/// The IR is that of the step before, and so is what is known about it.
static void repeat_row(Checker *checker, int step) {
  StepVerdict previous = *last_row(checker);
  add_row(checker, previous.verdict == VERDICT_UNCHECKED
                       ? (StepVerdict){.step = step, .reason = g_strdup(previous.reason)}
                       : (StepVerdict){.step = step, .verdict = VERDICT_UNCHANGED});
  EACH (Subject, subject, checker->subjects)
    subject->last_good += subject->last_good == step - 1;
}

static Checker checker_new(Engine *engine, const CheckOrder *order, bool blames_steps) {
  CheckReport *report = g_new0(CheckReport, 1);
  report->subjects = subjects_new();
  return (Checker){.engine = engine,
                   .order = order,
                   .blames_steps = blames_steps,
                   .report = report,
                   .subjects = report->subjects,
                   .later = g_ptr_array_new()};
}

/// All stages are read first, since the inputs are drawn from the constants of them all. False if
/// this one ends the check.
static bool add_stage(Checker *checker, Stage stage) {
  if (!stage.is_repeated && !stage.failure)
    stage.functions = functions_of(checker->engine, stage.plan, &stage.failure);
  bool is_later = false;
  EACH_ITEM (earlier, checker->stages)
    is_later |= earlier->functions != NULL;
  if (stage.functions && is_later)
    g_ptr_array_add(checker->later, stage.functions);
  LIST_APPEND(checker->stages, stage);
  return !stage.failure || failure_kind(stage.failure) == FAILURE_UNSUPPORTED;
}

static void blame_source(Checker *checker, GError **error) {
  int right = ((const Subject *)checker->subjects->pdata[0])->last_good;
  fail_with(error, &checker->wrong_source);
  if (right > 0)
    failure_advise(
        error,
        "step %d does give them, so suspect the lowering that mlirsh runs the earlier steps with",
        right);
  else
    failure_advise(error, "suspect the importer, the arguments or mlirsh's lowering; or allow more "
                          "with --atol and --rtol");
}

/// It comes first, since the steps of such a model take a while.
static bool check_memory(Engine *engine, const Plan *plan, const CheckOrder *order,
                         GError **error) {
  g_autoptr(Plan) source = plan_truncate(plan, 0);
  g_autoptr(GError) failure = NULL;
  g_autoptr(Functions) functions =
      plan_backend(plan)->executor ? NULL : functions_of(engine, source, &failure);
  const FunctionInfo *function = !functions ? NULL
                                 : functions->all.count == 1
                                     ? functions->all.at
                                     : functions_find(functions, order->function);
  return !function || function_check_memory(function, engine_settings(engine), error);
}

static CheckReport *check_stages(Checker *checker, GError **error) {
  bool has_changed = false;
  for (int i = 0; i < checker->stages.count && !*error; i++) {
    Stage *stage = &checker->stages.at[i];
    if (checker->blames_steps)
      engine_report_progress(checker->engine, "step %d of %d:", i, checker->stages.count - 1);
    has_changed |= i && !stage->is_repeated;
    if (stage->is_repeated)
      repeat_row(checker, i);
    else
      check_stage(checker, i ? stage[-1].plan : NULL, stage, error);
  }
  // IR that is the same does the same, but only a function that can be executed is vouched for.
  EACH (const Subject, subject, checker->subjects)
    checker->has_compared |= !has_changed && subject->samples;
  CheckReport *report = checker->report;
  if (!*error && checker->wrong_source)
    blame_source(checker, error);
  g_clear_error(&checker->wrong_source);
  if (!*error && !checker->has_compared)
    fail(error, FAILURE_UNSUPPORTED, "nothing could be compared: %s",
         last_row(checker)->reason ?: "only one step could be executed");
  EACH_ITEM (stage, checker->stages) {
    plan_unref(stage->plan);
    record_free(stage->functions);
    g_clear_error(&stage->failure);
  }
  g_free(checker->stages.at);
  g_ptr_array_unref(checker->later);
  return report;
}

CheckReport *check_plan(Engine *engine, const Plan *plan, const CheckOrder *order, GError **error) {
  if (!plan_length(plan) && !order->standard.files) {
    fail(error, FAILURE_USAGE, "there is nothing to compare, since the pipeline has no steps");
    return NULL;
  }
  if (!check_memory(engine, plan, order, error) ||
      !engine_reach(engine, plan, plan_length(plan), error))
    return NULL;
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "checking", 0);
  Checker checker = checker_new(engine, order, true);
  for (int step = 0; step <= plan_length(plan); step++) {
    Stage stage = {.plan = plan_truncate(plan, step)};
    const Census *census = engine_census(engine, plan, step, &stage.failure);
    stage.is_repeated = census && step && !census->changed;
    if (!add_stage(&checker, stage))
      break;
  }
  return check_stages(&checker, error);
}

CheckReport *check_pair(Engine *engine, const Plan *before, const Plan *after,
                        const CheckOrder *order, GError **error) {
  if (!engine_reach(engine, after, plan_length(after), error))
    return NULL;
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "checking", 0);
  Checker checker = checker_new(engine, order, false);
  if (add_stage(&checker, (Stage){.plan = plan_ref(before)}))
    add_stage(&checker, (Stage){.plan = plan_ref(after)});
  return check_stages(&checker, error);
}
