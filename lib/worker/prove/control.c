#include "lib/worker/prove/control.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/prove/affine.h"
#include "lib/worker/prove/floats.h"
#include "lib/worker/prove/integers.h"
#include "lib/worker/prove/vectors.h"

enum { MOST_TRIPS = 64, MOST_DEPTH = 32, MOST_BLOCKS = 1000 };

/// A point at which paths meet, and the values that they bring.
typedef struct {
  Term condition; // No term until a path has come.
  LanesList values;
} Meeting;

static void arrive(Meeting *meeting, Term condition, LanesList values) {
  if (condition == NEVER)
    return;
  LanesList merged = {0};
  for (int i = 0; meeting->condition && i < values.count; i++) {
    Lanes lanes = {g_new(Lane, values.at[i].count), values.at[i].count};
    for (int j = 0; j < lanes.count; j++)
      lanes.at[j] = lane_choose(condition, values.at[i].at[j], meeting->values.at[i].at[j]);
    LIST_APPEND(merged, lanes);
  }
  *meeting = meeting->condition ? (Meeting){term_or(meeting->condition, condition), merged}
                                : (Meeting){condition, values};
}

static LanesList operands_of(const Encoder *encoder, MlirOperation op, int first, intptr_t count) {
  LanesList values = {0};
  for (int i = first; i < first + count; i++)
    LIST_APPEND(values, encoder_operand(encoder, op, i));
  return values;
}

static LanesList operands_from(const Encoder *encoder, MlirOperation op, int first) {
  return operands_of(encoder, op, first, mlirOperationGetNumOperands(op) - first);
}

static Term decided_by(Encoder *encoder, Lane lane) {
  encoder_undefined_if(encoder, lane.poison, "branches on poison");
  return lane.value;
}

static Term first_operand_decides(Encoder *encoder) {
  return decided_by(encoder, encoder_operand(encoder, encoder->op, 0).at[0]);
}

/// The condition of each way on from the present op: its successors or its regions. A switch has
/// its default first. Null if it is no such op.
static Term *ways_on(Encoder *encoder, intptr_t count) {
  MlirOperation op = encoder->op;
  const char *name = op_name(op);
  Term *ways = g_new0(Term, count + 2);
  ways[0] = ALWAYS;
  if (g_strv_contains(STRINGS("cf.cond_br", "scf.if", "affine.if"), name)) {
    ways[0] = strcmp(name, "affine.if") == 0 ? decided_by(encoder, affine_condition(encoder))
                                             : first_operand_decides(encoder);
    ways[1] = term_not(ways[0]);
  } else if (g_strv_contains(STRINGS("cf.switch", "scf.index_switch"), name)) {
    Term flag = first_operand_decides(encoder);
    for (int i = 1; i < count; i++) {
      Term label =
          strcmp(name, "cf.switch") == 0
              ? dense_term(op_attribute(op, "case_values"), term_width(flag), i - 1)
              : term_like(flag, mlirDenseI64ArrayGetElement(op_attribute(op, "cases"), i - 1));
      ways[i] = term_and(ways[0], term_binary(TERM_EQ, flag, label));
      ways[0] = term_and(ways[0], term_differs(flag, label));
    }
  } else if (!g_strv_contains(STRINGS("cf.br", "scf.execute_region"), name)) {
    encoder_refuse_op(encoder);
    g_clear_pointer(&ways, g_free);
  }
  return ways;
}

static bool encode_op(Encoder *encoder, MlirOperation op);

/// The blocks of a region that control can come to.
typedef struct {
  GPtrArray *order;     // Each comes after its successors.
  GHashTable *meetings; // By block; null while its successors are being visited.
} Blocks;

static bool visit(Encoder *encoder, Blocks *blocks, MlirBlock block) {
  gpointer meeting = NULL;
  if (g_hash_table_lookup_extended(blocks->meetings, block.ptr, NULL, &meeting))
    return meeting || encoder_refuse(encoder, "its branches form a loop");
  if (g_hash_table_size(blocks->meetings) > MOST_BLOCKS)
    return encoder_refuse(encoder, "it is too large for the solver");
  g_hash_table_insert(blocks->meetings, block.ptr, NULL);
  MlirOperation last = mlirBlockGetTerminator(block);
  if (mlirOperationIsNull(last))
    return encoder_refuse(encoder, "the solver does not know the last op of a block");
  for (int i = 0; i < mlirOperationGetNumSuccessors(last); i++)
    if (!visit(encoder, blocks, mlirOperationGetSuccessor(last, i)))
      return false;
  g_hash_table_insert(blocks->meetings, block.ptr, g_new0(Meeting, 1));
  g_ptr_array_add(blocks->order, block.ptr);
  return true;
}

static bool leave_block(Encoder *encoder, const Blocks *blocks, Term condition, Meeting *end) {
  MlirOperation op = encoder->op;
  if (g_strv_contains(STRINGS("func.return", "scf.yield", "affine.yield"), op_name(op))) {
    arrive(end, condition, operands_from(encoder, op, 0));
    return true;
  }
  if (strcmp(op_name(op), "ub.unreachable") == 0) {
    encoder_undefined_if(encoder, ALWAYS, "is reached");
    return true;
  }
  g_autofree Term *ways = ways_on(encoder, mlirOperationGetNumSuccessors(op));
  int first = strcmp(op_name(op), "cf.br") != 0;
  for (int i = 0; ways && i < mlirOperationGetNumSuccessors(op); i++) {
    MlirBlock next = mlirOperationGetSuccessor(op, i);
    LanesList values = operands_of(encoder, op, first, mlirBlockGetNumArguments(next));
    arrive(g_hash_table_lookup(blocks->meetings, next.ptr), term_and(condition, ways[i]), values);
    first += values.count;
  }
  return ways;
}

/// Follows a region where `condition` holds, and brings what it yields to `end`.
static bool encode_region(Encoder *encoder, MlirRegion region, Term condition, LanesList arguments,
                          Meeting *end) {
  MlirBlock entry = mlirRegionGetFirstBlock(region);
  if (mlirBlockIsNull(entry) || condition == NEVER) {
    arrive(end, condition, arguments);
    return true;
  }
  g_autoptr(GPtrArray) order = g_ptr_array_new();
  g_autoptr(GHashTable) meetings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  Blocks blocks = {order, meetings};
  if (++encoder->depth > MOST_DEPTH)
    return encoder_refuse(encoder, "its calls or regions nest too deeply for the solver");
  if (!visit(encoder, &blocks, entry))
    return false;
  MlirOperation owner = encoder->op;
  Term reached = encoder->reached;
  arrive(g_hash_table_lookup(meetings, entry.ptr), condition, arguments);
  for (guint i = order->len; i-- > 0;) {
    MlirBlock block = {order->pdata[i]};
    const Meeting *start = g_hash_table_lookup(meetings, block.ptr);
    if (!start->condition)
      continue;
    for (int j = 0; j < start->values.count; j++)
      encoder_bind(encoder, mlirBlockGetArgument(block, j), start->values.at[j]);
    encoder->reached = term_and(reached, start->condition);
    MlirOperation last = mlirBlockGetTerminator(block);
    EACH_CHILD_OP (op, block)
      if (op.ptr != last.ptr && !encode_op(encoder, op))
        return false;
    encoder->op = last;
    if (!leave_block(encoder, &blocks, start->condition, end))
      return false;
  }
  encoder->op = owner;
  encoder->reached = reached;
  encoder->depth--;
  return true;
}

/// There are no values if no path came to the end.
static bool give_results(Encoder *encoder, LanesList values) {
  for (int i = 0; i < mlirOperationGetNumResults(encoder->op); i++)
    encoder_bind(encoder, mlirOperationGetResult(encoder->op, i),
                 i < values.count ? values.at[i] : encoder_result(encoder, i));
  return true;
}

static bool encode_choice(Encoder *encoder) {
  MlirOperation op = encoder->op;
  g_autofree Term *ways = ways_on(encoder, mlirOperationGetNumRegions(op));
  Meeting end = {0};
  for (int i = 0; ways && i < mlirOperationGetNumRegions(op); i++)
    if (!encode_region(encoder, mlirOperationGetRegion(op, i), ways[i], (LanesList){0}, &end))
      return false;
  return ways && give_results(encoder, end.values);
}

static bool is_fixed(Lane lane) {
  return term_node(lane.value).kind == TERM_CONSTANT && lane.poison == NEVER;
}

/// The values that it carries are the operands from `first` on.
static bool unroll(Encoder *encoder, Lane lower, Lane upper, Lane step, int first) {
  MlirOperation op = encoder->op;
  encoder->indices = INDICES_NOT_NEGATIVE;
  bool is_signed = mlirAttributeIsNull(op_attribute(op, "unsignedCmp"));
  if (!is_fixed(lower) || !is_fixed(upper) || !is_fixed(step))
    return encoder_refuse(encoder, "the bounds of a loop are not constant");
  if (term_is_below(step.value, 1) == ALWAYS)
    return encoder_refuse(encoder, "the step of a loop is not positive");
  LanesList carried = operands_from(encoder, op, first);
  Term index = lower.value;
  for (int trip = 0; term_binary(is_signed ? TERM_SLT : TERM_ULT, index, upper.value) == ALWAYS;
       trip++) {
    if (trip == MOST_TRIPS)
      return encoder_refuse(encoder, "a loop runs more than %d times", MOST_TRIPS);
    if (integers_overflow(TERM_ADD, index, step.value, is_signed) == ALWAYS)
      return encoder_refuse(encoder, "the counter of a loop overflows");
    Lanes counter = {0};
    LIST_APPEND(counter, lane_of(index));
    LanesList arguments = {0};
    LIST_APPEND(arguments, counter);
    EACH_ITEM (value, carried)
      LIST_APPEND(arguments, *value);
    Meeting end = {0};
    if (!encode_region(encoder, mlirOperationGetRegion(op, 0), ALWAYS, arguments, &end))
      return false;
    carried = end.values;
    index = term_binary(TERM_ADD, index, step.value);
  }
  return give_results(encoder, carried);
}

static bool encode_scf_for(Encoder *encoder) {
  MlirOperation op = encoder->op;
  return unroll(encoder, encoder_operand(encoder, op, 0).at[0],
                encoder_operand(encoder, op, 1).at[0], encoder_operand(encoder, op, 2).at[0], 3);
}

static bool encode_affine_for(Encoder *encoder) {
  int first = 0;
  Lane lower = affine_extreme(encoder, "lowerBoundMap", &first, false);
  Lane upper = affine_extreme(encoder, "upperBoundMap", &first, true);
  int64_t step = mlirIntegerAttrGetValueInt(op_attribute(encoder->op, "step"));
  return unroll(encoder, lower, upper, lane_of(term_like(lower.value, step)), first);
}

MlirOperation control_find_function(Encoder *encoder, const char *name) {
  const Module *module = encoder->module;
  EACH_BLOCK (block, module->op)
    EACH_CHILD_OP (op, block) {
      if (g_strcmp0(op_symbol(op), name) != 0)
        continue;
      if (strcmp(op_name(op), "func.func") != 0)
        encoder_refuse(encoder, "the solver does not know %s", op_name(op));
      else if (mlirBlockIsNull(op_first_block(op)))
        encoder_refuse(encoder, "@%s has no body", name);
      else if (!module->verified && !mlirOperationVerify(op))
        encoder_refuse(encoder, "@%s is not valid", name);
      else
        return op;
    }
  encoder_refuse(encoder, "there is no function @%s", name);
  return (MlirOperation){NULL};
}

bool control_call(Encoder *encoder, MlirOperation function, LanesList arguments,
                  LanesList *results) {
  GHashTable *outer = encoder->values;
  g_autoptr(GHashTable) values = encoder->values = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  Meeting end = {0};
  bool done = encode_region(encoder, mlirOperationGetRegion(function, 0), ALWAYS, arguments, &end);
  encoder->values = outer;
  *results = end.values;
  return done;
}

/// Verifying a function does not compare its calls with their callees.
static bool call_fits(MlirOperation call, MlirOperation callee) {
  MlirType type = mlirTypeAttrGetValue(op_attribute(callee, "function_type"));
  bool fits = mlirOperationGetNumOperands(call) == mlirFunctionTypeGetNumInputs(type) &&
              mlirOperationGetNumResults(call) == mlirFunctionTypeGetNumResults(type);
  for (int i = 0; fits && i < mlirOperationGetNumOperands(call); i++)
    fits = mlirTypeEqual(mlirValueGetType(mlirOperationGetOperand(call, i)),
                         mlirFunctionTypeGetInput(type, i));
  for (int i = 0; fits && i < mlirOperationGetNumResults(call); i++)
    fits = mlirTypeEqual(mlirValueGetType(mlirOperationGetResult(call, i)),
                         mlirFunctionTypeGetResult(type, i));
  return fits;
}

static bool encode_call(Encoder *encoder) {
  MlirOperation op = encoder->op;
  g_autofree char *name = span_copy(mlirFlatSymbolRefAttrGetValue(op_attribute(op, "callee")));
  MlirOperation callee = control_find_function(encoder, name);
  if (mlirOperationIsNull(callee))
    return false;
  if (!call_fits(op, callee))
    return encoder_refuse(encoder, "a call of @%s is not valid", name);
  LanesList results = {0};
  return control_call(encoder, callee, operands_from(encoder, op, 0), &results) &&
         give_results(encoder, results);
}

static bool encode_op(Encoder *encoder, MlirOperation op) {
  encoder->op = op;
  int work = 1;
  for (int i = 0; i < mlirOperationGetNumResults(op); i++) {
    int width = 0, count = 0;
    if (!encoder_measure(encoder, mlirValueGetType(mlirOperationGetResult(op, i)), &width, &count))
      return false;
    work += count - 1;
  }
  if (!encoder_spend(encoder, work))
    return false;
  const char *name = op_name(op);
  if (strcmp(name, "func.call") == 0)
    return encode_call(encoder);
  if (strcmp(name, "scf.for") == 0)
    return encode_scf_for(encoder);
  if (strcmp(name, "affine.for") == 0)
    return encode_affine_for(encoder);
  if (mlirOperationGetNumRegions(op))
    return encode_choice(encoder);
  if (g_strv_contains(STRINGS("affine.apply", "affine.min", "affine.max"), name)) {
    Lane extreme = affine_extreme(encoder, "map", &(int){0}, strcmp(name, "affine.min") == 0);
    encoder_result(encoder, 0).at[0] = extreme;
    return true;
  }
  if (floats_know(op))
    return floats_encode(encoder);
  return text_matches_any(name, STRINGS("vector.*", "tensor.*")) ? vectors_encode(encoder)
                                                                 : integers_encode(encoder);
}
