// The preconditions of loops, and the order of parallel ones.
#include "lib/worker/guards/ops/rules.h"
#include "lib/worker/ir/query.h"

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

/// The bounds and steps of an scf.parallel or scf.forall.
typedef struct {
  intptr_t count;
  Term **lower, **upper, **step;
} Ranges;

static Ranges ranges_of(const Guard *guard) {
  if (op_is(guard->op, "scf.parallel")) {
    intptr_t count = mlirBlockGetNumArguments(op_first_block(guard->op));
    Term **terms = operand_terms(guard, 0);
    return (Ranges){count, terms, terms + count, terms + 2 * count};
  }
  intptr_t next = 0;
  Ranges ranges = {list_length(guard, "staticStep"), mixed_list(guard, "staticLowerBound", &next)};
  ranges.upper = mixed_list(guard, "staticUpperBound", &next);
  ranges.step = mixed_list(guard, "staticStep", &next);
  return ranges;
}

static void guard_parallel(Guard *guard) {
  Ranges ranges = ranges_of(guard);
  for (intptr_t i = 0; i < ranges.count; i++)
    require(guard, less(number(0), ranges.step[i]));
}

static void reverse(MlirOperation loop) {
  Guard guard = {.op = loop};
  Ranges ranges = ranges_of(&guard);
  MlirBlock body = op_first_block(loop);
  MlirOperation first = mlirBlockGetFirstOperation(body);
  for (intptr_t i = 0; i < ranges.count; i++) {
    MlirValue counter = mlirBlockGetArgument(body, i);
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(MlirOpOperand));
    for (MlirOpOperand use = mlirValueGetFirstUse(counter); !mlirOpOperandIsNull(use);
         use = mlirOpOperandGetNextUse(use))
      g_array_append_val(uses, use);
    Term *span = minus(minus(ranges.upper[i], number(1)), ranges.lower[i]);
    Term *last = plus(ranges.lower[i], minus(span, modulo(span, ranges.step[i])));
    MlirValue mirrored = term_build(minus(last, minus(term_of(counter), ranges.lower[i])),
                                    index_type(&guard), first);
    for (guint k = 0; k < uses->len; k++) {
      MlirOpOperand use = g_array_index(uses, MlirOpOperand, k);
      mlirOperationSetOperand(mlirOpOperandGetOwner(use), mlirOpOperandGetOperandNumber(use),
                              mirrored);
    }
  }
}

HANDLE_QUERY(reverse_parallel_loops) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 1; i < ops->len; i++)
    if (op_is(op_at(ops, i), "scf.@(parallel|forall)"))
      reverse(op_at(ops, i));
  return true;
}

const Precondition scf_preconditions[] = {
    {.ops = "scf.for", .apply = guard_for, .kind = RULE_ASSUMED, .message = PROGRESS},
    {.ops = "scf.@(parallel|forall)",
     .apply = guard_parallel,
     .kind = RULE_ASSUMED,
     .message = PROGRESS},
    {0}};
