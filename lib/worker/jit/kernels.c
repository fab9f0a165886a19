#include "lib/worker/jit/kernels.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "lib/worker/jit/builder.h"

/// What plain loops need most, at a third of the time of -O1. None of it changes a result.
static const char LOOP_PASSES[] =
    "globaldce,function(early-cse,simplifycfg,loop-mssa(loop-rotate,licm),reassociate,"
    "loop-mssa(licm),gvn,instcombine<no-verify-fixpoint>,simplifycfg)";
/// It takes the descriptors of memrefs apart, which quick code generation cannot.
static const char CALLER_PASSES[] = "globaldce,function(instsimplify)";

/// Every `count`th kernel from `first` on.
typedef struct {
  LLVMMemoryBufferRef bitcode;
  guint first, count;
  GThread *thread;
  LLVMMemoryBufferRef object;
  char *problem;
} Share;

static bool is_kernel(LLVMValueRef function) {
  return g_str_has_prefix(code_name(function), KERNEL_PREFIX);
}

static LLVMTargetMachineRef machine_new(LLVMModuleRef code) {
  LLVMTargetRef target = NULL;
  LLVMGetTargetFromTriple(LLVMGetTarget(code), &target, NULL);
  return LLVMCreateTargetMachine(target, LLVMGetTarget(code), LLVMGetHostCPUName(),
                                 LLVMGetHostCPUFeatures(), LLVMCodeGenLevelLess, LLVMRelocPIC,
                                 LLVMCodeModelDefault);
}

static char *problem_of(LLVMErrorRef error) {
  return error ? LLVMGetErrorMessage(error) : NULL;
}

static char *optimise(LLVMModuleRef code, const char *passes, LLVMTargetMachineRef machine) {
  return problem_of(LLVMRunPasses(code, passes, machine, LLVMCreatePassBuilderOptions()));
}

static gpointer compile_share(gpointer data) {
  Share *share = data;
  LLVMModuleRef code = NULL;
  LLVMParseBitcodeInContext2(LLVMContextCreate(), share->bitcode, &code);
  guint number = 0;
  for (LLVMValueRef each = LLVMGetFirstFunction(code); each; each = LLVMGetNextFunction(each))
    if (!LLVMIsDeclaration(each))
      LLVMSetLinkage(each, is_kernel(each) && number++ % share->count == share->first
                               ? LLVMExternalLinkage
                               : LLVMInternalLinkage);
  for (LLVMValueRef each = LLVMGetFirstGlobal(code), next = NULL; each; each = next) {
    next = LLVMGetNextGlobal(each);
    if (g_str_has_prefix(code_name(each), "llvm."))
      LLVMDeleteGlobal(each);
    else if (!LLVMIsDeclaration(each))
      LLVMSetLinkage(each, LLVMInternalLinkage);
  }
  LLVMTargetMachineRef machine = machine_new(code);
  share->problem = optimise(code, LOOP_PASSES, machine);
  if (!share->problem)
    LLVMTargetMachineEmitToMemoryBuffer(machine, code, LLVMObjectFile, &share->problem,
                                        &share->object);
  return NULL;
}

static const char *compile_all(LLVMModuleRef code, guint count, LLVMOrcLLJITRef jit) {
  LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(code);
  g_autofree Share *shares = g_new(Share, count);
  for (guint i = 0; i < count; i++) {
    shares[i] = (Share){bitcode, i, count};
    shares[i].thread = g_thread_new("compile", compile_share, &shares[i]);
  }
  const char *problem = NULL;
  for (guint i = 0; i < count; i++) {
    g_thread_join(shares[i].thread);
    problem = problem ?: shares[i].problem ?: problem_of(LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit), shares[i].object));
  }
  return problem;
}

const char *kernels_compile(LLVMModuleRef code, int cores) {
  g_autoptr(GPtrArray) kernels = g_ptr_array_new();
  for (LLVMValueRef each = LLVMGetFirstFunction(code); each; each = LLVMGetNextFunction(each))
    if (is_kernel(each))
      g_ptr_array_add(kernels, each);
    else if (!LLVMIsDeclaration(each) && strstr(code_name(each), "mlirsh.") &&
             *code_name(each) == '_')
      LLVMSetLinkage(each, LLVMInternalLinkage); // A wrapper, which nothing will call.
  LLVMTargetMachineRef machine = machine_new(code);
  const char *problem = optimise(code, kernels->len ? CALLER_PASSES : LOOP_PASSES, machine);
  if (problem || !kernels->len)
    return problem;
  LLVMOrcLLJITRef jit = NULL;
  problem = problem_of(LLVMOrcCreateLLJIT(&jit, NULL))
                ?: compile_all(code, MIN((guint)cores, kernels->len), jit);
  g_auto(Emitter) emitter = emitter_new(code);
  EACH (struct LLVMOpaqueValue, kernel, kernels) {
    LLVMOrcExecutorAddress address = 0;
    problem = problem ?: problem_of(LLVMOrcLLJITLookup(jit, &address, code_name(kernel)));
    LLVMReplaceAllUsesWith(kernel,
                           LLVMConstIntToPtr(emit_word(&emitter, address), emitter.pointer));
    LLVMDeleteFunction(kernel);
  }
  return problem;
}
