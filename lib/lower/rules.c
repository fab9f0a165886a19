#include "lib/lower/rules.h"

#include <fnmatch.h>

#include "lib/protocol/counts.h"
#include "lib/support/json.h"

#define BUFFERIZE(options) "one-shot-bufferize{bufferize-function-boundaries" options "}"
#define NO_PASS                                                                                    \
  MLIRSH_PACK_DIALECT ".pack " MLIRSH_PACK_DIALECT                                                 \
                      ".unpack linalg.softmax linalg.winograd_* vector.scan"
#define TRANSFERS "vector.transfer_* vector.print"
#define LIBM "math.erf math.erfc math.cbrt math.acosh math.asinh math.atanh math.expm1 math.log1p"
#define INTRINSICS_THEN_LIBM                                                                       \
  "transform-interpreter{entry-point=math_intrinsics},convert-math-to-libm"
#define SCALARS "arith.* cf.* complex.* func.* index.* math.* memref.* ub.* vector.*"
#define LLVM "llvm"
#define SPIRV "spirv"
#define EMITC "emitc"
#define LLVM_GPUS "nvvm rocdl"
#define GPUS LLVM_GPUS " " SPIRV
#define ANY_LLVM LLVM " " LLVM_GPUS
#define PLAIN_LAYOUTS " function-boundary-type-conversion=identity-layout-map"
#define FINISH_SPIRV "spirv.module(spirv-lower-abi-attrs,spirv-update-vce)"
#define KERNELS "gpu.launch gpu.func"

const Rule lowering_rules[] = {
    // Flang's. Its last pass takes the upstream dialects along, and those before it fix the ABI.
    {"hlfir.where hlfir.forall hlfir.region_assign", "lower-hlfir-ordered-assignments", NULL,
     RULE_NEEDED},
    {"hlfir.*", "lower-hlfir-intrinsics,bufferize-hlfir,convert-hlfir-to-fir", NULL, RULE_NEEDED},
    {"fir.dispatch fir.select_type", "fir-polymorphic-op", NULL, RULE_NEEDED},
    {"fir.rebox_assumed_rank fir.is_assumed_size", "fir-assumed-rank-op", NULL, RULE_NEEDED},
    {"fir.pack_array fir.unpack_array", "lower-repack-arrays", NULL, RULE_NEEDED},
    {"fir.do_concurrent* fir.is_contiguous_box fir.box_total_elements", "simplify-fir-operations",
     NULL, RULE_NEEDED},
    {"fir.do_loop fir.if fir.iterate_while", "cfg-conversion", NULL, RULE_NEEDED},
    {"fir.emboxproc fir.boxproc_host", "boxed-procedure", NULL, RULE_NEEDED},
    {"fir.*", "abstract-result,cg-rewrite,external-name-interop,target-rewrite,fir-to-llvm-ir",
     LLVM, RULE_NEEDED},

    // Some ops have no pass of their own. A schedule that comes with them is the first choice.
    {NO_PASS, "transform-interpreter"},
    {"transform.*", NULL},
    {"transform.*", "transform-interpreter", NULL, RULE_PREPARES},
    {NO_PASS, "transform-interpreter{entry-point=decompose}", NULL, RULE_PRELOADS},

    {"tosa.cond_if tosa.while_loop tosa.scatter", "tosa-to-scf"},
    {"tosa.variable*", "tosa-to-mlprogram"},
    {"tosa.transpose_conv2d", "tosa-optional-decompositions"},
    {"tosa.*conv* tosa.matmul tosa.*pool2d tosa.transpose", "tosa-to-linalg-named", NULL,
     RULE_NEEDED},
    {"tosa.*", "tosa-to-linalg", NULL, RULE_NEEDED},
    {"tosa.concat tosa.pad tosa.reshape tosa.slice", "tosa-to-tensor", NULL, RULE_NEEDED},
    {"tosa.const tosa.apply_scale", "tosa-to-arith{include-apply-rescale}"},
    {"tosa.const_shape", "cse"},
    {"tosa.*", "tosa-infer-shapes", NULL, RULE_PREPARES},
    {"tosa.*", "tosa-make-broadcastable", NULL, RULE_PREPARES},
    {"tosa.*", "tosa-optional-decompositions"},

    {"quant.*cast", "lower-quant-ops"},
    {"", "strip-func-quant-types", NULL, RULE_PREPARES, .feature = FEATURE_QUANT},
    {"quant.scast", "canonicalize", NULL, RULE_OPTIMISES},
    {"shape.num_elements", "shape-to-shape-lowering"},
    {"shape.cstr_*", "convert-shape-constraints"},
    {"shape.*", "convert-shape-to-std"},

    // Bufferization can lose the result of an op that it does not know, with no error. The
    // sparsifier goes all the way down, but lacks the last three of these passes.
    {"", "convert-elementwise-to-linalg", NULL, RULE_NEEDED, .feature = FEATURE_ELEMENTWISE},
    {"vector.mask", "lower-vector-mask"},
    {"vector.multi_reduction", "lower-vector-multi-reduction"},
    // LLVM's powi takes only a scalar exponent of 32 bits.
    {"math.ipowi math.fpowi", "convert-math-to-funcs", NULL, RULE_NEEDED,
     .not_for = GPUS " " EMITC},

    {"sparse_tensor.*", "sparsifier", LLVM, .feature = FEATURE_SPARSE},
    {"sparse_tensor.*", "sparsifier{enable-runtime-library=false}", LLVM,
     .feature = FEATURE_SPARSE},
    {"sparse_tensor.*", "linalg-generalize-named-ops,sparsification-and-bufferization",
     .feature = FEATURE_SPARSE},
    {"sparse_tensor.storage_specifier.*", "sparse-storage-specifier-to-llvm", LLVM},

    // EmitC has no way to align a buffer.
    {"tensor.*", BUFFERIZE(PLAIN_LAYOUTS " buffer-alignment=0"), EMITC, .feature = FEATURE_TENSOR},
    {"tensor.*", BUFFERIZE(PLAIN_LAYOUTS), GPUS " " EMITC, .feature = FEATURE_TENSOR},
    {"tensor.*", BUFFERIZE(""), .feature = FEATURE_TENSOR},
    {"tensor.*", BUFFERIZE(" allow-return-allocs-from-loops"), .feature = FEATURE_TENSOR},
    {"tensor.*",
     BUFFERIZE(
         " allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map"
         " unknown-type-conversion=identity-layout-map"),
     .feature = FEATURE_TENSOR},
    {"tensor.empty", "empty-tensor-to-alloc-tensor"},
    {"tensor.pad", "convert-tensor-to-linalg"},
    {"tensor.*", BUFFERIZE(" allow-return-allocs-from-loops copy-before-write"),
     .feature = FEATURE_TENSOR},
    {"tensor.*", "one-shot-bufferize", .feature = FEATURE_TENSOR},
    {"bufferization.to_*", "canonicalize", NULL, RULE_OPTIMISES},
    {"bufferization.*", "convert-bufferization-to-memref"},
    {"bufferization.dealloc", "bufferization-lower-deallocations"},

    // Parallel loops become kernels, unless the module has kernels of its own.
    {"linalg.*", "convert-linalg-to-parallel-loops", GPUS, RULE_NEEDED, .unless = KERNELS},
    {"affine.for", "affine-parallelize", GPUS, RULE_NEEDED, .unless = KERNELS},
    {"affine.parallel", "lower-affine", GPUS, RULE_NEEDED, .unless = KERNELS},
    {"scf.forall", "scf-forall-to-parallel", GPUS, RULE_NEEDED, .unless = KERNELS},
    {"scf.parallel", "gpu-map-parallel-loops,convert-parallel-loops-to-gpu", GPUS, RULE_NEEDED,
     .unless = KERNELS},
    // A kernel for SPIR-V cannot take a view with a dynamic offset.
    {"memref.subview memref.*_shape", "cse,canonicalize,fold-memref-alias-ops", SPIRV, RULE_NEEDED,
     .with = "gpu.launch"},
    // A loop with a call is not made parallel, and outlining takes the callee into the kernel.
    {"math.ipowi math.fpowi", "convert-math-to-funcs", LLVM_GPUS, RULE_NEEDED,
     .with = "gpu.launch"},
    {"gpu.launch", "gpu-launch-sink-index-computations,gpu-kernel-outlining", GPUS, RULE_NEEDED},

    {"linalg.*", "convert-linalg-to-affine-loops", "affine"},
    {"linalg.*", "convert-linalg-to-loops"},
    {"", "normalize-memrefs", .feature = FEATURE_LAYOUT},

    {"async.func async.call", "async-func-to-async-runtime"},
    {"async.execute async.await* async.create_group async.add_to_group",
     "async-to-async-runtime,async-runtime-ref-counting", NULL, RULE_NEEDED},
    {"async.*", "convert-async-to-llvm", LLVM},

    // A loop's stack is not given back once it is branches. The hoisting would move heap buffers
    // too.
    {"", "buffer-loop-hoisting", LLVM, RULE_NEEDED, .unless = "memref.alloc",
     .feature = FEATURE_LOOP_ALLOCA},
    // A transfer gets a buffer on the stack at the top of its loop, or with no loop of its
    // function.
    {"affine.for affine.parallel", "lower-affine", LLVM, RULE_NEEDED, .with = "vector.transfer_*"},
    {"scf.for* scf.parallel scf.while", "convert-scf-to-cf", LLVM, RULE_NEEDED,
     .with = "vector.transfer_*"},
    {TRANSFERS, "convert-vector-to-scf", NULL, RULE_PREPARES},
    {"complex.*", "convert-complex-to-standard"},

    // LLVM has no intrinsic for these ops, or a formula that loses small arguments. The libm pass
    // fails on any math op that it does not know, and calls an rsqrt that libm lacks.
    {"math.clampf", "math-expand-ops{ops=clampf}"},
    {"math.is*", FORMULAS_PASS, LLVM, RULE_NEEDED | RULE_FORMULAS | RULE_STANDALONE},
    {"math.*", "gpu.module(" FORMULAS_PASS ")", GPUS, RULE_NEEDED | RULE_FORMULAS,
     .with = "gpu.func"},
    {LIBM, "convert-math-to-libm", LLVM, RULE_NEEDED, .unless = "math.rsqrt"},
    {"math.expm1", INTRINSICS_THEN_LIBM, LLVM, RULE_NEEDED | RULE_PRELOADS},
    {LIBM, "convert-math-to-llvm{approximate-log1p=false},convert-math-to-libm", LLVM, RULE_NEEDED},
    {LIBM, "convert-math-to-apfloat," INTRINSICS_THEN_LIBM, LLVM, RULE_NEEDED | RULE_PRELOADS,
     .with = "math.is*"},
    {"arith.scaling_*", "arith-expand{include-f8e8m0 include-f4e2m1}"},
    {"memref.realloc", "expand-realloc"},
    {"memref.reshape", "memref-expand"},
    // Tiling leaves copies of a view onto itself.
    {"memref.copy", "cse,canonicalize", GPUS " " EMITC, RULE_OPTIMISES},
    {"memref.subview memref.*_shape", "fold-memref-alias-ops", SPIRV " " EMITC},
    {"memref.subview memref.*_shape", "expand-strided-metadata"},
    {"affine.*linearize_index", "affine-expand-index-ops"},
    {"affine.*", "lower-affine"},

    // C cannot return an array, and EmitC can index only arrays, which malloc does not give.
    {"memref.*", "buffer-results-to-out-params{hoist-static-allocs modify-public-functions}", EMITC,
     RULE_PREPARES},
    {"memref.alloc", "promote-buffers-to-stack{max-alloc-size-in-bytes=65536}", EMITC},
    {"arith.max* arith.min* arith.ceildiv* arith.floordiv*", "arith-expand", EMITC},
    {"math.* arith.*", FORMULAS_PASS, EMITC, RULE_PREPARES | RULE_NEEDED | RULE_FORMULAS},
    {"math.*", "convert-math-to-emitc", EMITC},
    {SCALARS " scf.*", "convert-to-emitc", EMITC},

    // The spirv.module of a shader is put beside its gpu.module, and that of a kernel inside.
    {"gpu.func", "convert-gpu-to-spirv," FINISH_SPIRV, SPIRV,
     RULE_PREPARES | RULE_NEEDED | RULE_VULKAN},
    {"gpu.func",
     "spirv-attach-target{ver=v1.0 "
     "caps=Addresses,Kernel,Int8,Int16,Int64,Float16,Float64,Vector16},"
     "transform-interpreter{entry-point=spirv_entry_points},convert-gpu-to-spirv{use-64bit-index},"
     "gpu.module(" FINISH_SPIRV ")",
     SPIRV, RULE_PREPARES | RULE_NEEDED | RULE_KERNELS | RULE_OPENCL},
    {"memref.*", "map-memref-spirv-storage-class", SPIRV, RULE_PREPARES, .unless = KERNELS},
    {"scf.*", "convert-scf-to-spirv", SPIRV, .unless = KERNELS},
    {"func.*", "convert-func-to-spirv", SPIRV, .unless = KERNELS},
    {"memref.*", "convert-memref-to-spirv", SPIRV, .unless = KERNELS},
    {"scf.*", "convert-scf-to-cf", "cf vector complex math index arith func " ANY_LLVM},
    {"gpu.func", "convert-gpu-to-nvvm", "nvvm", RULE_NEEDED},
    {"gpu.func", "convert-gpu-to-rocdl", "rocdl", RULE_NEEDED},
    {"func.* gpu.*", "gpu-to-llvm", LLVM_GPUS, .unless = KERNELS},
    {"vector.*", "convert-vector-to-llvm", ANY_LLVM},
    {"vector.contract", "convert-vector-to-llvm{vector-contract-lowering=outerproduct}", LLVM},
    {"x86vector.*", "convert-vector-to-llvm{enable-x86vector}", LLVM},
    {"amx.*", "convert-vector-to-llvm{enable-amx}", LLVM},
    {SCALARS " mpi.*", "convert-to-llvm", ANY_LLVM},
    {"memref.*", "finalize-memref-to-llvm", ANY_LLVM},
    {"func.*", "convert-func-to-llvm", LLVM},
    {"math.*", "convert-math-to-libm", LLVM, .unless = "math.rsqrt"},
    {"math.*", "math-expand-ops", .not_for = SPIRV " " EMITC},
    {"complex.*", "convert-complex-to-libm", LLVM},
    {"arith.*", "arith-expand{include-f8e8m0 include-f4e2m1}"},
    {"arith.*f", "convert-arith-to-apfloat", LLVM},
    {"math.*", "convert-math-to-apfloat", LLVM},
    {SCALARS, "fir-to-llvm-ir", LLVM}, // Flang's tool has none of the passes above.
    {CAST_OP, "reconcile-unrealized-casts"},
    {CAST_OP, "convert-openmp-to-llvm", LLVM, RULE_PREPARES},
    {"*", "cse"},
    {"*", "canonicalize", NULL, RULE_OPTIMISES},
    {0},
};

/// From high to low. A target leaves none of the dialects before it.
static const char *const levels[] = {
    "hlfir",   "fir",           "transform", "tosa",   "quant",
    "shape",   "sparse_tensor", "linalg",    "tensor", "bufferization",
    "affine",  "async",         "scf",       "cf",     "vector",
    "complex", "math",          "memref",    "index",  "arith",
    "ub",      "ml_program",    "func",      LLVM,     NULL};

static bool in_dialect(const char *name, const char *dialect) {
  return span_is((Span){name, strcspn(name, ".")}, dialect);
}

int dialect_level(const char *op_or_dialect) {
  for (int level = 0; levels[level]; level++)
    if (in_dialect(op_or_dialect, levels[level]))
      return level;
  return -1;
}

/// A feature goes with the dialect that it belongs to.
static const char *const feature_homes[FEATURE_COUNT] = {
    [FEATURE_TENSOR] = "tensor", [FEATURE_SPARSE] = "sparse_tensor", [FEATURE_QUANT] = "quant",
    [FEATURE_LAYOUT] = "memref", [FEATURE_ELEMENTWISE] = "shape",    [FEATURE_LOOP_ALLOCA] = "scf"};

bool is_above_target(const char *name, const char *target) {
  if (strcmp(name, "builtin.module") == 0 || in_dialect(name, target))
    return false;
  // These stay beside the LLVM dialect, and are translated with it.
  EACH_STRING (companion, STRINGS("omp", "nvvm", "rocdl"))
    if (in_dialect(name, companion) && dialect_level(target) >= 0)
      return false;
  // Memrefs last nearly to the end, but to ask for them is only to ask for no tensors.
  int level = dialect_level(strcmp(target, "memref") == 0 ? "affine" : target);
  return level < 0 || dialect_level(name) < level;
}

static bool is_llvm_gpu(const char *target) {
  return strcmp(target, "nvvm") == 0 || strcmp(target, "rocdl") == 0;
}

bool target_has_kernels(const char *target) {
  return is_llvm_gpu(target) || strcmp(target, SPIRV) == 0;
}

/// Whether an op may stay in a module whose kernels are lowered to `target`.
static bool goes_with_kernels(const char *name, const Census *census, const char *target) {
  if (!json_object_get(census->ops, "gpu.module"))
    return false;
  // SPIR-V is made from a copy of the kernels, and has no form for the code that launches them.
  if (strcmp(target, SPIRV) == 0)
    return json_get_int(census->ops, "spirv.module") >= json_get_int(census->ops, "gpu.module");
  return is_llvm_gpu(target) && (in_dialect(name, LLVM) ||
                                 g_strv_contains(STRINGS("gpu.module", "gpu.launch_func"), name));
}

bool lacks_kernels(const Census *census, const char *target) {
  return is_llvm_gpu(target) && !counts_matching(census->ops, "gpu.*");
}

Leftovers above_target(const Census *census, const char *target) {
  Leftovers above = {.ops = json_object()};
  const char *name = NULL;
  json_t *count = NULL;
  json_object_foreach (census->ops, name, count)
    if (is_above_target(name, target) && !goes_with_kernels(name, census, target))
      json_object_set(above.ops, name, count);
  for (Feature feature = NO_FEATURE + 1; feature < FEATURE_COUNT; feature++)
    if (is_above_target(feature_homes[feature], target) &&
        !goes_with_kernels(feature_homes[feature], census, target))
      above.features.count[feature] = census->features.count[feature];
  return above;
}

bool is_lowered_to(const Census *census, const char *target) {
  g_auto(Leftovers) above = above_target(census, target);
  return !leftovers_exist(&above);
}

json_t *ops_foreign_to(const Backend *backend, const Census *census) {
  json_t *foreign = json_object(), *count = NULL;
  const char *name = NULL;
  json_object_foreach (census->ops, name, count)
    if (!backend->registry->knows(name, false))
      json_object_set(foreign, name, count);
  return foreign;
}

static json_t *matching(const char *patterns, json_t *counts) {
  g_auto(GStrv) globs = g_strsplit(patterns, " ", -1);
  json_t *triggers = json_object(), *count = NULL;
  const char *name = NULL;
  json_object_foreach (counts, name, count)
    EACH_STRING (glob, globs)
      if ((*glob == '*' || *glob == *name) && fnmatch(glob, name, 0) == 0)
        json_object_set(triggers, name, count);
  return triggers;
}

static bool any_matches(const char *patterns, json_t *counts) {
  g_autoptr(json_t) matches = matching(patterns, counts);
  return json_object_size(matches);
}

Leftovers rule_triggers(const Rule *rule, const Leftovers *above) {
  if ((rule->with && !any_matches(rule->with, above->ops)) ||
      (rule->unless && any_matches(rule->unless, above->ops)))
    return (Leftovers){.ops = json_object()};
  Leftovers triggers = {.ops = matching(rule->when, above->ops)};
  if (strcmp(rule->when, "*") == 0)
    triggers.features = above->features;
  triggers.features.count[rule->feature] = above->features.count[rule->feature];
  return triggers;
}

static bool lists(const char *words, const char *word) {
  g_auto(GStrv) each = g_strsplit(words, " ", -1);
  return g_strv_contains((const char *const *)each, word);
}

bool rule_serves(const Rule *rule, const char *target) {
  return (!rule->targets || lists(rule->targets, target)) &&
         !(rule->not_for && lists(rule->not_for, target));
}

bool pass_leads_astray(const char *pass, const json_t *ops, const char *target) {
  static const char *const destinations[][2] = {
      {"spirv", "spirv"},        {"-spv", "spirv"},
      {"emitc", "emitc"},        {"rocdl", "rocdl"},
      {"amdgpu", "amdgpu"},      {"nvvm", "nvvm"},
      {"xevm", "xevm"},          {"xegpu", "xegpu"},
      {"to-gpu", "gpu"},         {"arm-", "arm_sme"},
      {"-amx", "amx"},           {"apfloat", "none"},
      {"linalg-to-std", "none"}, {"remove-shape-constraints", "none"}};
  for (size_t i = 0; i < G_N_ELEMENTS(destinations); i++) {
    g_autofree char *glob = g_strconcat(destinations[i][1], ".*", NULL);
    if (strstr(pass, destinations[i][0]) && strcmp(target, destinations[i][1]) != 0 &&
        !counts_matching(ops, glob))
      return true;
  }
  // Alone, it gives a module that is for no device.
  if (strcmp(pass, "convert-gpu-to-spirv") == 0 && strcmp(target, SPIRV) == 0)
    return true;
  // The first only approximates many ops, and no kernel can call the C library.
  if ((strcmp(pass, "math-expand-ops") == 0 && lists(SPIRV " " EMITC, target)) ||
      (g_str_has_suffix(pass, "-to-libm") && target_has_kernels(target)))
    return true;
  return strcmp(target, LLVM) != 0 && !is_llvm_gpu(target) &&
         (strstr(pass, "-llvm") || strcmp(pass, "sparsifier") == 0);
}
