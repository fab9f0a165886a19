#include "lib/worker/jit/weights.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/worker/jit/builder.h"
#include "lib/worker/mlir/Constants.h"

enum { LEAST_BYTES = 256, LEAST_TOTAL = 1 << 20, ALIGNMENT = 64 };

/// 0 unless the numbers lie in a constant as they do in an array.
static size_t width_of(MlirType type) {
  size_t bits = mlirTypeIsAIndex(type)     ? 64
                : mlirTypeIsAInteger(type) ? mlirIntegerTypeGetWidth(type)
                : mlirTypeIsAFloat(type)   ? mlirFloatTypeGetWidth(type)
                                           : 0;
  return bits == 8 || bits == 16 || bits == 32 || bits == 64 ? bits / 8 : 0;
}

typedef struct {
  Span bytes; // For a splat, of one number.
  size_t width, size;
} Contents;

/// Its size is 0 if the global is to stay as it is.
static Contents contents_of(MlirOperation global) {
  MlirAttribute value =
      op_is(global, "llvm.mlir.global") ? op_attribute(global, "value") : (MlirAttribute){NULL};
  Contents contents = {mlirshElementsGetBytes(value)};
  if (!contents.bytes.length || !mlirTypeIsARankedTensor(mlirAttributeGetType(value)))
    return (Contents){0};
  contents.width = width_of(mlirShapedTypeGetElementType(mlirAttributeGetType(value)));
  contents.size = contents.width * mlirElementsAttrGetNumElements(value);
  g_autofree char *type = attribute_text(op_attribute(global, "global_type"), NULL);
  bool is_splat = contents.bytes.length == contents.width && mlirAttributeIsADenseElements(value);
  bool is_index = mlirTypeIsAIndex(mlirShapedTypeGetElementType(mlirAttributeGetType(value)));
  bool fits = is_splat ? memcmp(contents.bytes.data, &(uint64_t){0}, contents.width) != 0
                       : contents.bytes.length == contents.size;
  return fits && contents.size >= LEAST_BYTES && !strstr(type, "vector") &&
                 (!is_index || strstr(type, "i64"))
             ? contents
             : (Contents){0};
}

/// A file's constants are aligned only for their numbers, whatever their globals say.
static bool relies_on_alignment(MlirOperation module) {
  g_autoptr(GPtrArray) ops = op_list(module);
  for (guint i = 0; i < ops->len; i++) {
    const char *name = op_name(op_at(ops, i));
    MlirAttribute alignment =
        strstr(name, "load") ? op_attribute(op_at(ops, i), "alignment") : (MlirAttribute){NULL};
    if (strcmp(name, "llvm.intr.assume") == 0 ||
        (!mlirAttributeIsNull(alignment) &&
         mlirIntegerAttrGetValueInt(alignment) > (int)sizeof(double)))
      return true;
  }
  return false;
}

static Span laid_out(Contents contents, size_t alignment) {
  if (contents.bytes.length == contents.size && (uintptr_t)contents.bytes.data % alignment == 0)
    return contents.bytes;
  char *copy = memcpy(g_aligned_alloc(1, contents.size, ALIGNMENT), contents.bytes.data,
                      contents.bytes.length);
  for (size_t done = contents.bytes.length; done < contents.size; done *= 2)
    memcpy(copy + done, copy, MIN(done, contents.size - done));
  return (Span){copy, contents.size};
}

Weights weights_detach(MlirOperation module) {
  Weights weights = {0};
  size_t total = 0;
  EACH_BLOCK (block, module)
    EACH_CHILD_OP (op, block)
      total += contents_of(op).size;
  if (total < LEAST_TOTAL)
    return weights;
  bool is_strict = relies_on_alignment(module);
  EACH_CHILD_OP (op, op_first_block(module)) {
    Contents contents = contents_of(op);
    if (!contents.size)
      continue;
    LIST_APPEND(weights, (Weight){op_symbol(op),
                                  laid_out(contents, is_strict ? ALIGNMENT : contents.width)});
    mlirOperationRemoveAttributeByName(op, span_of("value"));
  }
  return weights;
}

/// As a string, which LLVM takes and writes whole.
static void embed(LLVMModuleRef code, const Weight *weight) {
  LLVMValueRef old = LLVMGetNamedGlobal(code, weight->symbol);
  LLVMValueRef bytes = LLVMConstStringInContext2(LLVMGetModuleContext(code), weight->bytes.data,
                                                 weight->bytes.length, true);
  LLVMValueRef new = LLVMAddGlobalInAddressSpace(code, LLVMTypeOf(bytes), "",
                                                 LLVMGetPointerAddressSpace(LLVMTypeOf(old)));
  LLVMSetInitializer(new, bytes);
  LLVMSetGlobalConstant(new, LLVMIsGlobalConstant(old));
  LLVMSetLinkage(new, LLVMGetLinkage(old));
  LLVMSetVisibility(new, LLVMGetVisibility(old));
  LLVMSetThreadLocalMode(new, LLVMGetThreadLocalMode(old));
  LLVMSetSection(new, LLVMGetSection(old) ?: "");
  LLVMSetAlignment(new, MAX(LLVMGetAlignment(old), ALIGNMENT));
  LLVMReplaceAllUsesWith(old, new);
  LLVMDeleteGlobal(old);
  LLVMSetValueName2(new, weight->symbol, strlen(weight->symbol));
}

void weights_embed(LLVMModuleRef code, Weights weights) {
  EACH_ITEM (weight, weights)
    embed(code, weight);
}

void weights_bind(LLVMModuleRef code, Weights weights) {
  g_auto(Emitter) emitter = emitter_new(code);
  EACH_ITEM (weight, weights) {
    LLVMValueRef global = LLVMGetNamedGlobal(code, weight->symbol);
    if (!LLVMIsGlobalConstant(global)) {
      embed(code, weight);
      continue;
    }
    LLVMValueRef address = emit_word(&emitter, (uintptr_t)weight->bytes.data);
    LLVMReplaceAllUsesWith(global, LLVMConstIntToPtr(address, LLVMTypeOf(global)));
    LLVMDeleteGlobal(global);
  }
}

void weights_protect(Weights weights) {
  size_t page = getpagesize();
  EACH_ITEM (weight, weights) {
    size_t skipped = -(uintptr_t)weight->bytes.data % page;
    if (weight->bytes.length >= skipped + page)
      mprotect((char *)weight->bytes.data + skipped, (weight->bytes.length - skipped) / page * page,
               PROT_READ);
  }
}
