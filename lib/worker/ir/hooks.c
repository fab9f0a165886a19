#include "lib/worker/ir/hooks.h"

#include "lib/worker/ir/pattern_name.h"
#include "lib/worker/mlir/Probe.h"
#include "lib/worker/mlir/Rewrite.h"
#include "lib/worker/mlir/RewriteDrivers.h"
#include "lib/worker/mlir/Usage.h"

typedef struct {
  HookGroup group;
  const char *function;
  void (*provoke)(MlirContext context); // Fires the group's hook through that function alone.
  int hook;                             // Which one, where `provoke` fires several.
} Probe;

enum { FIRED_MAIN, FIRED_DEAD, FIRED_SIMPLIFY, FIRED_COUNT };

static const Probe probes[] = {
    {HOOKS_REWRITES, MLIRSH_APPLY_NAME, mlirshProbePattern},
    {HOOKS_REWRITES, MLIRSH_FOLD_NAME, mlirshProbeFold},
    {HOOKS_REWRITES, MLIRSH_FOLD_WITH_NAME, mlirshProbeFoldWithOperands},
    {HOOKS_DRIVERS, MLIRSH_GREEDY_NAME, mlirshProbeGreedy},
    {HOOKS_DRIVERS, MLIRSH_PARTIAL_NAME, mlirshProbeConversion},
    {HOOKS_DRIVERS, MLIRSH_IS_DEAD_NAME, mlirshProbeGreedy, FIRED_DEAD},
    {HOOKS_DRIVERS, MLIRSH_SIMPLIFY_NAME, mlirshProbeGreedy, FIRED_SIMPLIFY},
    {HOOKS_DIALECT_USE, MLIRSH_MAKE_OP_NAME, mlirshProbeMakeOp},
    {HOOKS_DIALECT_USE, MLIRSH_FIND_TYPE_NAME, mlirshProbeMakeType},
    {HOOKS_DIALECT_USE, MLIRSH_MAKE_ATTRIBUTE_NAME, mlirshProbeMakeAttribute},
    {HOOKS_DIALECT_USE, MLIRSH_FIND_DIALECT_NAME, mlirshProbeFindDialect},
};

static bool fired[FIRED_COUNT];

static void on_pattern_begin(MlirStringRef pattern G_GNUC_UNUSED, MlirOperation root G_GNUC_UNUSED,
                             bool conversion G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {}

static void on_pattern_end(bool applied, void *data G_GNUC_UNUSED) {
  fired[FIRED_MAIN] |= applied;
}

static void on_change(MlirOperation op G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {}

static void on_fold(MlirOperation op G_GNUC_UNUSED, bool in_place G_GNUC_UNUSED,
                    void *data G_GNUC_UNUSED) {
  fired[FIRED_MAIN] = true;
}

static void on_use(MlirDialect dialect G_GNUC_UNUSED) {
  fired[FIRED_MAIN] = true;
}

static void on_driver(bool conversion G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
  fired[FIRED_MAIN] = true;
}

static void on_dead(MlirOperation op G_GNUC_UNUSED, bool is_dead G_GNUC_UNUSED,
                    void *data G_GNUC_UNUSED) {
  fired[FIRED_DEAD] = true;
}

static void on_simplified(bool changed G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
  fired[FIRED_SIMPLIFY] = true;
}

static void on_nothing(void *data G_GNUC_UNUSED) {}

static void set_hooks(HookGroup group, bool on) {
  static const MlirshRewriteHooks rewrite_hooks = {.patternBegin = on_pattern_begin,
                                                   .patternEnd = on_pattern_end,
                                                   .created = on_change,
                                                   .erased = on_change,
                                                   .modified = on_change,
                                                   .folded = on_fold};
  static const MlirshDriverHooks driver_hooks = {.driverBegin = on_driver,
                                                 .driverEnd = on_nothing,
                                                 .checkedDead = on_dead,
                                                 .simplifyBegin = on_nothing,
                                                 .simplifyEnd = on_simplified};
  if (group == HOOKS_REWRITES)
    mlirshSetRewriteHooks(on ? &rewrite_hooks : NULL, NULL);
  else if (group == HOOKS_DRIVERS)
    mlirshSetDriverHooks(on ? &driver_hooks : NULL, NULL);
  else
    mlirshSetDialectUseHook(on ? on_use : NULL);
}

/// The first function of the group whose hook does not fire, or null.
static const char *find_silent(HookGroup group) {
  MlirContext scratch = mlirContextCreateWithThreading(false);
  set_hooks(group, true);
  const char *silent = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(probes) && !silent; i++) {
    if (probes[i].group != group)
      continue;
    memset(fired, 0, sizeof fired);
    probes[i].provoke(scratch);
    if (!fired[probes[i].hook])
      silent = probes[i].function;
  }
  set_hooks(group, false);
  mlirContextDestroy(scratch);
  return silent;
}

bool hooks_work(HookGroup group, GError **error) {
  static struct {
    bool is_known;
    const char *silent;
  } answers[HOOKS_DIALECT_USE + 1];
  if (!answers[group].is_known) {
    answers[group].silent = find_silent(group);
    answers[group].is_known = true;
    mlirshSetPatternNamer(pattern_identify);
  }
  if (!answers[group].silent)
    return true;
  return fail(error, FAILURE_UNSUPPORTED,
              "this build cannot watch %s: MLIR's calls of %s do not reach mlirsh",
              group == HOOKS_DIALECT_USE ? "the use of dialects" : "patterns and folds",
              answers[group].silent);
}
