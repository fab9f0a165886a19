// Making each loop nest of a model a function, so that equal ones are lowered and compiled once.
#include <mlir-c/BuiltinAttributes.h>

#include "lib/worker/guards/guards.h"
#include "lib/worker/ir/build.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/jit/kernels.h"
#include "lib/worker/model/parts.h"

typedef struct {
  MlirOperation module;
  GHashTable *names; // Of the kernels, by their text.
} Outliner;

/// A kernel is compiled apart, so it must name no symbol, and have no threads.
static bool is_kernel(MlirOperation op) {
  if (mlirOperationGetNumResults(op) || mlirBlockIsNull(op_first_block(op)) ||
      !op_is(op, "@(linalg.*|scf.@(for|forall|parallel|while)|affine.@(for|parallel))"))
    return false;
  g_autoptr(GPtrArray) inside = op_list(op);
  for (guint i = 0; i < inside->len; i++)
    if (!op_is(op_at(inside, i),
               "@(linalg|scf|affine|arith|math|index|complex|vector|memref|cf|ub).*") ||
        op_is(op_at(inside, i), "@(memref.get_global|vector.print)"))
      return false;
  return true;
}

static void replace_inside(MlirOperation op, GHashTable *replacements) {
  g_autoptr(GPtrArray) inside = op_list(op);
  for (guint i = 0; i < inside->len; i++)
    for (intptr_t k = 0; k < mlirOperationGetNumOperands(op_at(inside, i)); k++) {
      MlirValue other = {
          g_hash_table_lookup(replacements, mlirOperationGetOperand(op_at(inside, i), k).ptr)};
      if (!mlirValueIsNull(other))
        mlirOperationSetOperand(op_at(inside, i), k, other);
    }
}

/// The op itself stays where it is. `passed` gains the values that the body takes.
static MlirBlock body_with_copy(MlirOperation op, GArray *passed) {
  MlirBlock body = mlirBlockCreate(0, NULL, NULL);
  g_autoptr(GArray) inputs = op_inputs(op);
  g_autoptr(GHashTable) replacements = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < inputs->len; i++) {
    MlirValue input = g_array_index(inputs, MlirValue, i), own;
    if (mlirValueIsAOpResult(input) && op_is(value_owner(input), "arith.constant")) {
      MlirOperation constant = mlirOperationClone(value_owner(input));
      mlirBlockAppendOwnedOperation(body, constant);
      own = mlirOperationGetResult(constant, 0);
    } else {
      own = mlirBlockAddArgument(body, mlirValueGetType(input), mlirOperationGetLocation(op));
      g_array_append_val(passed, input);
    }
    g_hash_table_insert(replacements, (gpointer)input.ptr, (gpointer)own.ptr);
  }
  MlirOperation copy = mlirOperationClone(op);
  mlirBlockAppendOwnedOperation(body, copy);
  replace_inside(copy, replacements);
  mlirOperationMoveAfter(op_add(copy, (NewOp){.name = "func.return"}), copy);
  return body;
}

static void outline(const Outliner *outliner, MlirOperation op) {
  g_autoptr(GArray) passed = g_array_new(false, false, sizeof(MlirValue));
  MlirBlock body = body_with_copy(op, passed);
  g_autoptr(GArray) types = types_of(passed);
  MlirOperation kernel = function_add(outliner->module, KERNEL_PREFIX, types, NULL, body);
  g_autoptr(GString) text = g_string_new(NULL);
  MlirOpPrintingFlags flags =
      printing_flags_new(&(PrintStyle){.generic = true, .local_scope = true});
  mlirOperationPrintWithFlags(kernel, flags, text_append, text);
  mlirOpPrintingFlagsDestroy(flags);
  char *name = g_hash_table_lookup(outliner->names, text->str);
  if (name) {
    mlirOperationDestroy(kernel);
  } else {
    name = g_strdup_printf(KERNEL_PREFIX "%u", g_hash_table_size(outliner->names));
    g_hash_table_insert(outliner->names, g_strdup(text->str), name);
    mlirOperationSetAttributeByName(kernel, span_of("sym_name"),
                                    mlirStringAttrGet(mlirOperationGetContext(op), span_of(name)));
  }
  call_add(op, name, passed);
  mlirOperationDestroy(op);
}

static void find_kernels(MlirOperation parent, GPtrArray *found) {
  EACH_BLOCK (block, parent)
    EACH_CHILD_OP (op, block)
      if (is_kernel(op))
        g_ptr_array_add(found, op.ptr);
      else if (op_is(op, "@(func.func|scf.*|affine.*)"))
        find_kernels(op, found);
}

HANDLE_QUERY(make_kernels) {
  guards_name_assertions(module->op);
  contractions_replace(module->op);
  buffers_free_early(module->op);
  g_autoptr(GPtrArray) found = g_ptr_array_new();
  find_kernels(module->op, found);
  g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  for (guint i = 0; i < found->len; i++)
    outline(&(Outliner){module->op, names}, op_at(found, i));
  return true;
}
