// The preconditions of loops.
#include "lib/worker/guards/ops/rules.h"

static const char PROGRESS[] = "its step must be positive, and its counter must not overflow";

static void guard_for(Guard *guard) {
  MlirValue step = operand(guard, 2);
  Term *(*precedes)(Term *, Term *) =
      mlirAttributeIsNull(op_attribute(guard->op, "unsignedCmp")) ? less : below;
  require(guard, precedes(number(0), term_of(step)));
  if (term_always_holds(guard->condition))
    return; // Its counter is an index, and so it runs for too long before that overflows.
  guard_assert(guard, PROGRESS);
  MlirBlock body = op_first_block(guard->op);
  guard->at = mlirBlockGetTerminator(body);
  Term *counter = term_of(mlirBlockGetArgument(body, 0));
  require(guard, precedes(counter, plus(counter, term_of(step))));
}

static void guard_parallel(Guard *guard) {
  intptr_t loops = mlirBlockGetNumArguments(op_first_block(guard->op));
  for (intptr_t i = 2 * loops; i < 3 * loops; i++)
    require(guard, less(number(0), term_of(operand(guard, i))));
}

static void guard_forall(Guard *guard) {
  intptr_t next = 0;
  mixed_list(guard, "staticLowerBound", &next);
  mixed_list(guard, "staticUpperBound", &next);
  for (Term **step = mixed_list(guard, "staticStep", &next); *step; step++)
    require(guard, less(number(0), *step));
}

const Precondition scf_preconditions[] = {
    {.ops = "scf.for", .apply = guard_for, .kind = RULE_ASSUMED, .message = PROGRESS},
    {.ops = "scf.parallel", .apply = guard_parallel, .kind = RULE_ASSUMED, .message = PROGRESS},
    {.ops = "scf.forall", .apply = guard_forall, .kind = RULE_ASSUMED, .message = PROGRESS},
    {0}};
