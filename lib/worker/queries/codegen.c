#include "lib/worker/queries/codegen.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Support.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#if __has_include(<llvm/Config/Targets.h>) // Before LLVM 21, llvm-config.h lists the back ends.
#include <llvm/Config/Targets.h>
#endif

#include "lib/protocol/form.h"
#include "lib/worker/exec/emit.h"
#include "lib/worker/ir/walk.h"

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

bool codegen_for_host(Module *module, const EmitRequest *request, FILE *out, GError **error) {
  LLVMModuleRef ir = module_translate(module, module->op, error);
  if (!ir)
    return false;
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

/// A field of the module's #nvvm.target, which has no C API and prints none that has its default.
static const char *target_field(MlirOperation kernels, const char *name, const char *usual) {
  MlirAttribute targets = op_attribute(kernels, "targets");
  if (mlirAttributeIsNull(targets))
    return usual;
  g_autofree char *pattern = g_strdup_printf("#nvvm\\.target<[^>]*\\b%s = \"([^\"]*)\"", name);
  char **parts = g_regex_split_simple(pattern, attribute_text(targets, NULL), 0, 0);
  return parts[1] ?: usual;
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

static LLVMModuleRef link_kernels(Module *module, const GPtrArray *kernels, GError **error) {
  LLVMModuleRef all = module_translate(module, op_at(kernels, 0), error);
  for (guint i = 1; all && i < kernels->len; i++) {
    LLVMModuleRef ir = module_translate(module, op_at(kernels, i), error);
    if (!ir)
      return NULL;
    rename_namesakes(ir, all, op_symbol(op_at(kernels, i)));
    char *reason = NULL;
    LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(all), note_error, (void *)&reason);
    if (LLVMLinkModules2(all, ir)) {
      fail(error, FAILURE_UNSUPPORTED, "the modules of kernels do not fit into one file: %s",
           reason);
      return NULL;
    }
    LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(all), NULL, NULL);
  }
  return all;
}

bool codegen_ptx(Module *module, const GPtrArray *kernels, int level, FILE *out, GError **error) {
  LLVMModuleRef ir = link_kernels(module, kernels, error);
  if (!ir)
    return false;
  module_announce(module, 0, "compiling");
#if LLVM_HAS_NVPTX_TARGET
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
#endif
  Target target = {"nvptx64-nvidia-cuda", target_field(op_at(kernels, 0), "chip", "sm_75"),
                   target_field(op_at(kernels, 0), "features", "")};
  LLVMTargetMachineRef machine = machine_new(target, level, error);
  return machine && optimise(ir, machine, level, error) &&
         generate(ir, machine, LLVMAssemblyFile, out, error);
}
