#include "lib/worker/emit/codegen.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#if __has_include(<llvm/Config/Targets.h>) // Before LLVM 21, llvm-config.h lists the back ends.
#include <llvm/Config/Targets.h>
#endif

#include "lib/protocol/kinds.h"
#include "lib/worker/emit/device_math.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/jit/builder.h"
#include "lib/worker/jit/weights.h"
#include "lib/worker/lower/kernel_targets.h"

typedef struct {
  const char *triple, *processor, *features;
} Target;

/// The levels are those of mlirshExecutionEngineCreate. The code can go into any program or
/// library, as it is position-independent.
static LLVMTargetMachineRef machine_new(Target target, int level, GError **error) {
  LLVMTargetRef back_end = NULL;
  char *reason = NULL;
  if (LLVMGetTargetFromTriple(target.triple, &back_end, &reason)) {
    fail(error, FAILURE_UNSUPPORTED, "this LLVM cannot compile for %s: %s", target.triple, reason);
    return NULL;
  }
  return LLVMCreateTargetMachine(back_end, target.triple, target.processor, target.features,
                                 level < 3 ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelAggressive,
                                 LLVMRelocPIC, LLVMCodeModelDefault);
}

static LLVMValueRef find_declaration(LLVMModuleRef ir, const char *prefix) {
  for (LLVMValueRef each = LLVMGetFirstFunction(ir); each; each = LLVMGetNextFunction(each))
    if (LLVMIsDeclaration(each) && g_str_has_prefix(code_name(each), prefix))
      return each;
  return NULL;
}

/// As MLIR's makeOptimizingTransformer does it for the JIT.
static bool optimise(LLVMModuleRef ir, LLVMTargetMachineRef machine, int level, GError **error) {
  LLVMSetTarget(ir, LLVMGetTargetMachineTriple(machine));
  LLVMSetModuleDataLayout(ir, LLVMCreateTargetDataLayout(machine));
  if (find_declaration(ir, "llvm.matrix.")) // Without this pass, LLVM aborts on them.
    LLVMParseCommandLineOptions(2, STRINGS("mlirsh", "-enable-matrix"), NULL);
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMPassBuilderOptionsSetLoopUnrolling(options, true);
  LLVMPassBuilderOptionsSetLoopInterleaving(options, true);
  LLVMPassBuilderOptionsSetLoopVectorization(options, true);
  LLVMPassBuilderOptionsSetSLPVectorization(options, true);
  g_autofree char *pipeline = g_strdup_printf("default<O%d>", level);
  LLVMErrorRef failure = LLVMRunPasses(ir, pipeline, machine, options);
  if (failure)
    return fail(error, FAILURE_UNSUPPORTED, "LLVM cannot optimise this IR: %s",
                LLVMGetErrorMessage(failure));
  return true;
}

static void write_buffer(LLVMMemoryBufferRef buffer, FILE *out) {
  fwrite(LLVMGetBufferStart(buffer), 1, LLVMGetBufferSize(buffer), out);
}

/// Without a handler, LLVM ends the process at an error such as bad inline assembly.
static void note_error(LLVMDiagnosticInfoRef diagnostic, void *first) {
  char **reason = (char **)first;
  if (!*reason && LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
    *reason = LLVMGetDiagInfoDescription(diagnostic);
}

static bool generate(LLVMModuleRef ir, LLVMTargetMachineRef machine, LLVMCodeGenFileType type,
                     FILE *out, GError **error) {
  char *reason = NULL;
  LLVMMemoryBufferRef code = NULL;
  LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(ir), note_error, (void *)&reason);
  LLVMSetTargetMachineAsmVerbosity(machine, true);
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, ir, type, &reason, &code) || reason)
    return fail(error, FAILURE_UNSUPPORTED, "LLVM cannot compile this IR: %s", g_strchomp(reason));
  write_buffer(code, out);
  return true;
}

static Target host_target(void) {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmParser();
  LLVMInitializeNativeAsmPrinter();
  return (Target){LLVM_HOST_TRIPLE, LLVMGetHostCPUName(), LLVMGetHostCPUFeatures()};
}

static void name_libraries(const Module *module, LLVMModuleRef ir) {
  const struct {
    const char *name;
    const char *const *symbols;
  } libraries[] = {
      {"mlir_c_runner_utils", STRINGS("memrefCopy", "print[FIU][0-9]*", "printBF16", "printNewline",
                                      "printString", "rtclock", "*SparseTensor")},
      {"mlir_runner_utils", STRINGS("*printMemref*")},
      {"mlir_async_runtime", STRINGS("mlirAsyncRuntime*")},
      {"mlir_apfloat_wrappers", STRINGS("_mlir_apfloat_*")},
      {"omp", STRINGS("__kmpc_*")}};
  for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
    for (LLVMValueRef each = LLVMGetFirstFunction(ir); each; each = LLVMGetNextFunction(each)) {
      if (!LLVMIsDeclaration(each) || !LLVMGetFirstUse(each) ||
          !text_matches_any(code_name(each), libraries[i].symbols))
        continue;
      g_autofree char *message =
          g_strdup_printf("this code calls %s, so link it with -L%s -l%s", code_name(each),
                          MLIRSH_RUNTIME_DIR, libraries[i].name);
      diagnostics_warn(module, mlirLocationUnknownGet(module->context), message);
      break;
    }
}

/// The translation leaves out each gpu.module.
static bool check_not_only_kernels(const Module *module, LLVMModuleRef ir, GError **error) {
  g_autoptr(GPtrArray) holders = kernel_holders(module->op);
  if (LLVMGetFirstFunction(ir) || LLVMGetFirstGlobal(ir) ||
      mlirOperationEqual(op_at(holders, 0), module->op))
    return true;
  return fail(
      error, FAILURE_UNSUPPORTED,
      "this form is for the host, and the IR has only GPU kernels; save a .ptx or .spv file");
}

bool codegen_for_host(Module *module, const EmitRequest *request, FILE *out, GError **error) {
  Weights weights = weights_detach(module->op);
  LLVMModuleRef ir = module_translate(module, module->op, error);
  if (!ir)
    return false;
  weights_embed(ir, weights);
  if (!check_not_only_kernels(module, ir, error))
    return false;
  name_libraries(module, ir);
  bool is_code = request->form == FORM_ASSEMBLY || request->form == FORM_OBJECT;
  if (is_code || request->level.given) {
    module_announce(module, 0, "compiling");
    LLVMTargetMachineRef machine = machine_new(host_target(), request->level.value, error);
    if (!machine || !optimise(ir, machine, request->level.value, error))
      return false;
    if (is_code)
      return generate(ir, machine, request->form == FORM_OBJECT ? LLVMObjectFile : LLVMAssemblyFile,
                      out, error);
  }
  if (request->form == FORM_BITCODE)
    write_buffer(LLVMWriteBitcodeToMemoryBuffer(ir), out);
  else
    fputs(LLVMPrintModuleToString(ir), out);
  return true;
}

/// Outlining gives every kernel of a function the same name, each in a module of its own.
static void rename_namesakes(LLVMModuleRef ir, LLVMModuleRef others, const char *prefix) {
  for (LLVMValueRef each = LLVMGetFirstFunction(ir); each; each = LLVMGetNextFunction(each)) {
    const char *name = code_name(each);
    if (LLVMIsDeclaration(each) || !LLVMGetNamedFunction(others, name))
      continue;
    g_autofree char *longer = g_strconcat(prefix, "_", name, NULL);
    LLVMSetValueName2(each, longer, strlen(longer));
  }
}

static bool link_into(LLVMModuleRef all, LLVMModuleRef part, const char *name, GError **error) {
  char *reason = NULL;
  LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(all), note_error, (void *)&reason);
  bool failed = LLVMLinkModules2(all, part);
  LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(all), NULL, NULL);
  return !failed || fail(error, FAILURE_UNSUPPORTED,
                         "%s does not fit into one file with the rest: %s", name, reason);
}

/// Takes from a file of bitcode only the functions that `ir` needs.
static bool link_library(LLVMModuleRef ir, const char *path, GError **error) {
  char *reason = NULL;
  LLVMMemoryBufferRef bytes = NULL;
  LLVMModuleRef library = NULL;
  LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(ir), note_error, (void *)&reason);
  if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bytes, &reason) ||
      LLVMParseBitcodeInContext2(LLVMGetModuleContext(ir), bytes, &library))
    return fail(error, FAILURE_IO, "cannot read %s as a library of LLVM bitcode: %s", path, reason);
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  for (LLVMValueRef each = LLVMGetFirstFunction(library); each; each = LLVMGetNextFunction(each)) {
    LLVMValueRef own = LLVMGetNamedFunction(ir, code_name(each));
    if (LLVMIsDeclaration(each) || LLVMGetLinkage(each) != LLVMExternalLinkage)
      continue;
    LLVMSetLinkage(each, LLVMLinkOnceODRLinkage);
    if (!own || LLVMIsDeclaration(own))
      g_ptr_array_add(names, g_strdup(code_name(each)));
  }
  if (!link_into(ir, library, path, error))
    return false;
  EACH (const char, name, names)
    if (LLVMGetNamedFunction(ir, name))
      LLVMSetLinkage(LLVMGetNamedFunction(ir, name), LLVMInternalLinkage);
  return true;
}

static bool link_libraries(LLVMModuleRef ir, const GPtrArray *kernels, GError **error) {
  device_choose_math(ir);
  g_autoptr(GPtrArray) paths = device_libraries(ir, kernels);
  EACH (const char, path, paths)
    if (!link_library(ir, path, error))
      return false;
  return true;
}

static LLVMModuleRef link_kernels(Module *module, const GPtrArray *kernels, GError **error) {
  LLVMModuleRef all = module_translate(module, op_at(kernels, 0), error);
  for (guint i = 1; all && i < kernels->len; i++) {
    LLVMModuleRef ir = module_translate(module, op_at(kernels, i), error);
    if (!ir)
      return NULL;
    rename_namesakes(ir, all, op_symbol(op_at(kernels, i)));
    if (!link_into(all, ir, "a module of kernels", error))
      return NULL;
  }
  return all;
}

bool codegen_ptx(Module *module, const GPtrArray *kernels, int level, FILE *out, GError **error) {
  LLVMModuleRef ir = link_kernels(module, kernels, error);
  if (!ir || !link_libraries(ir, kernels, error))
    return false;
  module_announce(module, 0, "compiling");
#if LLVM_HAS_NVPTX_TARGET
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
#endif
  Target target = {"nvptx64-nvidia-cuda", nvvm_target_field(op_at(kernels, 0), "chip", "sm_75"),
                   nvvm_target_field(op_at(kernels, 0), "features", "")};
  LLVMTargetMachineRef machine = machine_new(target, level, error);
  return machine && optimise(ir, machine, level, error) && device_check_symbols(ir, error) &&
         generate(ir, machine, LLVMAssemblyFile, out, error);
}
