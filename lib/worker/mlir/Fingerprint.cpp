#include "lib/worker/mlir/Fingerprint.h"

#include <llvm/Support/xxhash.h>
#include <mlir/CAPI/IR.h>
#include <mlir/IR/BuiltinDialect.h>
#include <mlir/IR/DialectResourceBlobManager.h>

using namespace mlir;

namespace {
struct Fingerprint {
  void mix(uint64_t word) { mix(result.structure, word); }
  void mix(Location location) {
    mix(result.locations, reinterpret_cast<uintptr_t>(location.getAsOpaquePointer()));
  }
  static void mix(uint64_t &hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  }
  void mix(const void *uniqued) { mix(reinterpret_cast<uintptr_t>(uniqued)); }

  /// A number, unlike an address, stays the same when a pass rebuilds a block or an op. An op's
  /// number is MLIR's own cache of its place, which is written only if need be, to spare the page.
  uint64_t numberOf(Block *block) {
    if (block == lastBlock)
      return lastNumber;
    auto [entry, isNew] = blocks.try_emplace(block, blocks.size());
    if (isNew && block) {
      unsigned place = 0;
      for (Operation &op : *block)
        if (place += Operation::kOrderStride; op.orderIndex != place)
          op.orderIndex = place;
    }
    lastBlock = block;
    return lastNumber = entry->second;
  }

  void use(Value value) {
    if (auto result = dyn_cast_if_present<OpResult>(value)) {
      mix(numberOf(result.getOwner()->getBlock()) << 32 | result.getResultNumber());
      mix(result.getOwner()->orderIndex);
    } else if (auto argument = cast_if_present<BlockArgument>(value)) {
      mix(numberOf(argument.getOwner()) << 32 | argument.getArgNumber());
      mix('%');
    }
  }

  void visit(Operation &op) {
    mix(op.getName().getAsOpaquePointer());
    mix(op.getLoc());
    mix(op.getRawDictionaryAttrs().getAsOpaquePointer());
    mix(op.getPropertiesStorageSize() ? size_t(op.hashProperties()) : 0);
    for (Value operand : op.getOperands())
      use(operand);
    for (Value result : op.getResults())
      mix(result.getType().getAsOpaquePointer());
    for (BlockOperand &successor : op.getBlockOperands())
      mix(numberOf(successor.get()));
    for (Region &region : op.getRegions()) {
      mix('{');
      for (Block &block : region) {
        mix(numberOf(&block));
        for (BlockArgument argument : block.getArguments()) {
          mix(argument.getType().getAsOpaquePointer());
          mix(argument.getLoc());
        }
        for (Operation &child : block)
          visit(child);
      }
      mix('}');
    }
  }

  DenseMap<Block *, unsigned> blocks;
  Block *lastBlock = nullptr;
  uint64_t lastNumber = 0;
  MlirshFingerprint result = {};
};
} // namespace

MlirshFingerprint mlirshOperationFingerprint(MlirOperation op) {
  Fingerprint fingerprint;
  fingerprint.visit(*unwrap(op));
  // A pass can give a resource new bytes and keep its handle, or write to those that may change.
  auto &blobs = DenseResourceElementsHandle::getManagerInterface(unwrap(op)->getContext());
  if (!unwrap(op)->getParentOp())
    for (auto &entry : blobs.getBlobManager().blobMap)
      if (const AsmResourceBlob *blob = entry.second.getBlob())
        fingerprint.result.structure +=
            size_t(llvm::hash_combine(blob->data.data(), blob->data.size())) +
            (blob->isMutable() ? llvm::xxh3_64bits(StringRef(blob->data.data(), blob->data.size()))
                               : 0);
  return fingerprint.result;
}
