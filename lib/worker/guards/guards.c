#include "lib/worker/guards/guards.h"

#include <mlir-c/BuiltinAttributes.h>

#include "lib/worker/guards/ops/misfit.h"
#include "lib/worker/guards/parts.h"
#include "lib/worker/guards/sites.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/jit/hosted.h"
#include "lib/worker/jit/trap.h"

static bool name_has_any(const char *name, const char *const *parts) {
  EACH_STRING (part, parts)
    if (strstr(name, part))
      return true;
  return false;
}

/// An assertion is the program's own, or was put before an op to check its operands.
static const char *reason_of(const char *message, const Site *site) {
  g_autofree char *problem = g_strconcat("fails: ", message, NULL);
  if (strcmp(message, MISFIT) != 0)
    return site_describe(site, problem);
  bool indexes = name_has_any(site->op, STRINGS("load", "store", "extract", "insert", "subview",
                                                "atomic", "transfer", "gather", ".dim"));
  return site_describe(site, indexes ? "is out of bounds" : "gets sizes that do not fit");
}

/// Without a site, the message has been through guards_name_assertions, or was lowered before.
static void fail_assertion(const char *message, const Site *site) {
  if (site)
    trap_stop(strcmp(message, MISFIT) == 0 ? RUN_OUT_OF_BOUNDS : RUN_UNDEFINED,
              reason_of(message, site));
  bool is_misfit = g_str_has_prefix(message, MISFIT);
  trap_stop(is_misfit ? RUN_OUT_OF_BOUNDS : RUN_UNDEFINED,
            message + (is_misfit ? strlen(MISFIT) : 0));
}

void guards_name_assertions(MlirOperation module) {
  g_autoptr(GPtrArray) ops = op_list(module);
  for (guint i = 0; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    if (strcmp(op_name(op), "cf.assert") != 0)
      continue;
    const char *message = span_intern(mlirStringAttrGetValue(op_attribute(op, "msg")));
    Site site = site_of_op(op);
    g_autofree char *named =
        g_strconcat(strcmp(message, MISFIT) == 0 ? MISFIT : "", reason_of(message, &site), NULL);
    mlirOperationSetAttributeByName(op, span_of("msg"),
                                    mlirStringAttrGet(mlirOperationGetContext(op), span_of(named)));
  }
}

/// A cf.assert that fails calls puts and then abort.
static void guard_assertions(const Emitter *emitter, const GPtrArray *instructions,
                             bool has_sites) {
  EACH (struct LLVMOpaqueValue, each, instructions)
    if (strcmp(code_callee(each), "puts") == 0 &&
        strcmp(code_callee(LLVMGetNextInstruction(each)), "abort") == 0) {
      LLVMPositionBuilderBefore(emitter->builder, each);
      EMIT_CALL(emitter, emitter->nothing, fail_assertion, LLVMGetOperand(each, 0),
                emit_address(emitter, has_sites ? site_of(each) : NULL));
    }
}

void guards_add_for_assertions(LLVMModuleRef code) {
  g_auto(Emitter) emitter = emitter_new(code);
  for (LLVMValueRef each = LLVMGetFirstFunction(code); each; each = LLVMGetNextFunction(each)) {
    g_autoptr(GPtrArray) instructions = code_instructions(each);
    guard_assertions(&emitter, instructions, false);
  }
}

static void tick_before(const Emitter *emitter, LLVMValueRef instruction) {
  LLVMPositionBuilderBefore(emitter->builder, instruction);
  EMIT_CALL(emitter, emitter->nothing, hosted_spend, emit_word(emitter, 1));
}

/// Every loop has a branch to a block that does not come later.
static void add_ticks(const Emitter *emitter, LLVMValueRef function) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  tick_before(emitter, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
       block = LLVMGetNextBasicBlock(block)) {
    g_hash_table_add(seen, block);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
      if (g_hash_table_contains(seen, LLVMGetSuccessor(branch, i)))
        tick_before(emitter, branch);
  }
}

void guards_add(LLVMModuleRef code, const Rounding *rounding) {
  g_auto(Emitter) emitter = emitter_new(code);
  g_autoptr(GPtrArray) all = g_ptr_array_new();
  g_autoptr(GPtrArray) bodies = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  for (LLVMValueRef function = LLVMGetFirstFunction(code); function;
       function = LLVMGetNextFunction(function)) {
    g_autoptr(GPtrArray) instructions = code_instructions(function);
    g_ptr_array_extend(all, instructions, NULL, NULL);
    if (!LLVMIsDeclaration(function) && !function_is_wrapper(function))
      g_ptr_array_add(bodies, g_steal_pointer(&instructions));
  }
  guard_assertions(&emitter, all, true);
  guard_values(&emitter, rounding, all);
  EACH (const GPtrArray, instructions, bodies) {
    LLVMValueRef function = code_function_of(instructions->pdata[0]);
    guard_memory(&emitter, instructions);
    add_ticks(&emitter, function);
  }
  LLVMStripModuleDebugInfo(code);
}
