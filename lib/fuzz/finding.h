// What a variant shows, and making a reproducer of it.
#ifndef MLIRSH_FUZZ_FINDING_H
#define MLIRSH_FUZZ_FINDING_H

#include "lib/fuzz/fuzz.h"

typedef enum { OUTCOME_UNTRIED, OUTCOME_UNKNOWN, OUTCOME_RIGHT, OUTCOME_FAULT } Outcome;

typedef struct {
  Outcome outcome;
  // For a fault:
  GError *failure;
  char *group; ///< The same for variants that show the same fault.
  char *culprit;
  double seconds; ///< What a step may take.
} Judgement;

void judgement_clear(Judgement *judgement);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Judgement, judgement_clear)

/// The steps of the seed, on another text.
Plan *variant_plan(const Plan *seed, const char *text);

/// Runs the steps, and checks them if they succeed. It gives up on what takes over `seconds`.
Judgement variant_judge(Session *session, Plan *plan, double seconds);

/// Whether the source is to blame for the fault, and not the pass.
bool variant_asks_for_it(Session *session, Plan *plan, const Judgement *judgement);

/// Reduces the variant, and gives what FuzzOrder.on_finding gets.
json_t *variant_report(Session *session, Plan *plan, const Judgement *judgement, GError **error);

#endif
