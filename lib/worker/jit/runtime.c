#include "lib/worker/jit/runtime.h"

#include <dlfcn.h>
#include <llvm-c/Support.h>
#include <mlir-c/RegisterEverything.h>
#include <stdlib.h>

#include "lib/pipeline/host.h"
#include "lib/protocol/shared.h"
#include "lib/support/program.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/jit/archives.h"
#include "lib/worker/jit/host_calls.h"
#include "lib/worker/jit/kernels.h"
#include "lib/worker/mlir/Rewrite.h"

static bool is_declaration(MlirOperation op) {
  return strcmp(op_name(op), "llvm.func") == 0 && mlirBlockIsNull(op_first_block(op)) &&
         !is_host_call(op_symbol(op));
}

/// The runtime libraries that an op calls for.
static const char *const *libraries_of(MlirOperation op) {
  static const char *const openmp[] = {MLIRSH_OPENMP_LIBRARY, NULL},
                           *const async[] = {"libmlir_async_runtime" MLIRSH_RUNTIME_SUFFIX, NULL};
  static const char *const utilities[] = {"libmlir_runner_utils" MLIRSH_RUNTIME_SUFFIX,
                                          "libmlir_c_runner_utils" MLIRSH_RUNTIME_SUFFIX, NULL};
  static const char *const always[] = {"libmlir_float16_utils" MLIRSH_RUNTIME_SUFFIX, NULL};
  if (mlirOperationIsNull(mlirOperationGetParentOperation(op)))
    return always;
  if (g_str_has_prefix(op_name(op), "omp."))
    return openmp;
  if (!is_declaration(op) || dlsym(RTLD_DEFAULT, op_symbol(op)))
    return NULL;
  return g_str_has_prefix(op_symbol(op), "mlirAsyncRuntime") ? async : utilities;
}

bool runtime_uses_threads(const Module *module) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 0; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    const char *callee = is_declaration(op) ? op_symbol(op) : "";
    if (g_str_has_prefix(op_name(op), "omp.") || g_str_has_prefix(callee, "mlirAsyncRuntime") ||
        strcmp(callee, "pthread_create") == 0)
      return true;
  }
  return false;
}

/// Debian links the runtime libraries against libLLVM, libMLIR and a wrapper of APFloat, though the
/// usual ones call none of them. Loading those takes longer than compiling a small program, so
/// empty libraries of the same names are put in their way.
static void load_placeholders(void) {
  g_autofree char *folder = program_installed_file(MLIRSH_PLACEHOLDERS);
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    dlopen(path, RTLD_LAZY);
  }
}

/// Finds what the module calls for, and readies the process to load it.
static bool survey(const Module *module, RuntimeNeeds *needs, GError **error) {
  EACH_STRING (path, host_config()->shared_libs)
    if (!is_archive(path) && !dlopen(path, RTLD_LAZY | RTLD_GLOBAL))
      return fail(error, FAILURE_IO, "cannot load a library of --shared-libs: %s", dlerror());
  // Generated code calls this one for half floats and wide division.
  dlopen("libgcc_s.so.1", RTLD_NOW | RTLD_GLOBAL);
  *needs = (RuntimeNeeds){g_ptr_array_new_null_terminated(4, g_free, true)};
  EACH_STRING (path, host_config()->shared_libs)
    if (!is_archive(path))
      g_ptr_array_add(needs->libraries, g_strdup(path));
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GPtrArray) ops = op_list(module->op);
  g_autoptr(GPtrArray) missing = g_ptr_array_new();
  bool needs_llvm = host_config()->shared_libs || !mlirshIsLinkedStatically();
  for (guint i = 0; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    needs->matrices |= g_str_has_prefix(op_name(op), "llvm.intr.matrix.");
    needs->destructors |= strcmp(op_name(op), "llvm.mlir.global_dtors") == 0;
    needs->has_kernels |=
        strcmp(op_name(op), "llvm.func") == 0 && g_str_has_prefix(op_symbol(op), KERNEL_PREFIX);
    needs->calls_out |= is_declaration(op);
    if (is_declaration(op) && !dlsym(RTLD_DEFAULT, op_symbol(op)))
      g_ptr_array_add(missing, (gpointer)op_symbol(op));
    EACH_STRING (name, libraries_of(op)) {
      needs_llvm |= strstr(name, "async") || strcasestr(op_symbol(op) ?: "", "apfloat");
      if (g_hash_table_add(seen, (gpointer)name))
        g_ptr_array_add(needs->libraries, program_runtime_library(name));
    }
  }
  if (!needs_llvm)
    load_placeholders();
  return archives_load(missing, error);
}

typedef struct {
  MlirshJitConfig given;
  const RuntimeNeeds *needs;
  int cores; // 0 unless it is a model.
  const char *problem;
} Compilation;

static void rewrite(LLVMModuleRef code, void *data) {
  Compilation *compilation = data;
  weights_bind(code, compilation->needs->weights);
  host_calls_bind(code);
  if (compilation->given.rewrite)
    compilation->given.rewrite(code, compilation->given.rewriteData);
  if (!compilation->cores)
    return;
  EACH (const char, path, compilation->needs->libraries)
    dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
  compilation->problem = kernels_compile(code, compilation->cores);
}

MlirExecutionEngine runtime_compile(Module *module, MlirshJitConfig config, bool is_model,
                                    RuntimeNeeds *needs, GError **error) {
  module_announce(module, 0, "compiling");
  shared_protect();
  if (!survey(module, needs, error))
    return (MlirExecutionEngine){NULL};
  mlirRegisterAllLLVMTranslations(module->context);
  if (needs->matrices) // Without this pass, LLVM aborts on them.
    LLVMParseCommandLineOptions(2, STRINGS("mlirsh", "-enable-matrix"), NULL);
  g_autoptr(GString) reason = g_string_new(NULL);
  config.libraries = (const char *const *)needs->libraries->pdata;
  needs->weights = weights_detach(module->op);
  host_calls_tidy(module->op);
  Compilation compilation = {config, needs,
                             is_model ? settings_parallel_jobs(module->settings) : 0};
  config.rewrite = rewrite;
  config.rewriteData = &compilation;
  config.quick = is_model ? needs->has_kernels : config.quick;
  MlirExecutionEngine jit = mlirshExecutionEngineCreate(module->op, &config, text_append, reason);
  if (!mlirExecutionEngineIsNull(jit) && !compilation.problem)
    return jit;
  fail(error, FAILURE_UNSUPPORTED, "the JIT refuses this module: %s",
       compilation.problem ?: reason->str);
  return (MlirExecutionEngine){NULL};
}

void *runtime_find(MlirExecutionEngine jit, const char *symbol, GError **error) {
  void *address = mlirExecutionEngineLookup(jit, span_of(symbol));
  if (!address)
    fail(error, FAILURE_UNSUPPORTED, "the program does not link; --shared-libs adds libraries");
  return address;
}
