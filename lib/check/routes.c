#include "lib/check/routes.h"

#include "lib/check/difference.h"
#include "lib/lower/lower.h"
#include "lib/lower/trial.h"

/// Other ways to do what a pass of the usual lowering does.
static const struct {
  const char *pass, *alternative;
} detours[] = {
    {"convert-vector-to-llvm",
     "convert-vector-to-llvm{force-32bit-vector-indices=false" MLIRSH_OTHER_CONTRACTION "}"},
    {"convert-vector-to-scf", "convert-vector-to-scf{full-unroll}"},
    {"one-shot-bufferize", "one-shot-bufferize{bufferize-function-boundaries "
                           "allow-return-allocs-from-loops copy-before-write}"},
    {"convert-linalg-to-loops", "convert-linalg-to-affine-loops"},
};

typedef struct {
  const Plan *plan;
  const FunctionInfo *function;
} Version;

/// Running the two versions again, on the one input.
typedef struct {
  Engine *engine;
  const Subject *subject;
  Version versions[2];
  Samples one; // The sample that shows the difference.
  Executable usual[2];
  bool goes_backwards;
} Retrial;

/// Null if it cannot be run so.
static Finding *run(const Retrial *retrial, int side, const Executable *executable) {
  Callee callee = subject_callee(retrial->subject, retrial->versions[side].function, executable);
  callee.samples = &retrial->one;
  CompareRequest request = {{&callee, 1}};
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  if (!engine_ask(retrial->engine, &EXECUTION(compare, executable, &request), &reply, &failure))
    return failure_detail(failure)->in_program
               ? record_copy(Finding_type(),
                             &(Finding){.difference = &(Difference){.kind = NOW_KILLS_JOB,
                                                                    .now = failure->message}})
               : NULL;
  const Finding *finding = REPLY(compare, &reply)->each.at;
  return finding->obstacle ? NULL : record_copy(Finding_type(), finding);
}

/// An alternative may hang, as `copy-before-write` does on some calls.
static bool ends_soon(Engine *engine, const Plan *plan, double seconds) {
  g_auto(QuietScope) limit = engine_begin_quiet(engine, "checking", seconds);
  g_autoptr(GError) failure = NULL;
  return engine_reach(engine, plan, plan_length(plan), &failure);
}

/// Null if the usual lowering of that side has no such pass, or the detour leads nowhere.
static Finding *run_detour(const Retrial *retrial, int side, size_t detour) {
  const Executable *usual = &retrial->usual[side];
  int number = usual->first + 1;
  while (number <= plan_length(usual->lowered) &&
         g_strcmp0(plan_step(usual->lowered, number)->name, detours[detour].pass) != 0)
    number++;
  if (number > plan_length(usual->lowered))
    return NULL;
  g_autoptr(GError) failure = NULL;
  g_autoptr(Plan) before = plan_truncate(usual->lowered, number - 1);
  const Census *census = engine_census(retrial->engine, before, number - 1, &failure);
  g_autoptr(GPtrArray) steps =
      census ? trial_place(before, detours[detour].alternative, census) : NULL;
  g_autoptr(Plan) start = steps ? plan_splice(before, number, 0, steps) : NULL;
  g_autoptr(Plan) lowered =
      start && ends_soon(retrial->engine, start, trial_time_limit(retrial->engine, before, census))
          ? lower_search(retrial->engine, start, (LowerOptions){"llvm", .cautious = true}, &failure)
          : NULL;
  return lowered ? run(retrial, side, &(Executable){lowered, .renamed = usual->renamed}) : NULL;
}

/// A lowering pass is at fault if the two versions agree once it is replaced.
static bool blame_lowering(const Retrial *retrial, const Finding *finding, Fault *fault) {
  const Plan *plan = retrial->versions[1].plan;
  const char *suspect = plan_length(plan) ? plan_step(plan, plan_length(plan))->leaf : "";
  for (size_t i = 0; i < G_N_ELEMENTS(detours); i++) {
    // The suspect cannot be its own witness.
    if (strncmp(suspect, detours[i].alternative, strcspn(detours[i].alternative, "{")) == 0)
      continue;
    g_autoptr(Finding) before = run_detour(retrial, 0, i);
    g_autoptr(Finding) after = run_detour(retrial, 1, i);
    const Difference *first = before ? before->difference : NULL,
                     *second = after ? after->difference : finding->difference;
    if (!differences_equal(first, second) ||
        (first && !differences_equal(first, finding->difference)))
      continue;
    *fault =
        (Fault){FAULT_IN_LOWERING, detours[i].pass, detours[i].alternative, .is_before = first};
    return true;
  }
  return false;
}

static bool prepare(const Retrial *retrial, int side, Executable *executable) {
  g_autoptr(GError) failure = NULL;
  const Version *version = &retrial->versions[side];
  return executable_prepare(retrial->engine, version->plan, STRINGS(version->function->name),
                            retrial->subject->function->is_model
                                ? LOWER_CHECKED | LOWER_AS_MODEL
                                : LOWER_CAUTIOUSLY |
                                      (side && retrial->goes_backwards ? LOWER_BACKWARDS : 0),
                            executable, &failure);
}

/// A model ran with no guard on its memory, so the reference may have read what nothing wrote.
static Fault retry_model(Retrial *retrial) {
  g_autoptr(Finding) before =
      prepare(retrial, 0, &retrial->usual[0]) ? run(retrial, 0, &retrial->usual[0]) : NULL;
  return (Fault){before && !before->difference ? FAULT_IN_STEP : FAULT_UNKNOWN};
}

/// Both versions ran with guards. The reference must give the same without them.
static Fault retry(Retrial *retrial, const Finding *finding) {
  Fault fault = {FAULT_UNKNOWN};
  if (!prepare(retrial, 0, &retrial->usual[0]) || !prepare(retrial, 1, &retrial->usual[1]))
    return fault;
  bool is_undefined = finding->difference->kind == NOW_UNDEFINED;
  if (!is_undefined && blame_lowering(retrial, finding, &fault))
    return fault;
  g_autoptr(Finding) before = run(retrial, 0, &retrial->usual[0]);
  g_autoptr(Finding) after = run(retrial, 1, &retrial->usual[1]);
  const Difference *effect = after ? after->difference : NULL;
  if (!before || before->difference || (!effect && !is_undefined))
    return fault;
  return (Fault){FAULT_IN_STEP,
                 .effect = is_undefined && effect ? record_copy(Difference_type(), effect) : NULL};
}

Fault routes_find_fault(const Round *round, const Subject *subject) {
  Retrial retrial = {.engine = round->engine,
                     .subject = subject,
                     .versions = {{subject->plan, subject->function},
                                  {round->plan, functions_find(round->functions, subject->name)}},
                     .one = samples_that_show(subject->samples, subject->finding),
                     .goes_backwards = subject_runs_backwards(subject, round->functions)};
  Fault fault =
      subject->function->is_model ? retry_model(&retrial) : retry(&retrial, subject->finding);
  executable_clear(&retrial.usual[0]);
  executable_clear(&retrial.usual[1]);
  return fault;
}
