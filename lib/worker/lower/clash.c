// Definitions that have the name of a library's function, such as a user's own @expf or @malloc.
#include <dlfcn.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/support/json.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"

static bool is_definition(MlirOperation op) {
  return op_symbol(op) &&
         (!mlirBlockIsNull(op_first_block(op)) || !mlirAttributeIsNull(op_attribute(op, "value")) ||
          !mlirAttributeIsNull(op_attribute(op, "initial_value")));
}

/// This process has the C library and libm. The patterns are for the compiler's and MLIR's
/// runtimes.
static bool is_library_name(const char *name) {
  return text_matches_any(name, STRINGS("__*[sdhbtx][fi][0-9]", "__kmpc_*", "print[A-Z]*",
                                        "memrefCopy", "mlirAsyncRuntime*")) ||
         (strcmp(name, "main") != 0 && dlsym(RTLD_DEFAULT, name));
}

static char *unused_name(const Module *module, const char *name) {
  GString *text = g_string_new(name);
  do
    g_string_append(text, ".own");
  while (!mlirOperationIsNull(op_find_symbol(module->op, text->str)));
  return g_string_free(text, false);
}

static void rename_symbol(const Module *module, MlirOperation definition, const char *name) {
  EACH_CHILD_OP (op, op_first_block(module->op))
    mlirSymbolTableReplaceAllSymbolUses(span_of(op_symbol(definition)), span_of(name), op);
  mlirOperationSetAttributeByName(definition, mlirSymbolTableGetSymbolAttributeName(),
                                  mlirStringAttrGet(module->context, span_of(name)));
}

HANDLE_QUERY(clashes) {
  reply->names = json_object();
  EACH_BLOCK (block, module->op)
    EACH_CHILD_OP (op, block)
      if (is_definition(op) && is_library_name(op_symbol(op)))
        json_object_set_new(reply->names, op_symbol(op),
                            json_text(unused_name(module, op_symbol(op))));
  return true;
}

HANDLE_QUERY(rename) {
  EACH_BLOCK (block, module->op)
    EACH_CHILD_OP (op, block)
      if (op_symbol(op) && json_get_string(request->names, op_symbol(op)))
        rename_symbol(module, op, json_get_string(request->names, op_symbol(op)));
  return true;
}

/// The library function that an op of the LLVM dialect declares or may be compiled to, or null.
static char *function_needed(MlirOperation op) {
  static const char *const other_names[][2] = {
      {"llvm.frem", "fmod"},    {"llvm.intr.maxnum", "fmax"}, {"llvm.intr.minnum", "fmin"},
      {"llvm.intr.sqrt", NULL}, {"llvm.intr.fabs", NULL},     {"llvm.intr.copysign", NULL},
      {"llvm.intr.abs", NULL}};
  if (strcmp(op_name(op), "llvm.func") == 0)
    return g_strdup(op_symbol(op));
  const char *stem =
      g_str_has_prefix(op_name(op), "llvm.intr.") ? op_name(op) + strlen("llvm.intr.") : NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(other_names); i++)
    if (strcmp(op_name(op), other_names[i][0]) == 0)
      stem = other_names[i][1];
  if (!stem || !mlirOperationGetNumOperands(op))
    return NULL;
  MlirType type = mlirValueGetType(mlirOperationGetOperand(op, 0));
  type = mlirTypeIsAVector(type) ? mlirShapedTypeGetElementType(type) : type;
  return g_strconcat(stem, mlirTypeIsAFloat(type) && !mlirTypeIsAF64(type) ? "f" : "", NULL);
}

HANDLE_QUERY(check_clashes) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 0; i < ops->len; i++) {
    g_autofree char *name = function_needed(op_at(ops, i));
    if (!name || !json_object_get(request->names, name))
      continue;
    fail(error, FAILURE_UNSUPPORTED,
         "the lowered program needs the library's %s, and would get this module's own @%s; "
         "nothing was changed",
         name, name);
    failure_advise(error, "no pass renames a symbol, so rename @%s; `exec` does that in its copy",
                   name);
    return false;
  }
  return true;
}
