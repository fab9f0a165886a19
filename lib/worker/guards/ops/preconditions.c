// Putting assertions before ops, of what each requires of its operands.
#include <fnmatch.h>

#include "lib/worker/guards/ops/rules.h"
#include "lib/worker/ir/query.h"

static GPtrArray *preconditions_of(const char *op, bool with_assumed) {
  // A cast's rank is asserted before its layout is read.
  static const Precondition *const lists[] = {shaped_preconditions, memref_preconditions,
                                              affine_preconditions, linalg_preconditions,
                                              vector_preconditions, scf_preconditions};
  GPtrArray *found = g_ptr_array_new();
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    for (const Precondition *each = lists[i]; each->ops; each++)
      if ((with_assumed || each->kind == RULE_STATED) && fnmatch(each->ops, op, FNM_EXTMATCH) == 0)
        g_ptr_array_add(found, (gpointer)each);
  return found;
}

/// Some regions admit no other ops than their own.
static MlirOperation place_for(MlirOperation op) {
  MlirOperation parent = mlirOperationGetParentOperation(op);
  return g_strv_contains(STRINGS("vector.mask", "scf.forall.in_parallel"), op_name(parent)) ? parent
                                                                                            : op;
}

HANDLE_QUERY(assert_preconditions) {
  g_autoptr(GHashTable) by_name =
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 1; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    const char *name = op_name(op);
    if (request->with_assumed && op_is(op, "@(vector|memref).*@(load|store|gather|scatter)") &&
        !mlirAttributeIsNull(op_attribute(op, "alignment")))
      return fail(error, FAILURE_UNSUPPORTED, "%s states an alignment", name);
    if (!g_hash_table_contains(by_name, name))
      g_hash_table_insert(by_name, (gpointer)name, preconditions_of(name, request->with_assumed));
    const GPtrArray *preconditions = g_hash_table_lookup(by_name, name);
    EACH (const Precondition, each, preconditions) {
      Guard guard = {.op = op, .at = place_for(op), .condition = number(1)};
      each->apply(&guard);
      guard_assert(&guard, each->message);
    }
  }
  return true;
}
