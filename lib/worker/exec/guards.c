#include "lib/worker/exec/guards.h"

#include <llvm-c/DebugInfo.h>

#include "lib/worker/exec/guards_memory.h"
#include "lib/worker/exec/guards_poison.h"
#include "lib/worker/exec/guards_sites.h"
#include "lib/worker/exec/hosted.h"
#include "lib/worker/exec/trap.h"

static bool name_has_any(const char *name, const char *const *parts) {
  EACH_STRING (part, parts)
    if (strstr(name, part))
      return true;
  return false;
}

/// An assertion is the program's own, or was put before an op to check its operands.
static void fail_assertion(const char *message, const Site *site) {
  if (name_has_any(site->op, STRINGS("cf.", "llvm.", "async.", "func."))) {
    g_autofree char *problem = g_strconcat("fails: ", message, NULL);
    const char *reason = site_describe(site, problem);
    g_clear_pointer(&problem, g_free);
    trap_stop(RUN_UNDEFINED, reason);
  }
  bool indexes = name_has_any(site->op, STRINGS("load", "store", "extract", "insert", "subview",
                                                "atomic", "transfer", "gather", ".dim"));
  trap_stop(RUN_OUT_OF_BOUNDS,
            site_describe(site, indexes ? "is out of bounds" : "gets sizes that do not fit"));
}

/// `failure` is the block to which an assertion branches if it does not hold.
static void waive_assertion(const Emitter *emitter, LLVMBasicBlockRef failure) {
  for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(failure)); use;
       use = LLVMGetNextUse(use)) {
    LLVMValueRef branch = LLVMGetUser(use);
    if (LLVMIsABranchInst(branch) && LLVMIsConditional(branch))
      LLVMSetCondition(branch, LLVMConstInt(LLVMInt1TypeInContext(emitter->context),
                                            LLVMGetSuccessor(branch, 0) != failure, false));
  }
}

/// A cf.assert that fails calls puts and then abort.
static void guard_assertions(const Emitter *emitter, const GPtrArray *instructions) {
  EACH (struct LLVMOpaqueValue, each, instructions)
    if (strcmp(code_callee(each), "puts") == 0 &&
        strcmp(code_callee(LLVMGetNextInstruction(each)), "abort") == 0) {
      if (MLIRSH_CHECKS_REINTERPRET_CAST &&
          g_strcmp0(site_of(each)->op, "memref.reinterpret_cast") == 0)
        waive_assertion(emitter, LLVMGetInstructionParent(each));
      LLVMPositionBuilderBefore(emitter->builder, each);
      EMIT_CALL(emitter, emitter->nothing, fail_assertion, LLVMGetOperand(each, 0),
                emit_address(emitter, site_of(each)));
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

void guards_add(LLVMModuleRef code) {
  g_auto(Emitter) emitter = emitter_new(code);
  for (LLVMValueRef function = LLVMGetFirstFunction(code); function;
       function = LLVMGetNextFunction(function)) {
    // The JIT's own wrappers have no debug information.
    if (LLVMIsDeclaration(function) || !LLVMGetSubprogram(function))
      continue;
    g_autoptr(GPtrArray) instructions = code_instructions(function);
    guard_assertions(&emitter, instructions);
    guard_arithmetic(&emitter, instructions);
    guard_memory(&emitter, instructions);
    add_ticks(&emitter, function);
  }
  LLVMStripModuleDebugInfo(code);
}
