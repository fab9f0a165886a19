#include "lib/worker/lower/kernel_targets.h"

#include <mlir-c/BuiltinTypes.h>

#include "lib/support/regex.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"

static bool is_gpu_module(MlirOperation op) {
  return strcmp(op_name(op), "gpu.module") == 0;
}

GPtrArray *kernel_holders(MlirOperation root) {
  g_autoptr(GPtrArray) ops = op_list(root);
  GPtrArray *holders = g_ptr_array_new();
  for (guint i = 0; i < ops->len; i++)
    if (is_gpu_module(op_at(ops, i)))
      g_ptr_array_add(holders, ops->pdata[i]);
  if (!holders->len)
    g_ptr_array_add(holders, root.ptr);
  return holders;
}

/// The text of the first target in an attribute of an op, or null.
static const char *target_in(MlirOperation op, const char *name) {
  MlirAttribute target = mlirOperationIsNull(op) ? (MlirAttribute){NULL} : op_attribute(op, name);
  return mlirAttributeIsNull(target) ? NULL : strstr(attribute_text(target, NULL), "#spirv.vce<");
}

static bool has_capability(const char *target, const char *capability) {
  g_autofree char *pattern = g_strdup_printf("^[^]]*\\b%s\\b", capability);
  return target && regex_matches(pattern, target);
}

/// Null for a gpu.module that `lower` will give its own target, which has every capability.
static const char *target_of(MlirOperation holder) {
  if (!is_gpu_module(holder))
    return target_in(holder, "spirv.target_env") ?: "Shader";
  const char *outer = target_in(mlirOperationGetParentOperation(holder), "spirv.target_env");
  return target_in(holder, "targets") ?: has_capability(outer, "Shader") ? outer : NULL;
}

static bool can(MlirOperation holder, const char *capability) {
  const char *target = target_of(holder);
  return !target || has_capability(target, capability);
}

bool spirv_is_for_vulkan(MlirOperation holder) {
  return !can(holder, "Kernel");
}

static MlirType scalar_of(MlirType type) {
  if (mlirTypeIsAShaped(type))
    return scalar_of(mlirShapedTypeGetElementType(type));
  return mlirTypeIsAComplex(type) ? mlirComplexTypeGetElementType(type) : type;
}

static bool check_value(MlirOperation holder, MlirValue value, GHashTable *seen, GError **error) {
  static const char *const capabilities[][2] = {{"*i8", "Int8"},
                                                {"*i16", "Int16"},
                                                {"*i64", "Int64"},
                                                {"f16", "Float16"},
                                                {"f64", "Float64"}};
  MlirType type = scalar_of(mlirValueGetType(value));
  if ((!mlirTypeIsAFloat(type) && !mlirTypeIsAInteger(type)) ||
      !g_hash_table_add(seen, (void *)mlirValueGetType(value).ptr))
    return true;
  const char *name = type_text(type), *needed = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++)
    if (g_pattern_match_simple(capabilities[i][0], name))
      needed = capabilities[i][1];
  // Narrow integers in a buffer are packed rightly without this.
  if (mlirTypeIsAF16(type) && mlirTypeIsAMemRef(mlirValueGetType(value)) &&
      spirv_is_for_vulkan(holder) && can(holder, needed))
    needed = "StorageBuffer16BitAccess";
  if (needed ? can(holder, needed) : text_matches_any(name, STRINGS("i1", "*i32", "f32")))
    return true;
  fail(error, FAILURE_UNSUPPORTED,
       "the SPIR-V target has no %s (used at %s), and MLIR would compute in another type; nothing "
       "was changed",
       name, location_text(mlirshValueGetLocation(value)));
  if (needed)
    failure_advise(error, "add the capability %s to the module's #spirv.target_env", needed);
  else
    failure_advise(error, "use %s in the place of %s",
                   mlirTypeIsAFloat(type) ? "f16, f32 or f64" : "i8, i16, i32 or i64", name);
  return false;
}

static bool check_op(MlirOperation holder, MlirOperation op, GHashTable *seen, GError **error) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    if (!check_value(holder, mlirOperationGetResult(op, i), seen, error))
      return false;
  EACH_BLOCK (block, op)
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++)
      if (!check_value(holder, mlirBlockGetArgument(block, i), seen, error))
        return false;
  return true;
}

HANDLE_QUERY(check_spirv_types) {
  g_autoptr(GPtrArray) holders = kernel_holders(module->op);
  for (guint i = 0; i < holders->len; i++) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) ops = op_list(op_at(holders, i));
    for (guint j = 0; j < ops->len; j++)
      if (!check_op(op_at(holders, i), op_at(ops, j), seen, error))
        return false;
  }
  return true;
}

HANDLE_QUERY(spirv_platform) {
  g_autoptr(GPtrArray) holders = kernel_holders(module->op);
  reply->is_vulkan = spirv_is_for_vulkan(op_at(holders, 0));
  return true;
}
