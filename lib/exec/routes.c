#include "lib/exec/routes.h"

#include "lib/lower/lower.h"
#include "lib/lower/trial.h"
#include "lib/pipeline/resolve.h"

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
  Engine *engine;
  const Version *versions;
  Samples one; // The sample that shows the difference.
  Executable usual[2];
} Inquiry;

/// Null if it cannot be run so.
static Finding *run(const Inquiry *inquiry, int side, const Executable *executable,
                    CompareRequest request) {
  Callee callee = executable_callee(executable, inquiry->versions[side].function, &inquiry->one);
  request.callees = (CalleeList){&callee, 1};
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  if (!engine_ask(inquiry->engine, &EXECUTION(compare, executable, &request), &reply, &failure))
    return failure_detail(failure)->in_program
               ? record_copy(Finding_type(), &(Finding){.difference = failure->message})
               : NULL;
  const Finding *finding = REPLY(compare, &reply)->each.at;
  return finding->obstacle ? NULL : record_copy(Finding_type(), finding);
}

/// Null if the usual lowering of that side has no such pass, or the detour leads nowhere.
static Finding *run_detour(const Inquiry *inquiry, int side, size_t detour) {
  const Executable *usual = &inquiry->usual[side];
  int number = usual->first + 1;
  while (number <= plan_length(usual->lowered) &&
         g_strcmp0(plan_step(usual->lowered, number)->name, detours[detour].pass) != 0)
    number++;
  if (number > plan_length(usual->lowered))
    return NULL;
  g_autoptr(GError) failure = NULL;
  g_autoptr(Plan) before = plan_truncate(usual->lowered, number - 1);
  const Census *census = engine_census(inquiry->engine, before, number - 1, &failure);
  g_autoptr(GPtrArray) steps =
      census ? trial_place(before, detours[detour].alternative, census) : NULL;
  g_autoptr(Plan) start = steps ? plan_splice(before, number, 0, steps) : NULL;
  g_autoptr(Plan) lowered = start ? lower_search(inquiry->engine, start,
                                                 (LowerOptions){"llvm", .cautious = true}, &failure)
                                  : NULL;
  return lowered ? run(inquiry, side, &(Executable){lowered, .renamed = usual->renamed},
                       (CompareRequest){0})
                 : NULL;
}

/// A lowering pass is at fault if the two versions agree once it is replaced.
static bool blame_lowering(const Inquiry *inquiry, const Finding *finding, Fault *fault) {
  const Plan *plan = inquiry->versions[1].plan;
  const char *suspect = plan_length(plan) ? plan_step(plan, plan_length(plan))->leaf : "";
  for (size_t i = 0; i < G_N_ELEMENTS(detours); i++) {
    // The suspect cannot be its own witness.
    if (strncmp(suspect, detours[i].alternative, strcspn(detours[i].alternative, "{")) == 0)
      continue;
    g_autoptr(Finding) before = run_detour(inquiry, 0, i);
    g_autoptr(Finding) after = run_detour(inquiry, 1, i);
    const char *first = before ? before->difference : NULL,
               *second = after ? after->difference : finding->difference;
    if (g_strcmp0(first, second) != 0 || (first && strcmp(first, finding->difference) != 0))
      continue;
    *fault =
        (Fault){FAULT_IN_LOWERING, detours[i].pass, detours[i].alternative, .is_before = first};
    return true;
  }
  return false;
}

static bool prepare(const Inquiry *inquiry, int side, Lowering how, Executable *executable) {
  g_autoptr(GError) failure = NULL;
  const Version *version = &inquiry->versions[side];
  return executable_prepare(inquiry->engine, version->plan, STRINGS(version->function->name), how,
                            executable, &failure);
}

static Fault inquire(Inquiry *inquiry, const Finding *finding) {
  Fault fault = {FAULT_UNKNOWN};
  if (!prepare(inquiry, 0, LOWER_CAUTIOUSLY, &inquiry->usual[0]) ||
      !prepare(inquiry, 1, LOWER_CAUTIOUSLY, &inquiry->usual[1]))
    return fault;
  g_auto(Executable) guarded = {0};
  g_autoptr(Finding) watched = prepare(inquiry, 1, LOWER_GUARDED, &guarded)
                                   ? run(inquiry, 1, &guarded, (CompareRequest){.is_guarded = true})
                                   : NULL;
  bool is_undefined = watched && watched->is_undefined;
  if (!is_undefined && blame_lowering(inquiry, finding, &fault))
    return fault;
  // The first version ran with guards and the second without. Each now takes the other's route.
  g_autoptr(Finding) before = run(inquiry, 0, &inquiry->usual[0], (CompareRequest){0});
  g_autoptr(Finding) after = watched && watched->difference ? g_steal_pointer(&watched)
                                                            : run(inquiry, 1, &inquiry->usual[1],
                                                                  (CompareRequest){.level = 2});
  if (before && !before->difference && after && after->difference)
    fault = (Fault){FAULT_IN_STEP, .undefined = is_undefined ? g_strdup(after->difference) : NULL};
  return fault;
}

Fault routes_find_fault(Engine *engine, const Version versions[2], const Samples *samples,
                        const Finding *finding) {
  Inquiry inquiry = {engine, versions, samples_that_show(samples, finding)};
  Fault fault = inquire(&inquiry, finding);
  executable_clear(&inquiry.usual[0]);
  executable_clear(&inquiry.usual[1]);
  return fault;
}

static bool has_like(const GPtrArray *steps, guint first, const char *pass) {
  for (guint i = first; steps && i < steps->len; i++) {
    const char *name = ((const Step *)steps->pdata[i])->name ?: "";
    // convert-to-llvm has the patterns of the passes that convert one dialect each.
    if (strcmp(name, pass) == 0 ||
        (g_str_has_suffix(name, "-to-llvm") && g_str_has_suffix(pass, "-to-llvm")))
      return true;
  }
  return false;
}

static bool is_in_lowering(const Step *pass, void *reference) {
  const Executable *executable = reference;
  const Plan *lowered = executable->lowered;
  return has_like(lowered->steps, executable->first, pass->name) ||
         has_like(lowered->source->absorbed, 0, pass->name);
}

bool routes_share_step(const Executable *reference, const Step *step) {
  return step_any_pass(step, is_in_lowering, (void *)reference);
}
