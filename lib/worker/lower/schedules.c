// Finding the transform schedules in a module.
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"

HANDLE_QUERY(schedules) {
  g_autoptr(GPtrArray) others = g_ptr_array_new(); // A list of symbols for each depth.
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 1; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i), parent = mlirOperationGetParentOperation(op);
    if (strcmp(op_name(parent), MODULE_OP) != 0 || !op_symbol(op))
      continue;
    int depth = 0;
    while (!mlirOperationIsNull(parent = mlirOperationGetParentOperation(parent)))
      depth++;
    while (reply->depths.count <= depth) {
      LIST_APPEND(reply->depths, (ModuleDepth){0});
      g_ptr_array_add(others, g_ptr_array_new_null_terminated(1, NULL, true));
    }
    if (g_str_has_prefix(op_name(op), "transform."))
      reply->depths.at[depth].has_schedule = true;
    else
      g_ptr_array_add(others->pdata[depth], (gpointer)op_symbol(op));
  }
  for (guint i = 0; i < others->len; i++)
    reply->depths.at[i].other_symbols = (const char *const *)((GPtrArray *)others->pdata[i])->pdata;
  return true;
}
