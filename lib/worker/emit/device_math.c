#include "lib/worker/emit/device_math.h"

#include <glob.h>

#include "lib/pipeline/host.h"
#include "lib/support/regex.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/jit/builder.h"

#define LIBDEVICE "libdevice.10.bc"

/// #nvvm.target has no C API, and prints no field that has its default.
static char *match_field(MlirOperation kernels, const char *name, const char *value) {
  MlirAttribute targets = op_attribute(kernels, "targets");
  if (mlirAttributeIsNull(targets))
    return NULL;
  g_autofree char *pattern = g_strdup_printf("#nvvm\\.target<[^>]*\\b%s = %s", name, value);
  return regex_capture(pattern, span_of(attribute_text(targets, NULL)), 1);
}

const char *nvvm_target_field(MlirOperation kernels, const char *name, const char *usual) {
  return match_field(kernels, name, "\"([^\"]*)\"") ?: usual;
}

static bool is_missing(LLVMValueRef symbol) {
  return LLVMIsDeclaration(symbol) && LLVMGetFirstUse(symbol);
}

/// Whether a function is libdevice's `stem`, for doubles or for floats.
static bool is_device_function(LLVMValueRef function, const char *stem) {
  g_autofree char *name = g_strconcat("__nv_", stem, NULL);
  g_autofree char *suffixed = g_strconcat(name, "[fd]", NULL);
  return text_matches_any(code_name(function), STRINGS(name, suffixed));
}

static LLVMValueRef call_intrinsic(const Emitter *emitter, const char *stem,
                                   LLVMValueRef *arguments) {
  g_autofree char *name = g_strconcat("llvm.", stem, NULL);
  return emit_intrinsic(emitter, name, arguments);
}

/// Null, with nothing built, if there is no exact way to compute the function.
static LLVMValueRef compute(const Emitter *emitter, LLVMValueRef function) {
  static const char *const intrinsics[][2] = {
      {"sqrt", "sqrt"},   {"fabs", "fabs"},   {"fma", "fma"},          {"floor", "floor"},
      {"ceil", "ceil"},   {"trunc", "trunc"}, {"rint", "rint"},        {"round", "round"},
      {"fmax", "maxnum"}, {"fmin", "minnum"}, {"copysign", "copysign"}};
  static const struct {
    const char *stem;
    LLVMRealPredicate with_infinity;
  } tests[] = {{"isnan", LLVMRealUNO},
               {"isinf", LLVMRealOEQ},
               {"finite", LLVMRealOLT},
               {"isfinite", LLVMRealOLT}};
  LLVMBuilderRef builder = emitter->builder;
  LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
  LLVMValueRef arguments[3] = {0};
  if (!LLVMCountParams(function) || LLVMCountParams(function) > G_N_ELEMENTS(arguments))
    return NULL;
  LLVMGetParams(function, arguments);
  for (size_t i = 0; i < G_N_ELEMENTS(intrinsics); i++)
    if (is_device_function(function, intrinsics[i][0]))
      return call_intrinsic(emitter, intrinsics[i][1], arguments);
  for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
    if (is_device_function(function, tests[i].stem)) {
      LLVMValueRef holds =
          LLVMBuildFCmp(builder, tests[i].with_infinity, call_intrinsic(emitter, "fabs", arguments),
                        LLVMConstReal(LLVMTypeOf(arguments[0]), __builtin_inf()), "");
      return LLVMBuildZExt(builder, holds, result, "");
    }
  if (is_device_function(function, "rsqrt"))
    return LLVMBuildFDiv(builder, LLVMConstReal(result, 1),
                         call_intrinsic(emitter, "sqrt", arguments), "");
  if (is_device_function(function, "abs"))
    return EMIT_INTRINSIC(emitter, "llvm.abs", arguments[0], LLVMConstNull(emitter->bit));
  return NULL;
}

static void define_if_exact(const Emitter *emitter, LLVMValueRef function) {
  LLVMBasicBlockRef body = LLVMAppendBasicBlockInContext(emitter->context, function, "");
  LLVMPositionBuilderAtEnd(emitter->builder, body);
  LLVMValueRef value = compute(emitter, function);
  if (!value) {
    LLVMDeleteBasicBlock(body);
    return;
  }
  LLVMBuildRet(emitter->builder, value);
  LLVMSetLinkage(function, LLVMInternalLinkage);
  Span inlined = span_of("alwaysinline");
  LLVMAddAttributeAtIndex(
      function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex,
      LLVMCreateEnumAttribute(emitter->context,
                              LLVMGetEnumAttributeKindForName(inlined.data, inlined.length), 0));
}

/// LLVM's back end has no code for these, or only an approximation.
static void leave_to_libdevice(LLVMModuleRef ir, const char *stem, bool is_double) {
  g_autofree char *name = g_strconcat("llvm.", stem, is_double ? ".f64" : ".f32", NULL);
  g_autofree char *other = g_strconcat("__nv_", stem, is_double ? "" : "f", NULL);
  LLVMValueRef intrinsic = LLVMGetNamedFunction(ir, name);
  if (intrinsic)
    LLVMReplaceAllUsesWith(intrinsic,
                           LLVMGetNamedFunction(ir, other)
                               ?: LLVMAddFunction(ir, other, LLVMGlobalGetValueType(intrinsic)));
}

void device_choose_math(LLVMModuleRef ir) {
  EACH_STRING (stem, STRINGS("acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "log",
                             "log10", "log2", "pow", "sin", "sinh", "tan", "tanh")) {
    leave_to_libdevice(ir, stem, false);
    leave_to_libdevice(ir, stem, true);
  }
  g_auto(Emitter) emitter = emitter_new(ir);
  for (LLVMValueRef each = LLVMGetFirstFunction(ir); each; each = LLVMGetNextFunction(each))
    if (is_missing(each) && g_str_has_prefix(code_name(each), "__nv_"))
      define_if_exact(&emitter, each);
}

/// The first libdevice under `root`, which may be null, in the layout of CUDA or of a wheel.
static char *libdevice_under(const char *root) {
  if (!root || !*root)
    return NULL;
  g_autoptr(GString) escaped = g_string_new(root);
  EACH_STRING (special, STRINGS("\\", "*", "?", "["))
    g_string_replace(escaped, special, g_strconcat("\\", special, NULL), 0);
  EACH_STRING (folder, STRINGS("nvvm/libdevice", "libdevice", "lib",
                               "lib/python3*/site-packages/triton/backends/nvidia/lib",
                               "lib/python3*/site-packages/nvidia/*/nvvm/libdevice")) {
    g_autofree char *pattern = g_build_filename(escaped->str, folder, LIBDEVICE, NULL);
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) == 0)
      return found.gl_pathv[0];
  }
  return NULL;
}

static const char *find_libdevice(void) {
  const char *given = g_getenv("MLIRSH_LIBDEVICE");
  if (given && *given)
    return given;
  char *ptxas = g_find_program_in_path("ptxas");
  const char *const roots[] = {g_getenv("CUDA_ROOT"),
                               g_getenv("CUDA_HOME"),
                               g_getenv("CUDA_PATH"),
                               ptxas ? g_path_get_dirname(g_path_get_dirname(ptxas)) : NULL,
                               g_getenv("VIRTUAL_ENV"),
                               g_getenv("CONDA_PREFIX"),
                               "/usr/local/cuda",
                               "/opt/cuda",
                               "/usr/lib/nvidia-cuda-toolkit"};
  const char *found = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(roots) && !found; i++)
    found = libdevice_under(roots[i]);
  return found;
}

static void add_once(GPtrArray *paths, const char *path) {
  if (path && !g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
    g_ptr_array_add(paths, g_strdup(path));
}

GPtrArray *device_libraries(LLVMModuleRef ir, const GPtrArray *kernels) {
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  for (guint i = 0; i < kernels->len && !host_config()->sandboxed; i++) {
    char **parts =
        g_strsplit(match_field(op_at(kernels, i), "link", "\\[([^]]*)]") ?: "", "\"", -1);
    for (guint quoted = 1; quoted < g_strv_length(parts); quoted += 2)
      add_once(paths, parts[quoted]);
  }
  for (LLVMValueRef each = LLVMGetFirstFunction(ir); each; each = LLVMGetNextFunction(each))
    if (is_missing(each) && g_str_has_prefix(code_name(each), "__nv_")) {
      add_once(paths, host_config()->sandboxed ? NULL : find_libdevice());
      break;
    }
  return paths;
}

static bool check_symbol(LLVMValueRef symbol, GError **error) {
  const char *name = code_name(symbol);
  LLVMLinkage linkage = LLVMGetLinkage(symbol);
  // LLVM renames what is local, and the driver has the last four.
  if (linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage ||
      (LLVMIsDeclaration(symbol) && !is_missing(symbol)) ||
      text_matches_any(
          name, STRINGS("llvm.*", "__nvvm_reflect", "vprintf", "malloc", "free", "__assertfail")))
    return true;
  if (!regex_matches("^([A-Za-z]|[_$][\\w$])[\\w$]*$", name)) {
    fail(error, FAILURE_UNSUPPORTED, "PTX does not allow the name '%s'", name);
    failure_advise(error, "rename its function or global, with only letters, digits and _");
    return false;
  }
  enum { SHARED_MEMORY = 3 }; // The launch gives it its size.
  if (!LLVMIsDeclaration(symbol) || LLVMGetPointerAddressSpace(LLVMTypeOf(symbol)) == SHARED_MEMORY)
    return true;
  fail(error, FAILURE_UNSUPPORTED,
       "the kernels need %s, which nothing defines, so ptxas would reject them", name);
  if (!g_str_has_prefix(name, "__nv_"))
    failure_advise(error, "define it in the gpu.module, or name bitcode that has it: "
                          "#nvvm.target<link = [\"FILE\"]>");
  else if (host_config()->sandboxed)
    failure_advise(
        error, "it is in NVIDIA's libdevice, which only a server with --mcp-allow-all may read");
  else
    failure_advise(error,
                   "it is in NVIDIA's libdevice: set MLIRSH_LIBDEVICE to the path of " LIBDEVICE
                   ", which CUDA and Triton's wheel have");
  return false;
}

bool device_check_symbols(LLVMModuleRef ir, GError **error) {
  for (LLVMValueRef each = LLVMGetFirstFunction(ir); each; each = LLVMGetNextFunction(each))
    if (!check_symbol(each, error))
      return false;
  for (LLVMValueRef each = LLVMGetFirstGlobal(ir); each; each = LLVMGetNextGlobal(each))
    if (!check_symbol(each, error))
      return false;
  return true;
}
