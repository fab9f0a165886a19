#include "lib/exec/guarded.h"

#include "lib/lower/lower.h"
#include "lib/lower/trial.h"
#include "lib/protocol/counts.h"

static Plan *lower_to(Engine *engine, const Plan *plan, const char *target, GError **error) {
  return lower_search(engine, plan, (LowerOptions){target, false, true}, error);
}

// Each of these replaces `*plan` by one that is a stage further.

static bool take(Plan **plan, Plan *next) {
  if (next)
    plan_replace(plan, next);
  return next;
}

/// The copy remembers the first `used` steps, as a part of its lowering.
static bool rewrite(Engine *engine, Plan **plan, int used, const Question *question,
                    GError **error) {
  g_auto(Reply) reply = {0};
  if (!engine_ask(engine, question, &reply, error))
    return false;
  g_autoptr(Source) copy =
      source_derive((*plan)->source, "<copy>", span_of_bytes(reply.text), (*plan)->steps, used);
  return take(plan, plan_new(copy, (*plan)->anchor, NULL));
}

/// Adds a pass if the IR has ops or features that match a glob.
static bool add_pass(Engine *engine, Plan **plan, const char *glob, const char *pass,
                     GError **error) {
  const Census *census = engine_census(engine, *plan, plan_length(*plan), error);
  if (!census)
    return false;
  if (!counts_matching(*glob == ':' ? census->features : census->ops, glob))
    return true;
  g_autoptr(GPtrArray) steps = trial_place(*plan, pass, census);
  return take(plan, plan_splice(*plan, plan_length(*plan) + 1, 0, steps));
}

/// Static shapes leave thousands of assertions that cannot fail, and MLIR takes cubic time to name
/// their messages.
static bool drop_idle_checks(Engine *engine, Plan **plan, GError **error) {
  enum { FEW = 32 };
  int last = plan_length(*plan);
  const Census *census = engine_census(engine, *plan, last, error);
  return census &&
         (counts_matching(census->ops, "cf.assert") <= FEW ||
          rewrite(engine, plan, last, &QUESTION(drop_idle_assertions, *plan, last, NULL), error));
}

/// Brings the IR to the ops that have checks, and adds those.
static bool add_checks(Engine *engine, Plan **plan, bool has_tosa, GError **error) {
  return (!has_tosa || take(plan, lower_to(engine, *plan, "linalg", error))) &&
         add_pass(engine, plan, ":elementwise", "convert-elementwise-to-linalg", error) &&
         add_pass(engine, plan, "affine.*load", "lower-affine", error) &&
         add_pass(engine, plan, "affine.*store", "lower-affine", error) &&
         rewrite(engine, plan, plan_length(*plan),
                 &QUESTION(assert_preconditions, *plan, plan_length(*plan), NULL), error) &&
         add_pass(engine, plan, "*", MLIRSH_GUARDING_PASS, error) &&
         drop_idle_checks(engine, plan, error);
}

Plan *guarded_lowering(Engine *engine, const Plan *plan, GError **error) {
  const Census *census = engine_census(engine, plan, plan_length(plan), error);
  if (!census)
    return NULL;
  bool has_tosa = counts_matching(census->ops, "tosa.*");
  // The sparsifier takes no assertions in a kernel.
  bool is_sparse = counts_matching(census->features, ":sparse");
  g_autoptr(GError) failure = NULL;
  g_autoptr(Plan) named = plan_ref(plan);
  {
    g_auto(QuietScope) quiet = engine_begin_quiet(engine, "adding guards,", 0);
    if (rewrite(engine, &named, 0, &QUESTION(name_locations, plan, plan_length(plan), NULL),
                &failure) &&
        !is_sparse) {
      g_autoptr(Plan) checked = plan_ref(named);
      if (add_checks(engine, &checked, has_tosa, &failure) &&
          take(&checked, lower_to(engine, checked, "llvm", &failure)))
        return g_steal_pointer(&checked);
    }
  }
  if (failure && failure_kind(failure) == FAILURE_INTERRUPTED) {
    fail_with(error, &failure);
    return NULL;
  }
  return lower_to(engine, named, "llvm", error);
}
