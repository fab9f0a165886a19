// What the text of a function says about testing it.
#include <float.h>
#include <fnmatch.h>
#include <mlir-c/AffineExpr.h>
#include <mlir-c/AffineMap.h>
#include <mlir-c/BuiltinAttributes.h>

#include "lib/worker/exec/survey.h"

enum { MOST_CONSTANTS = 256 };

static bool is_approximate(const char *word) {
  return text_matches_any(word, STRINGS("math.*", "complex.*", "tosa.*", "llvm.intr.*", "afn",
                                        "arcp", "fast", "linalg.softmax", "linalg.winograd*",
                                        "*elementwise_kind", "torch.aten.*", "*hlo.*")) &&
         !text_matches_any(word, STRINGS("math.abs?", "math.ceil", "math.floor", "math.round*",
                                         "math.trunc", "math.copysign", "math.c[tl]*", "math.is*",
                                         "math.ipowi"));
}

static bool is_reduction(const char *word) {
  return text_matches_any(word, STRINGS("*reduc*", "reassoc", "*contract", "iter_args",
                                        "*atomic_rmw", "vector.scan", "vector.outerproduct",
                                        "*.fma", "linalg.*mat*", "linalg.*conv*", "linalg.pool*",
                                        "linalg.dot", "linalg.mmt4d", "affine.parallel"));
}

static int precision_named(const char *word) {
  static const struct {
    const char *glob;
    int bits;
  } types[] = {{"*bf16", 8}, {"*f16", 11}, {"*f32", 24}, {"*f[468]E*", 3}};
  for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
    if (fnmatch(types[i].glob, word, 0) == 0)
      return types[i].bits;
  return DBL_MANT_DIG;
}

/// A shape such as 4x8xf32 holds several numbers.
static void note_numbers(const char *word, GArray *integers, GArray *floats) {
  if (g_ascii_isdigit(*word) && strchr(word, '.')) {
    if (floats->len < MOST_CONSTANTS)
      g_array_append_val(floats, (double){g_ascii_strtod(word, NULL)});
    return;
  }
  for (char *at = (char *)word + (*word == 'x');
       g_ascii_isdigit(*at) && integers->len < MOST_CONSTANTS; at += *at == 'x')
    g_array_append_val(integers, (int64_t){(int64_t)g_ascii_strtoull(at, &at, 10)});
}

static bool has_result_for(MlirAffineMap map, intptr_t dimension) {
  bool found = false;
  for (intptr_t i = 0; i < mlirAffineMapGetNumResults(map); i++)
    found |= mlirAffineExprEqual(mlirAffineMapGetResult(map, i),
                                 mlirAffineDimExprGet(mlirAffineMapGetContext(map), dimension));
  return found;
}

/// Whether parallel iterations of a linalg.generic may write one element.
static bool may_race(MlirOperation generic) {
  MlirAttribute maps = op_attribute(generic, "indexing_maps"),
                kinds = op_attribute(generic, "iterator_types");
  intptr_t count = mlirArrayAttrGetNumElements(maps),
           outputs = mlirOperationGetNumOperands(mlirBlockGetTerminator(op_first_block(generic)));
  for (intptr_t loop = 0; loop < mlirArrayAttrGetNumElements(kinds); loop++) {
    g_autofree char *kind = attribute_text(mlirArrayAttrGetElement(kinds, loop), NULL);
    for (intptr_t i = count - outputs; strstr(kind, "parallel") && i < count; i++)
      if (!has_result_for(mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, i)), loop))
        return true;
  }
  return false;
}

static bool has_parallel_loops(MlirOperation function) {
  g_autoptr(GPtrArray) ops = op_list(function);
  for (guint i = 0; i < ops->len; i++) {
    const char *name = op_name(op_at(ops, i));
    if (g_strv_contains(STRINGS("affine.parallel", "scf.parallel", "scf.forall"), name) ||
        (strcmp(name, "linalg.generic") == 0 && may_race(op_at(ops, i))))
      return true;
  }
  return false;
}

Hints hints_of(const GPtrArray *reached) {
  Hints hints = {.precision = DBL_MANT_DIG};
  GArray *integers = g_array_new(false, false, sizeof(int64_t)),
         *floats = g_array_new(false, false, sizeof(double));
  GPtrArray *externals = texts_new();
  EACH (const TopOp, top, reached)
    if (is_function(top->op) && mlirBlockIsNull(op_first_block(top->op)))
      g_ptr_array_add(externals, g_strdup(op_symbol(top->op)));
  GPtrArray *globals = texts_new();
  EACH (const TopOp, top, reached)
    if (op_is(top->op, "@(memref|llvm.mlir).global") && !top_has_word(top, "private") &&
        !top_has_word(top, "internal") && !top_has_word(top, "constant"))
      g_ptr_array_add(globals, g_strdup(op_symbol(top->op)));
  hints.globals = texts_of(globals);
  EACH (const TopOp, top, reached) {
    hints.form ^= (int)top->form;
    hints.has_parallel_loops |= has_parallel_loops(top->op);
  }
  hints.externals = texts_of(externals);
  EACH (const TopOp, top, reached)
    EACH (const char, word, top->words) {
      note_numbers(word, integers, floats);
      hints.reorders |= is_reduction(word);
      hints.approximates |= is_approximate(word);
      hints.convolves |= text_matches_any(word, STRINGS("linalg.*conv*", "tosa.*conv*"));
      hints.ignores_zero_sign |= text_matches_any(word, STRINGS("nsz", "*m??numf", "*.m??num"));
      hints.reads_float_bits |=
          text_matches_any(word, STRINGS("*.bitcast", "*.copysign", "memref.view"));
      hints.has_index_maths |= text_matches_any(
          word, STRINGS("affine*", "scf.for*", "scf.parallel", "linalg.*", "*slice", "*view",
                        "*.reinterpret_cast", "shape.*", "vector.transfer*"));
      hints.has_loops |= text_matches_any(
          word, STRINGS("affine.for", "affine.parallel", "scf.for*", "scf.parallel"));
      hints.has_complex_maths |= text_matches_any(
          word, STRINGS("complex.div", "complex.pow*", "complex.*sqrt", "complex.log*",
                        "complex.exp*", "complex.*tan*", "complex.sin", "complex.cos",
                        "complex.abs", "complex.sign", "complex.angle"));
      hints.assumes_layout |= text_matches_any(
          word, STRINGS("*.collapse_shape", "*.assume_alignment", "*_pointer*", "*.dma_*"));
      hints.may_not_end |= text_matches_any(word, STRINGS("scf.while", "cf.*br"));
      hints.has_narrow_domain |=
          text_matches_any(word, STRINGS("tosa.*", "quant.*", "sparse_tensor.*"));
      hints.precision = MIN(hints.precision, precision_named(word));
    }
  hints.ignores_zero_sign |= hints.reorders || hints.approximates;
  hints.integers = (Span){integers->data, integers->len * sizeof(int64_t)};
  hints.floats = (Span){floats->data, floats->len * sizeof(double)};
  return hints;
}
