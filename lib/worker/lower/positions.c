// Relating the ops of two steps by their locations.
#include "lib/support/json.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"

static MlirOperation producer_of(MlirOperation op) {
  if (!mlirOperationGetNumOperands(op))
    return op;
  MlirValue operand = mlirOperationGetOperand(op, 0);
  return mlirValueIsAOpResult(operand) ? mlirOpResultGetOwner(operand) : op;
}

HANDLE_QUERY(op_positions) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  OpMatcher matcher = op_matcher_new(request->glob);
  reply->ops = json_object();
  for (guint i = 0; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    if (!op_matches(matcher, op_name(op)))
      continue;
    if (request->of_producers)
      op = producer_of(op);
    if (!op_line(op))
      continue;
    g_autofree char *where = location_text(mlirOperationGetLocation(op));
    g_autofree char *key = g_utf8_make_valid(where, -1);
    if (!json_object_get(reply->ops, key))
      json_object_set_new(reply->ops, key, json_text(op_name(op)));
  }
  return true;
}
