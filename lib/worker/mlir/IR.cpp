#include "lib/worker/mlir/IR.h"

#include <llvm/Support/SourceMgr.h>
#include <mlir/Bytecode/BytecodeWriter.h>
#include <mlir/CAPI/IR.h>
#include <mlir/CAPI/Support.h>
#include <mlir/CAPI/Utils.h>
#include <mlir/IR/AsmState.h>
#include <mlir/IR/BuiltinDialect.h>
#include <mlir/IR/DialectResourceBlobManager.h>
#include <mlir/Tools/ParseUtilities.h>

using namespace mlir;

DEFINE_C_API_PTR_METHODS(MlirshResources, FallbackAsmResourceMap)

MlirshResources mlirshResourcesCreate(void) {
  return wrap(new FallbackAsmResourceMap);
}

MlirOperation mlirshOperationParse(MlirContext context, MlirStringRef bytes, MlirStringRef name,
                                   const MlirshParseConfig *config) {
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(unwrap(bytes), unwrap(name)), {});
  ParserConfig parser(unwrap(context), config->verify, unwrap(config->resources));
  if (config->onReproducer)
    parser.attachResourceParser("mlir_reproducer", [&](AsmParsedResourceEntry &entry) {
      FailureOr<std::string> value = failure();
      if (entry.getKind() != AsmResourceEntryKind::Bool)
        value = entry.parseAsString();
      else
        value = std::string(entry.parseAsBool().value_or(false) ? "true" : "false");
      if (succeeded(value))
        config->onReproducer(wrap(entry.getKey()), wrap(StringRef(*value)), config->userData);
      return LogicalResult(value);
    });
  return wrap(parseSourceFileForTool(sources, parser, config->implicitModule).release());
}

namespace {
struct BufferedStream : detail::CallbackOstream {
  BufferedStream(MlirStringCallback callback, void *userData)
      : CallbackOstream(callback, userData) {
    SetBufferSize(1 << 16);
  }
  ~BufferedStream() override { flush(); }
};
} // namespace

void mlirshOperationPrint(MlirOperation op, MlirOpPrintingFlags flags, MlirshResources resources,
                          const MlirshPrinter *printer) {
  AsmState::LocationMap lines;
  AsmState state(unwrap(op), *unwrap(flags), printer->onLine ? &lines : nullptr, unwrap(resources));
  std::vector<std::pair<AsmResourceBlob *, ArrayRef<char>>> replaced;
  auto &blobs = DenseResourceElementsHandle::getManagerInterface(unwrap(op)->getContext());
  for (auto &entry : blobs.getBlobManager().blobMap)
    if (AsmResourceBlob *blob = printer->standIn ? entry.second.getBlob() : nullptr) {
      replaced.emplace_back(blob, blob->data);
      MlirStringRef bytes =
          printer->standIn({blob->data.data(), blob->data.size()}, printer->standInData);
      blob->data = {bytes.data, bytes.length};
    }
  {
    BufferedStream stream(printer->write, printer->data);
    unwrap(op)->print(stream, state);
  }
  for (auto [blob, data] : replaced)
    blob->data = data;
  if (printer->onLine)
    unwrap(op)->walk<WalkOrder::PreOrder>([&](Operation *each) {
      printer->onLine(wrap(each), lines.lookup(each).first, printer->lineData);
    });
}

void mlirshAttributePrint(MlirAttribute attribute, MlirOpPrintingFlags flags,
                          MlirStringCallback callback, void *userData) {
  AsmState state(unwrap(attribute).getContext(), *unwrap(flags));
  BufferedStream stream(callback, userData);
  unwrap(attribute).print(stream, state);
}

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

void mlirshOperationWriteBytecode(MlirOperation op, MlirshResources resources,
                                  MlirStringCallback callback, void *userData) {
  BufferedStream stream(callback, userData);
  (void)writeBytecodeToFile(unwrap(op), stream, BytecodeWriterConfig(*unwrap(resources)));
}

MlirAttribute mlirshOperationGetAttribute(MlirOperation op, MlirStringRef name) {
  if (Attribute properties = unwrap(mlirshOperationGetRawProperties(op)))
    if (Attribute found = cast<DictionaryAttr>(properties).get(unwrap(name)))
      return wrap(found);
  return wrap(unwrap(op)->getAttr(unwrap(name)));
}

MlirAttribute mlirshOperationGetRawProperties(MlirOperation op) {
  if (unwrap(op)->isRegistered() || !unwrap(op)->getPropertiesStorageSize())
    return {nullptr};
  return wrap(
      Attribute(dyn_cast_if_present<DictionaryAttr>(unwrap(op)->getPropertiesAsAttribute())));
}

MlirLocation mlirshValueGetLocation(MlirValue value) {
  return wrap(unwrap(value).getLoc());
}

void mlirshOperationCopyAttributes(MlirOperation op, MlirOperation from) {
  unwrap(op)->setDiscardableAttrs(unwrap(from)->getRawDictionaryAttrs());
  if (unwrap(op)->getPropertiesStorageSize())
    unwrap(op)->copyProperties(unwrap(from)->getPropertiesStorage());
}

void mlirshContextForgetResources(MlirContext context) {
  static std::vector<std::shared_ptr<DialectResourceBlobManager>> retired; // Attributes point here.
  auto &blobs = DenseResourceElementsHandle::getManagerInterface(unwrap(context));
  retired.push_back(
      std::exchange(blobs.blobManager, std::make_shared<DialectResourceBlobManager>()));
}

bool mlirshOperationIsIsolated(MlirOperation op) {
  return unwrap(op)->mightHaveTrait<OpTrait::IsIsolatedFromAbove>();
}

bool mlirshOperationMightBeTerminator(MlirOperation op) {
  return unwrap(op)->mightHaveTrait<OpTrait::IsTerminator>();
}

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
  return fingerprint.result;
}
