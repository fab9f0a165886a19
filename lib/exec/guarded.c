#include "lib/exec/guarded.h"

#include <fnmatch.h>

#include "lib/lower/lower.h"
#include "lib/protocol/counts.h"

/// The ops whose preconditions lib/worker/guards knows, if they have any, and the exceptions.
static const char KNOWN_OPS[] = "@(affine|arith|bufferization|builtin|cf|complex|func|index|linalg|"
                                "llvm|math|memref|scf|tensor|transform|ub|vector).*";
static const char UNKNOWN_OPS[] = "@(*.dma_*|*.scatter|tensor.gather|linalg.winograd_*|"
                                  "memref.distinct_objects|llvm.inline_asm)";

static char *unknown_ops(const Census *census) {
  g_autoptr(GString) names = g_string_new(NULL);
  const char *name = NULL;
  json_t *count = NULL;
  json_object_foreach (census->ops, name, count)
    if (fnmatch(KNOWN_OPS, name, FNM_EXTMATCH) != 0 ||
        fnmatch(UNKNOWN_OPS, name, FNM_EXTMATCH) == 0)
      g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
  return names->len ? g_strdup(names->str) : NULL;
}

static Plan *lower_to(Engine *engine, const Plan *plan, const char *target, GError **error) {
  return lower_search(engine, plan, (LowerOptions){.target = target, .cautious = true}, error);
}

/// TOSA's ops are guarded as the linalg ops that they become.
static Plan *lower_with_assertions(Engine *engine, Plan *plan, bool has_tosa, Strictness strictness,
                                   GError **error) {
  g_autoptr(Plan) ready = has_tosa ? lower_to(engine, plan, "linalg", error) : plan_ref(plan);
  if (!ready)
    return NULL;
  Guarding guarding = {.with_assumed = strictness == GUARD_ASSUMED};
  g_autoptr(Plan) asserted = plan_with_step(ready, STEP_OF_QUERY(assert_preconditions, &guarding));
  g_autoptr(Plan) kept = plan_with_step(asserted, STEP_OF_QUERY(keep_meaning, NULL));
  return lower_to(engine, kept, "llvm", error);
}

void guard_gaps_clear(GuardGaps *gaps) {
  g_clear_pointer(&gaps->missing, g_free);
  g_clear_pointer(&gaps->unknown_ops, g_free);
}

Plan *guarded_lowering(Engine *engine, const Plan *plan, Strictness strictness, GuardGaps *gaps,
                       GError **error) {
  const Census *census = engine_census(engine, plan, plan_length(plan), error);
  if (!census)
    return NULL;
  gaps->unknown_ops = unknown_ops(census);
  bool has_tosa = counts_matching(census->ops, "tosa.*");
  g_autoptr(Plan) named = plan_with_step(plan, STEP_OF_QUERY(name_locations, NULL));
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "adding guards,", 0);
  g_autoptr(GError) failure = NULL;
  Plan *lowered = lower_with_assertions(engine, named, has_tosa, strictness, &failure);
  if (lowered)
    return lowered;
  if (failure_kind(failure) == FAILURE_INTERRUPTED) {
    fail_with(error, &failure);
    return NULL;
  }
  gaps->missing = g_strndup(failure->message, strcspn(failure->message, "\n"));
  return lower_to(engine, named, "llvm", error);
}
