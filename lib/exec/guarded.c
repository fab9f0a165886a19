#include "lib/exec/guarded.h"

#include <fnmatch.h>

#include "lib/lower/lower.h"
#include "lib/protocol/counts.h"

/// The ops whose preconditions lib/worker/guards knows, if they have any, and the exceptions.
static const char KNOWN_OPS[] = "@(affine|arith|bufferization|builtin|cf|complex|func|index|linalg|"
                                "llvm|math|memref|scf|tensor|transform|ub|vector).*";
static const char UNKNOWN_OPS[] =
    "@(*.dma_*|*.scatter|*.gather|*.reshape|linalg.winograd_*|memref.distinct_objects|"
    "vector.@(masked*|expandload|compressstore)|llvm.inline_asm|llvm.intr.matrix.*)";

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

static Plan *lower_to_llvm(Engine *engine, const Plan *plan, bool is_model, GError **error) {
  if (!is_model)
    return lower_to(engine, plan, "llvm", error);
  g_autoptr(Plan) on_buffers =
      lower_search(engine, plan,
                   (LowerOptions){.target = "llvm", .cautious = true, .only_buffers = true}, error);
  g_autoptr(Plan) in_kernels =
      on_buffers ? plan_with_step(on_buffers, STEP_OF_QUERY(make_kernels, NULL)) : NULL;
  return in_kernels ? lower_to(engine, in_kernels, "llvm", error) : NULL;
}

/// TOSA's ops are guarded as the linalg ops that they become.
static Plan *lower_with_assertions(Engine *engine, Plan *plan, bool has_tosa, Strictness strictness,
                                   bool is_model, GError **error) {
  g_autoptr(Plan) ready = has_tosa ? lower_to(engine, plan, "linalg", error) : plan_ref(plan);
  if (!ready)
    return NULL;
  Guarding guarding = {.with_assumed = strictness == GUARD_ASSUMED};
  g_autoptr(Plan) asserted = plan_with_step(ready, STEP_OF_QUERY(assert_preconditions, &guarding));
  g_autoptr(Plan) kept = plan_with_step(asserted, STEP_OF_QUERY(keep_meaning, NULL));
  return lower_to_llvm(engine, kept, is_model, error);
}

void guard_gaps_clear(GuardGaps *gaps) {
  g_clear_pointer(&gaps->missing, g_free);
  g_clear_pointer(&gaps->unknown_ops, g_free);
}

Plan *guarded_lowering(Engine *engine, const Plan *plan, Strictness strictness, bool is_model,
                       GuardGaps *gaps, GError **error) {
  const Census *census = engine_census(engine, plan, plan_length(plan), error);
  if (!census)
    return NULL;
  gaps->unknown_ops = unknown_ops(census);
  bool has_tosa = counts_matching(census->ops, "tosa.*");
  g_autoptr(Plan) named = plan_with_step(plan, STEP_OF_QUERY(name_locations, NULL));
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "adding guards,", 0);
  g_autoptr(GError) failure = NULL;
  Plan *lowered = lower_with_assertions(engine, named, has_tosa, strictness, is_model, &failure);
  if (lowered)
    return lowered;
  if (failure_kind(failure) == FAILURE_INTERRUPTED || engine_has_total_limit(engine)) {
    fail_with(error, &failure);
    return NULL;
  }
  gaps->missing = g_strndup(failure->message, strcspn(failure->message, "\n"));
  return lower_to_llvm(engine, named, is_model, error);
}
