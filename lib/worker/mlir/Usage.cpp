#include "lib/worker/mlir/Usage.h"

#include <mlir/CAPI/IR.h>
#include <mlir/IR/PatternMatch.h>

#include "lib/worker/mlir/Replace.h"

using namespace mlir;

REPLACE(std::optional<RegisteredOperationName>, findOp, MLIRSH_FIND_OP_SYMBOL, TypeID,
        MLIRContext *);
REPLACE(const AbstractType &, findType, MLIRSH_FIND_TYPE_SYMBOL, TypeID, MLIRContext *);
REPLACE(const AbstractAttribute &, findAttribute, MLIRSH_FIND_ATTRIBUTE_SYMBOL, TypeID,
        MLIRContext *);
REPLACE(Dialect *, findDialect, MLIRSH_FIND_DIALECT_SYMBOL, MLIRContext *, StringRef);

static void (*hook)(MlirDialect);

void mlirshSetDialectUseHook(void (*callback)(MlirDialect)) {
  hook = callback;
}

template <typename Abstract> static const Abstract &report(const Abstract &found) {
  if (hook)
    hook(wrap(&found.getDialect()));
  return found;
}

std::optional<RegisteredOperationName> findOp(TypeID id, MLIRContext *context) {
  auto name = findOpReal(id, context);
  if (name)
    report(*name);
  return name;
}

const AbstractType &findType(TypeID id, MLIRContext *context) {
  return report(findTypeReal(id, context));
}

const AbstractAttribute &findAttribute(TypeID id, MLIRContext *context) {
  return report(findAttributeReal(id, context));
}

Dialect *findDialect(MLIRContext *context, StringRef name) {
  Dialect *dialect = findDialectReal(context, name);
  if (dialect && hook)
    hook(wrap(dialect));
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
