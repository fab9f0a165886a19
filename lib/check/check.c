#include "lib/check/check.h"

#include "lib/check/checker.h"
#include "lib/check/prove.h"
#include "lib/check/routes.h"

/// The inputs for one function; the inputs for all; and the fewest for one of very many.
enum {
  EFFORT = 4000,
  HASTY_EFFORT = 1000,
  SCREENING_EFFORT = 128,
  TOTAL_EFFORT = 24000,
  LEAST_EFFORT = 64
};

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
  const StepVerdict *first = checker->report->steps.at;
  while (first->verdict != VERDICT_DIFFERS)
    first++;
  fail_with(error, &checker->wrong_source);
  if (right <= 0 && first->step)
    failure_advise(error,
                   "any step up to %d may be at fault, since nothing before it could be executed",
                   first->step);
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
    checker->has_compared |= !has_changed && subject->samples && !checker->order->standard.files;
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
