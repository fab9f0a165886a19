#include "lib/worker/guards/ops/rules.h"

#include <fnmatch.h>

#include "lib/worker/guards/ops/misfit.h"

void require(Guard *guard, Term *condition) {
  guard->condition = both(guard->condition, condition);
}

void guard_assert(Guard *guard, const char *message) {
  if (term_always_holds(guard->condition))
    return;
  MlirContext context = mlirOperationGetContext(guard->op);
  MlirValue holds = term_build(guard->condition, mlirIntegerTypeGet(context, 1), guard->at);
  MlirOperation assertion = op_add(
      guard->at, (NewOp){.name = "cf.assert",
                         .operands = &holds,
                         .count = 1,
                         .key = "msg",
                         .attribute = mlirStringAttrGet(context, span_of(message ?: MISFIT))});
  mlirOperationSetLocation(assertion, mlirOperationGetLocation(guard->op));
  guard->condition = number(1);
}

Term *element_count(MlirValue shaped) {
  Term *count = number(1);
  for (int64_t i = 0; i < rank_of(shaped); i++)
    count = times(count, size_of(shaped, i));
  return count;
}

Term **operand_terms(const Guard *guard, intptr_t first) {
  intptr_t count = mlirOperationGetNumOperands(guard->op) - first;
  Term **terms = g_new0(Term *, count + 1);
  for (intptr_t i = 0; i < count; i++)
    terms[i] = term_of(operand(guard, first + i));
  return terms;
}

intptr_t list_length(const Guard *guard, const char *name) {
  MlirAttribute list = op_attribute(guard->op, name);
  return mlirAttributeIsNull(list) ? 0 : mlirDenseArrayGetNumElements(list);
}

Term **mixed_list(const Guard *guard, const char *name, intptr_t *next) {
  intptr_t count = list_length(guard, name);
  Term **terms = g_new0(Term *, count + 1);
  for (intptr_t i = 0; i < count; i++) {
    int64_t entry = mlirDenseI64ArrayGetElement(op_attribute(guard->op, name), i);
    terms[i] =
        mlirShapedTypeIsDynamicSize(entry) ? term_of(operand(guard, (*next)++)) : number(entry);
  }
  return terms;
}

void require_same_shapes(Guard *guard) {
  for (intptr_t i = 1; i < mlirOperationGetNumOperands(guard->op); i++) {
    MlirValue a = operand(guard, i - 1), b = operand(guard, i);
    for (int64_t dimension = 0; dimension < MIN(rank_of(a), rank_of(b)); dimension++)
      require(guard, equal(size_of(a, dimension), size_of(b, dimension)));
  }
}

void require_indices_inside(Guard *guard) {
  intptr_t base = fnmatch("*.@(store|insert|atomic_rmw)", op_name(guard->op), FNM_EXTMATCH) == 0;
  MlirValue shaped = operand(guard, base);
  for (int64_t i = 0; i < rank_of(shaped); i++)
    require(guard, below(term_of(operand(guard, base + 1 + i)), size_of(shaped, i)));
}
