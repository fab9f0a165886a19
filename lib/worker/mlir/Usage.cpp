#include "lib/worker/mlir/Usage.h"

#include <mlir/CAPI/IR.h>
#include <mlir/IR/PatternMatch.h>

#include "lib/worker/mlir/Replace.h"

using namespace mlir;

REPLACE(Operation *, makeOp, MLIRSH_MAKE_OP_SYMBOL, const OperationState &);
REPLACE(const AbstractType &, findType, MLIRSH_FIND_TYPE_SYMBOL, TypeID, MLIRContext *);
REPLACE(void, makeAttribute, MLIRSH_MAKE_ATTRIBUTE_SYMBOL, AttributeStorage *, MLIRContext *,
        TypeID);
REPLACE(Dialect *, findDialect, MLIRSH_FIND_DIALECT_SYMBOL, MLIRContext *, StringRef);

static void (*hook)(MlirDialect);

void mlirshSetDialectUseHook(void (*callback)(MlirDialect)) {
  hook = callback;
}

static void report(Dialect *dialect) {
  if (dialect && hook)
    hook(wrap(dialect));
}

Operation *makeOp(const OperationState &state) {
  report(state.name.getDialect());
  return makeOpReal(state);
}

const AbstractType &findType(TypeID id, MLIRContext *context) {
  const AbstractType &type = findTypeReal(id, context);
  report(&type.getDialect());
  return type;
}

void makeAttribute(AttributeStorage *storage, MLIRContext *context, TypeID id) {
  makeAttributeReal(storage, context, id);
  report(&storage->getAbstractAttribute().getDialect());
}

Dialect *findDialect(MLIRContext *context, StringRef name) {
  Dialect *dialect = findDialectReal(context, name);
  report(dialect);
  return dialect;
}

void mlirshContextForEachLoadedDialect(MlirContext context, void (*callback)(MlirDialect, void *),
                                       void *userData) {
  for (Dialect *dialect : unwrap(context)->getLoadedDialects())
    callback(wrap(dialect), userData);
}

bool mlirshDialectCanonicalizesOthers(MlirDialect handle) {
  Dialect *dialect = unwrap(handle);
  MLIRContext *context = dialect->getContext();
  RewritePatternSet patterns(context);
  dialect->getCanonicalizationPatterns(patterns);
  for (RegisteredOperationName op : context->getRegisteredOperations())
    if (&op.getDialect() == dialect)
      op.getCanonicalizationPatterns(patterns, context);
  return llvm::any_of(patterns.getNativePatterns(), [&](auto &pattern) {
    return !pattern->getRootKind() || pattern->getRootKind()->getDialect() != dialect;
  });
}
