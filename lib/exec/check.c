#include "lib/exec/check.h"

#include "lib/exec/routes.h"
#include "lib/exec/subject.h"
#include "lib/pipeline/resolve.h"
#include "lib/support/json.h"

/// The inputs for one function; the inputs for all; and the fewest for one of very many.
enum { EFFORT = 4000, HASTY_EFFORT = 1000, TOTAL_EFFORT = 24000, LEAST_EFFORT = 64 };

typedef struct {
  Engine *engine;
  const CheckOrder *order;
  bool blames_steps;
  GPtrArray *subjects;
  json_t *rows;
  bool has_compared;
  Subject *accused; ///< The one that a step changes for certain, or null.
} Checker;

static bool choose_subjects(Checker *checker, const Functions *functions, GError **error) {
  if (checker->order->function || texts_count(checker->order->literals)) {
    const FunctionInfo *function = functions_choose(functions, checker->order->function, error);
    if (function)
      g_ptr_array_add(checker->subjects, subject_new(function->name));
    return function;
  }
  for (int is_public = 1; is_public >= 0 && !checker->subjects->len; is_public--)
    EACH_ITEM (function, functions->all)
      if (function->is_public == is_public)
        g_ptr_array_add(checker->subjects, subject_new(function->name));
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
  if (subject->samples->is_doubtful)
    return g_strconcat("it differs, but that proves nothing, since ", subject->samples->reason,
                       NULL);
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
  int step = plan_length(plan);
  if (fault->kind == FAULT_IN_LOWERING) {
    fail(error, FAILURE_CHECK,
         "the lowering pass %s miscompiles @%s as it is %s step %d, which is not at fault:\n%s",
         fault->pass, subject->name, fault->is_before ? "before" : "after", step,
         finding->difference);
    g_strlcpy(failure_detail(*error)->pass, fault->pass, sizeof failure_detail(*error)->pass);
    failure_advise(error, "with %s in its place, both give what the step's %s gave",
                   fault->alternative, fault->is_before ? "result" : "input");
  } else if (checker->blames_steps) {
    fail(error, FAILURE_CHECK, "changes what @%s does:\n%s", subject->name, finding->difference);
    failure_detail(*error)->step = step;
    engine_name_step(plan, error);
  } else {
    fail(error, FAILURE_CHECK, "@%s does something else in the result:\n%s", subject->name,
         finding->difference);
  }
  g_snprintf(failure_detail(*error)->cause, sizeof failure_detail(*error)->cause, "@%s",
             subject->name);
  if (fault->undefined && strcmp(fault->undefined, finding->difference) != 0)
    failure_advise(error, "%s", fault->undefined);
  if (failure_detail(*error)->step && subject->last_good < step - 1)
    failure_advise(error, "or else one of the steps from %d on does, which could not be executed",
                   subject->last_good + 1);
}

static char *exec_line(const Subject *subject) {
  bool is_bare =
      !subject->name[strspn(subject->name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$")];
  return g_strdup_printf(is_bare ? "exec @%s%s" : "exec @\"%s\"%s", subject->name,
                         subject->finding->arguments);
}

/// Fails if the subject's difference is borne out. Otherwise the subject gets a problem.
static bool judge_difference(Checker *checker, const Round *round, Subject *subject, json_t *row,
                             GError **error) {
  subject->problem = excuse_for(subject, round);
  if (subject->problem)
    return true;
  FunctionInfo now = subject_function_now(subject, round->functions);
  Version versions[] = {{subject->plan, subject->function}, {round->plan, &now}};
  Fault fault = routes_find_fault(checker->engine, versions, subject->samples, subject->finding);
  g_autofree char *undefined G_GNUC_UNUSED = fault.undefined;
  if (fault.kind == FAULT_UNKNOWN) {
    subject->problem = g_strdup("it differed once, but not when it was executed in another way");
    return true;
  }
  accuse(checker, round->plan, subject, &fault, error);
  subject->compared = MAX(subject->compared, MAX(subject->finding->compared, 1));
  bool is_step = fault.kind == FAULT_IN_STEP;
  if (is_step && subject->last_good == plan_length(round->plan) - 1)
    checker->accused = subject;
  g_autofree char *reason = is_step ? g_strdup(subject->finding->difference)
                                    : g_strconcat(fault.pass, " miscompiles it", NULL);
  json_object_update_new(row, json_pack("{ss so so}", "state", is_step ? "differs" : "unchecked",
                                        "reason", json_text(reason), "function",
                                        json_text(subject->name)));
  if (subject->finding->arguments) {
    g_autofree char *line = exec_line(subject);
    json_object_set_new(row, "exec", json_text(line));
    failure_advise(error, "%s", line);
  }
  return false;
}

static bool shares_a_step(const Subject *subject, const Plan *previous, const Plan *plan) {
  for (int number = MAX(plan_common_prefix(previous, plan), 0) + 1; number <= plan_length(plan);
       number++)
    if (routes_share_step(&subject->guarded, plan_step(plan, number)))
      return true;
  return false;
}

/// Says in the row how many functions were compared, and why any were not.
static void sum_up(Checker *checker, const Plan *previous, const Plan *plan, json_t *row) {
  int step = plan_length(plan), references = 0, compared = 0, inputs = 0, missed = 0;
  const Subject *first_missed = NULL;
  bool is_shared = false;
  EACH (Subject, subject, checker->subjects) {
    if (!subject->problem && subject->finding && !subject->finding->compared)
      subject->problem = g_strdup("it has no result or output that is defined");
    if (subject->problem) {
      // One that has never been executed is reported once, and not in each row.
      missed += subject->samples != NULL;
      if (!first_missed || (subject->samples && !first_missed->samples))
        first_missed = subject;
      continue;
    }
    subject->last_good = step;
    references += !subject->finding;
    if (!subject->finding)
      continue;
    compared++;
    inputs += subject->finding->compared;
    subject->compared = MAX(subject->compared, subject->finding->compared);
    is_shared |= shares_a_step(subject, previous, plan);
  }
  checker->has_compared |= compared > 0;
  const char *state = compared     ? (is_shared ? "shared" : "same")
                      : references ? "reference"
                                   : "unchecked";
  json_object_update_new(
      row, json_pack("{ss si si}", "state", state, "functions", compared, "inputs", inputs));
  if (!first_missed || (!missed && compared + references))
    return;
  g_autofree char *others = missed > 1 ? g_strdup_printf(" and %d more", missed - 1) : g_strdup("");
  g_autofree char *reason = checker->subjects->len > 1
                                ? g_strdup_printf("%s@%s%s: %s", compared ? "but not " : "",
                                                  first_missed->name, others, first_missed->problem)
                                : g_strdup(first_missed->problem);
  json_object_set_new(row, "reason", json_text(reason));
}

/// Compares the result of `plan` with the references, and adds its row. `previous` may be null.
static bool check_result(Checker *checker, const Plan *previous, const Plan *plan, GError **error) {
  g_autoptr(GError) failure = NULL;
  g_autoptr(Functions) functions = functions_of(checker->engine, plan, &failure);
  if (!functions && failure_kind(failure) != FAILURE_UNSUPPORTED)
    return fail_with(error, &failure);
  if (!functions) {
    json_array_append_new(checker->rows,
                          json_pack("{si ss so}", "step", plan_length(plan), "state", "unchecked",
                                    "reason", json_text(failure->message)));
    return true;
  }
  if (!checker->subjects->len && !choose_subjects(checker, functions, error))
    return false;
  int effort = CLAMP(TOTAL_EFFORT / MAX((int)checker->subjects->len, 1), LEAST_EFFORT,
                     checker->order->is_hasty ? HASTY_EFFORT : EFFORT);
  Round round = {checker->engine, plan, functions, checker->order, effort};
  if (!subjects_compare(&round, checker->subjects, error) ||
      !subjects_sample(&round, checker->subjects, error))
    return false;
  json_t *row = json_pack("{si}", "step", plan_length(plan));
  json_array_append_new(checker->rows, row);
  EACH (Subject, subject, checker->subjects)
    if (subject->finding && subject->finding->difference &&
        !judge_difference(checker, &round, subject, row, error))
      return false;
  sum_up(checker, previous, plan, row);
  return true;
}

/// The IR is that of the step before, and so is what is known about it.
static void repeat_row(Checker *checker, int step) {
  const json_t *previous = json_array_get(checker->rows, step - 1);
  bool is_known = strcmp(json_get_string(previous, "state"), "unchecked") != 0;
  json_array_append_new(checker->rows,
                        json_pack("{si ss sO*}", "step", step, "state",
                                  is_known ? "unchanged" : "unchecked", "reason",
                                  is_known ? NULL : json_object_get(previous, "reason")));
  EACH (Subject, subject, checker->subjects)
    subject->last_good += subject->last_good == step - 1;
}

static json_t *describe_subject(const Subject *subject) {
  const Samples *samples = subject->samples;
  if (!samples)
    return json_pack("{so si si so}", "name", json_text(subject->name), "inputs", 0, "set_aside", 0,
                     "reason", json_text(subject->problem ?: "it was not reached"));
  return json_pack("{so si si si sb so*}", "name", json_text(subject->name), "inputs",
                   samples->valid.count, "compared", subject->compared, "set_aside",
                   samples->set_aside, "partly", samples->is_doubtful, "reason",
                   samples->reason ? json_text(samples->reason) : NULL);
}

static json_t *conclude(Checker *checker, Subject **accused, GError **error) {
  if (!*error && !checker->has_compared) {
    const json_t *last = json_array_get(checker->rows, json_array_size(checker->rows) - 1);
    fail(error, FAILURE_UNSUPPORTED, "nothing could be compared: %s",
         json_get_string(last, "reason") ?: "only one step could be executed");
  }
  json_t *functions = json_array();
  EACH (const Subject, subject, checker->subjects)
    json_array_append_new(functions, describe_subject(subject));
  guint index = 0;
  if (accused && g_ptr_array_find(checker->subjects, checker->accused, &index))
    *accused = g_ptr_array_steal_index(checker->subjects, index);
  g_ptr_array_unref(checker->subjects);
  return json_pack("{so so}", "steps", checker->rows, "functions", functions);
}

static Checker checker_new(Engine *engine, const CheckOrder *order, bool blames_steps) {
  static const CheckOrder usual;
  return (Checker){engine, order ?: &usual, blames_steps,
                   g_ptr_array_new_with_free_func((GDestroyNotify)subject_free), json_array()};
}

json_t *check_plan(Engine *engine, const Plan *plan, const CheckOrder *order, Subject **accused,
                   GError **error) {
  if (!plan_length(plan)) {
    fail(error, FAILURE_USAGE, "there is nothing to compare, since the pipeline has no steps");
    return NULL;
  }
  if (!engine_reach(engine, plan, plan_length(plan), error))
    return NULL;
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "checking", 0);
  Checker checker = checker_new(engine, order, true);
  g_autoptr(Plan) previous = NULL;
  bool has_changed = false;
  for (int step = 0; step <= plan_length(plan) && !*error; step++) {
    engine_report_progress(engine, "step %d of %d:", step, plan_length(plan));
    const Census *census = engine_census(engine, plan, step, error);
    bool changed = census && step && census->changed;
    has_changed |= changed;
    Plan *prefix = plan_truncate(plan, step);
    if (census && step && !changed)
      repeat_row(&checker, step);
    else if (census)
      check_result(&checker, previous, prefix, error);
    plan_replace(&previous, prefix);
  }
  // IR that is the same does the same, but only a function that can be executed is vouched for.
  EACH (const Subject, subject, checker.subjects)
    checker.has_compared |= !has_changed && subject->samples;
  return conclude(&checker, accused, error);
}

json_t *check_pair(Engine *engine, const Plan *before, const Plan *after, const CheckOrder *order,
                   GError **error) {
  if (!engine_reach(engine, after, plan_length(after), error))
    return NULL;
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "checking", 0);
  Checker checker = checker_new(engine, order, false);
  if (check_result(&checker, NULL, before, error))
    check_result(&checker, before, after, error);
  return conclude(&checker, NULL, error);
}
