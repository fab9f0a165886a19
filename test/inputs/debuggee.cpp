// Holds one of each value that the GDB printers know, and stops.
#include <csignal>
#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Pass.h>
#include <mlir/CAPI/Support.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Transforms/Passes.h>

using namespace mlir;

int main() {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<arith::ArithDialect>();
  auto module =
      parseSourceString<ModuleOp>("\n%0 = arith.constant {tag = \"x\"} dense<7> : tensor<2xi8>",
                                  ParserConfig(&context), "in.mlir");
  PassManager manager(&context, "builtin.module");
  manager.addPass(createCSEPass());

  Operation *op = &module->getBody()->front();
  [[maybe_unused]] struct {
    Operation *op;
    OperationName name;
    Value value;
    Type type;
    Attribute attribute;
    NamedAttribute named;
    DictionaryAttr dictionary;
    Location location;
    StringAttr string;
  } cpp{op,
        op->getName(),
        op->getResult(0),
        op->getResult(0).getType(),
        IntegerAttr::get(IndexType::get(&context), 5),
        *op->getDiscardableAttrs().begin(),
        op->getDiscardableAttrDictionary(),
        op->getLoc(),
        StringAttr::get(&context, "word")};
  [[maybe_unused]] struct {
    MlirOperation op;
    MlirValue value;
    MlirType type;
    MlirAttribute attribute;
    MlirNamedAttribute named;
    MlirLocation location;
    MlirIdentifier identifier;
    MlirStringRef string;
    MlirPassManager manager;
    MlirValue null;
    MlirType unmapped;
    MlirOperation wrong;
  } c{wrap(op),
      wrap(cpp.value),
      wrap(cpp.type),
      wrap(cpp.attribute),
      {wrap(cpp.named.getName()), wrap(cpp.named.getValue())},
      wrap(cpp.location),
      wrap(cpp.string),
      wrap(StringRef("longer").take_front(4)),
      wrap(&manager),
      {nullptr},
      {&errno + (1L << 44)},
      {&context}};
  return raise(SIGTRAP);
}
