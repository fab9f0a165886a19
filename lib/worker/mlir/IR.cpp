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

MlirAttribute mlirshOperationGetProperty(MlirOperation op, MlirStringRef name) {
  auto properties = dyn_cast_if_present<DictionaryAttr>(unwrap(op)->getPropertiesAsAttribute());
  return wrap(properties ? properties.get(unwrap(name)) : Attribute());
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

bool mlirshOperationIsIsolated(MlirOperation op) {
  return unwrap(op)->mightHaveTrait<OpTrait::IsIsolatedFromAbove>();
}

bool mlirshOperationMightBeTerminator(MlirOperation op) {
  return unwrap(op)->mightHaveTrait<OpTrait::IsTerminator>();
}
