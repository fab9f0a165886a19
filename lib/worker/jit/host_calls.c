#include "lib/worker/jit/host_calls.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/ir/build.h"
#include "lib/worker/jit/builder.h"

typedef struct {
  HostFunction *function;
  void *data;
} HostCall;

static void declare(MlirOperation module, const char *name, const GArray *values) {
  MlirContext context = mlirOperationGetContext(module);
  g_autoptr(GArray) types = types_of(values);
  MlirOperation function = function_add(module, name, types, NULL, (MlirBlock){NULL});
  mlirOperationSetAttributeByName(function, span_of("llvm.emit_c_interface"),
                                  mlirUnitAttrGet(context));
  MlirAttribute each[HOST_CALL_LIMIT + 1];
  for (guint i = 0; i < types->len; i++)
    each[i] =
        mlirAttributeParseGet(context, span_of(mlirTypeIsATensor(g_array_index(types, MlirType, i))
                                                   ? "{bufferization.access = \"read\"}"
                                                   : "{}"));
  mlirOperationSetAttributeByName(function, span_of("arg_attrs"),
                                  mlirArrayAttrGet(context, types->len, each));
}

void host_call_add(MlirOperation module, MlirOperation at, HostFunction *function, void *data,
                   const MlirValue *buffers, int count) {
  static GHashTable *names; // By the types of the buffers, which bufferization may change.
  names = names ?: g_hash_table_new(g_str_hash, g_str_equal);
  MlirType word = mlirIntegerTypeGet(mlirOperationGetContext(at), 64);
  HostCall *call = g_memdup2(&(HostCall){function, data}, sizeof *call);
  MlirValue address = value_add(at, (NewOp){.name = "arith.constant",
                                            .type = word,
                                            .key = "value",
                                            .attribute = mlirIntegerAttrGet(word, (intptr_t)call)});
  g_autoptr(GArray) values = g_array_new(false, false, sizeof(MlirValue));
  g_array_append_vals(g_array_append_val(values, address), buffers, count);
  g_autoptr(GString) key = g_string_new(NULL);
  g_string_printf(key, "%p", (void *)function);
  for (int i = 0; i < count; i++)
    g_string_append_printf(key, " %p", mlirValueGetType(buffers[i]).ptr);
  char *name = g_hash_table_lookup(names, key->str);
  if (!name) {
    name = g_strdup_printf("mlirsh.host.%u", g_hash_table_size(names));
    g_hash_table_insert(names, g_strdup(key->str), name);
    declare(module, name, values);
  }
  call_add(at, name, values);
}

void host_calls_tidy(MlirOperation module) {
  EACH_CHILD_OP (op, op_first_block(module))
    if (op_is(op, "llvm.func") && is_host_call(op_symbol(op)))
      mlirOperationRemoveAttributeByName(op, span_of("arg_attrs"));
}

/// The program passes only as many as there are.
static void answer(const HostCall *call, int64_t *first, int64_t *second, int64_t *third) {
  call->function(call->data, (int64_t *[]){first, second, third});
}

void host_calls_bind(LLVMModuleRef code) {
  g_auto(Emitter) emitter = emitter_new(code);
  for (LLVMValueRef each = LLVMGetFirstFunction(code); each; each = LLVMGetNextFunction(each))
    if (LLVMIsDeclaration(each) && is_host_call(code_name(each)))
      LLVMReplaceAllUsesWith(each, emit_address(&emitter, (void *)answer));
}
