#include "lib/worker/mlir/Constants.h"

#include <mlir/CAPI/IR.h>
#include <mlir/IR/BuiltinDialect.h>
#include <mlir/IR/DialectResourceBlobManager.h>

using namespace mlir;

namespace {
struct ElidedWalk {
  /// Whether it holds any.
  template <typename Element> bool visit(Element element) {
    if (!element || !barren.insert(element.getAsOpaquePointer()).second)
      return false;
    bool found = report(element);
    element.walkImmediateSubElements([&](Attribute inner) { found |= visit(inner); },
                                     [&](Type inner) { found |= visit(inner); });
    if (found)
      barren.erase(element.getAsOpaquePointer());
    return found;
  }
  static bool report(Type) { return false; }
  bool report(Attribute attribute) const {
    if (!isa<DenseElementsAttr, SparseElementsAttr>(attribute) ||
        !flags.shouldElideElementsAttr(cast<ElementsAttr>(attribute)))
      return false;
    auto numbers = dyn_cast<DenseIntOrFPElementsAttr>(attribute);
    ArrayRef<char> bytes = numbers ? numbers.getRawData() : ArrayRef<char>();
    callback(attribute, {bytes.data(), bytes.size()});
    return true;
  }

  const OpPrintingFlags &flags;
  std::function<void(Attribute, MlirStringRef)> callback;
  DenseSet<const void *> barren;
};
} // namespace

void mlirshOperationWalkElided(MlirOperation op, MlirOpPrintingFlags flags,
                               void (*callback)(MlirOperation, MlirAttribute, MlirStringRef,
                                                void *),
                               void *userData) {
  ElidedWalk walk = {*unwrap(flags)};
  Operation *holder = nullptr;
  walk.callback = [&](Attribute constant, MlirStringRef bytes) {
    callback(wrap(holder), wrap(constant), bytes, userData);
  };
  unwrap(op)->walk<WalkOrder::PreOrder>([&](Operation *each) {
    holder = each;
    walk.visit<Attribute>(each->getRawDictionaryAttrs());
    if (each->getPropertiesStorageSize())
      walk.visit(each->getPropertiesAsAttribute());
    if (walk.flags.shouldPrintDebugInfo())
      walk.visit<Attribute>(LocationAttr(each->getLoc()));
    for (Type type : each->getResultTypes())
      walk.visit(type);
    for (Region &region : each->getRegions())
      for (Block &block : region)
        for (Type type : block.getArgumentTypes())
          walk.visit(type);
  });
}

MlirStringRef mlirshElementsGetBytes(MlirAttribute attribute) {
  ArrayRef<char> bytes;
  if (auto numbers = dyn_cast_or_null<DenseIntOrFPElementsAttr>(unwrap(attribute)))
    bytes = numbers.getRawData();
  auto resource = dyn_cast_or_null<DenseResourceElementsAttr>(unwrap(attribute));
  if (AsmResourceBlob *blob = resource ? resource.getRawHandle().getBlob() : nullptr)
    bytes = blob->getData();
  return {bytes.data(), bytes.size()};
}

void mlirshContextSetResource(MlirContext context, MlirStringRef name, MlirStringRef bytes) {
  auto &blobs = DenseResourceElementsHandle::getManagerInterface(unwrap(context));
  if (auto *entry = blobs.getBlobManager().lookup({name.data, name.length}))
    entry->setBlob(UnmanagedAsmResourceBlob::allocateWithAlign({bytes.data, bytes.length}, 1));
}

bool mlirshContextMayWriteResource(MlirContext context, const char *bytes) {
  auto &blobs = DenseResourceElementsHandle::getManagerInterface(unwrap(context));
  return llvm::any_of(blobs.getBlobManager().blobMap, [&](auto &entry) {
    const AsmResourceBlob *blob = entry.second.getBlob();
    return blob && blob->data.data() == bytes && blob->isMutable();
  });
}

void mlirshContextForgetResources(MlirContext context) {
  static std::vector<std::shared_ptr<DialectResourceBlobManager>> retired; // Attributes point here.
  auto &blobs = DenseResourceElementsHandle::getManagerInterface(unwrap(context));
  retired.push_back(
      std::exchange(blobs.blobManager, std::make_shared<DialectResourceBlobManager>()));
}

void mlirshContextPinResources(MlirContext context) {
  static std::vector<AsmResourceBlob::DeleterFn> unused; // One may own its bytes.
  auto &blobs = DenseResourceElementsHandle::getManagerInterface(unwrap(context));
  for (auto &entry : blobs.getBlobManager().blobMap)
    if (AsmResourceBlob *blob = entry.second.getBlob(); blob && blob->deleter)
      unused.push_back(std::exchange(blob->deleter, nullptr));
}
