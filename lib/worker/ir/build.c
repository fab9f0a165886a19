#include "lib/worker/ir/build.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

MlirOperation op_add(MlirOperation at, NewOp op) {
  mlirContextGetOrLoadDialect(mlirOperationGetContext(at), (Span){op.name, strcspn(op.name, ".")});
  MlirOperationState state = mlirOperationStateGet(span_of(op.name), mlirOperationGetLocation(at));
  mlirOperationStateAddOperands(&state, op.count, op.operands);
  if (op.infers_types)
    mlirOperationStateEnableResultTypeInference(&state);
  else
    mlirOperationStateAddResults(&state, !mlirTypeIsNull(op.type), &op.type);
  if (op.key) {
    MlirIdentifier key = mlirIdentifierGet(mlirOperationGetContext(at), span_of(op.key));
    mlirOperationStateAddAttributes(&state, 1, &(MlirNamedAttribute){key, op.attribute});
  }
  MlirOperation added = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(at), at, added);
  return added;
}

MlirValue value_add(MlirOperation at, NewOp op) {
  return mlirOperationGetResult(op_add(at, op), 0);
}

MlirOperation function_add(MlirOperation module, const char *name, const GArray *inputs,
                           const GArray *outputs, MlirBlock body) {
  MlirContext context = mlirOperationGetContext(module);
  mlirContextGetOrLoadDialect(context, span_of("func"));
  MlirOperationState state =
      mlirOperationStateGet(span_of("func.func"), mlirLocationUnknownGet(context));
  MlirRegion region = mlirRegionCreate();
  if (!mlirBlockIsNull(body))
    mlirRegionAppendOwnedBlock(region, body);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  MlirOperation function = mlirOperationCreate(&state);
  MlirType type = mlirFunctionTypeGet(context, inputs->len, (const MlirType *)inputs->data,
                                      outputs ? outputs->len : 0,
                                      outputs ? (const MlirType *)outputs->data : NULL);
  mlirOperationSetAttributeByName(function, span_of("function_type"), mlirTypeAttrGet(type));
  mlirOperationSetAttributeByName(function, span_of("sym_name"),
                                  mlirStringAttrGet(context, span_of(name)));
  mlirOperationSetAttributeByName(function, span_of("sym_visibility"),
                                  mlirStringAttrGet(context, span_of("private")));
  mlirBlockAppendOwnedOperation(op_first_block(module), function);
  return function;
}

void function_retype(MlirOperation function, const GArray *results) {
  MlirBlock entry = op_first_block(function);
  intptr_t count = mlirBlockGetNumArguments(entry);
  g_autofree MlirType *inputs = g_new(MlirType, count + 1);
  for (intptr_t i = 0; i < count; i++)
    inputs[i] = mlirValueGetType(mlirBlockGetArgument(entry, i));
  MlirType type = mlirFunctionTypeGet(mlirOperationGetContext(function), count, inputs,
                                      results->len, (const MlirType *)results->data);
  mlirOperationSetInherentAttributeByName(function, span_of("function_type"),
                                          mlirTypeAttrGet(type));
  EACH_STRING (name, STRINGS("arg_attrs", "res_attrs"))
    if (!mlirAttributeIsNull(op_attribute(function, name)))
      mlirOperationSetInherentAttributeByName(function, span_of(name), (MlirAttribute){NULL});
}

void call_add(MlirOperation at, const char *name, const GArray *values) {
  op_add(at, (NewOp){.name = "func.call",
                     .operands = (const MlirValue *)values->data,
                     .count = (int)values->len,
                     .key = "callee",
                     .attribute =
                         mlirFlatSymbolRefAttrGet(mlirOperationGetContext(at), span_of(name))});
}

GArray *types_of(const GArray *values) {
  GArray *types = g_array_new(false, false, sizeof(MlirType));
  for (guint i = 0; i < values->len; i++) {
    MlirType type = mlirValueGetType(g_array_index(values, MlirValue, i));
    g_array_append_val(types, type);
  }
  return types;
}

static MlirAttribute number_of(MlirType type, int number) {
  if (mlirTypeIsAInteger(type) || mlirTypeIsAIndex(type))
    return mlirIntegerAttrGet(type, number);
  if (mlirTypeIsAFloat(type))
    return mlirFloatAttrDoubleGet(mlirTypeGetContext(type), type, number);
  if (!(mlirTypeIsARankedTensor(type) || mlirTypeIsAVector(type)) ||
      !mlirShapedTypeHasStaticShape(type))
    return (MlirAttribute){NULL};
  MlirAttribute element = number_of(mlirShapedTypeGetElementType(type), number);
  return mlirAttributeIsNull(element) ? element : mlirDenseElementsAttrSplatGet(type, element);
}

MlirValue constant_add(MlirOperation at, MlirType type, int number) {
  NewOp constant = {.name = op_is(at, "llvm.*") ? "llvm.mlir.constant" : "arith.constant",
                    .type = type,
                    .key = "value",
                    .attribute = number_of(type, number)};
  return mlirAttributeIsNull(constant.attribute) ? (MlirValue){NULL} : value_add(at, constant);
}
