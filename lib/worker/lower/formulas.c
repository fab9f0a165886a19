#include "lib/worker/lower/formulas.h"

#include <mlir-c/BuiltinTypes.h>

#include "lib/support/regex.h"
#include "lib/worker/ir/walk.h"

// The operands are %a, %b and %c, and the results %r and %s. $T is the type of %a, $U that of %b
// and $R that of %r. $B and $I are like $T, with booleans and with integers of its width $W. $(1)
// is a constant of $T, and $[1] of $I. $P is the op's predicate.
typedef struct {
  const char *op;
  unsigned platforms;
  const char *body;
  const char *types; ///< If not null, a glob that $T must match.
} Formula;

#define FOR_LLVM_GPU (FOR_NVVM | FOR_ROCDL)
#define FOR_SPIRV (FOR_OPENCL | FOR_VULKAN)
#define FOR_SOURCE (FOR_C | FOR_SPIRV)
#define ONE "%one = $(1.0)\n"
#define INFINITE ONE "%zero = $(0.0)\n %inf = arith.divf %one, %zero : $T\n"
#define MAGNITUDE INFINITE "%m = math.absf %a : $T\n"
#define TIMES_LOG(factor) "%l = math.log %a : $T\n %k = $(" factor ")\n %r = arith.mulf %l, %k : $T"
#define SINCOS "%r = math.sin %a : $T\n %s = math.cos %a : $T"
#define SMEAR(from, to) /* A shift by the whole width would be poison. */                          \
  "%k" #to " = $(" #to ")\n %n" #to " = arith.minui %k" #to ", %last : $T\n"                       \
  "%h" #to " = arith.shrui %" from ", %n" #to " : $T\n"                                            \
  "%v" #to " = arith.ori %" from ", %h" #to " : $T\n"

#define IN_I64(op, cast)                                                                           \
  {"arith." op, FOR_C,                                                                             \
   "%x = arith." cast " %a : $T to i64\n %y = arith." cast " %b : $T to i64\n"                     \
   "%z = arith." op " %x, %y : i64\n %r = arith." cast " %z : i64 to $T",                          \
   "index"}

static const Formula formulas[] = {
    // EmitC's index is size_t. It divides that without a sign, and lacks the other ops for it.
    IN_I64("divsi", "index_cast"),
    IN_I64("remsi", "index_cast"),
    IN_I64("divui", "index_castui"),
    IN_I64("remui", "index_castui"),
    IN_I64("andi", "index_castui"),
    IN_I64("ori", "index_castui"),
    IN_I64("xori", "index_castui"),
    // Its i1 is bool, which is 1 where a signed i1 is -1.
    {"arith.sitofp", FOR_C, "%u = arith.extsi %a : i1 to i8\n %r = arith.sitofp %u : i8 to $R",
     "i1"},
    {"arith.extsi", FOR_C,
     "%all = arith.constant -1 : $R\n %none = arith.constant 0 : $R\n"
     "%r = arith.select %a, %all, %none : $R",
     "i1"},
    {"arith.cmpi", FOR_C,
     "%x = arith.extsi %a : i1 to i8\n %y = arith.extsi %b : i1 to i8\n"
     "%r = \"arith.cmpi\"(%x, %y) <{predicate = $P}> : (i8, i8) -> i1",
     "i1"},

    {"math.isnan", FOR_SOURCE, "%r = arith.cmpf uno, %a, %a : $T"},
    {"math.isinf", FOR_SOURCE | FOR_HOST | FOR_ROCDL,
     MAGNITUDE "%r = arith.cmpf oeq, %m, %inf : $T"},
    {"math.isfinite", FOR_SOURCE, MAGNITUDE "%r = arith.cmpf olt, %m, %inf : $T"},
    {"math.isnormal", FOR_SOURCE | FOR_HOST | FOR_LLVM_GPU,
     MAGNITUDE "%least = $($LEAST_NORMAL)\n %large = arith.cmpf oge, %m, %least : $T\n"
               "%finite = arith.cmpf olt, %m, %inf : $T\n %r = arith.andi %large, %finite : $B"},
    {"math.sincos", FOR_SOURCE, SINCOS},
    {"math.sincos", FOR_LLVM_GPU, SINCOS, "vector*"},
    {"math.fpowi", FOR_SOURCE, "%e = arith.sitofp %b : $U to $T\n %r = math.powf %a, %e : $T"},
    {"math.rsqrt", FOR_C, ONE "%q = math.sqrt %a : $T\n %r = arith.divf %one, %q : $T"},
    {"math.exp2", FOR_OPENCL, "%two = $(2.0)\n %r = math.powf %two, %a : $T"},
    {"math.log2", FOR_OPENCL, TIMES_LOG("1.4426950408889634")},
    {"math.log10", FOR_SPIRV, TIMES_LOG("0.4342944819032518")},
    // Kahan's two: the rounding error of %u cancels, so a small argument is not lost.
    {"math.expm1", FOR_OPENCL,
     ONE "%u = math.exp %a : $T\n %d = arith.subf %u, %one : $T\n %l = math.log %u : $T\n"
         "%q = arith.divf %a, %l : $T\n %p = arith.mulf %d, %q : $T\n"
         "%m = math.absf %a : $T\n %far = arith.cmpf ogt, %m, %one : $T\n"
         "%v = arith.select %far, %d, %p : $B, $T\n"
         "%tiny = arith.cmpf oeq, %u, %one : $T\n %r = arith.select %tiny, %a, %v : $B, $T"},
    {"math.log1p", FOR_OPENCL,
     ONE "%u = arith.addf %a, %one : $T\n %d = arith.subf %u, %one : $T\n %l = math.log %u : $T\n"
         "%q = arith.divf %a, %d : $T\n %p = arith.mulf %l, %q : $T\n"
         "%exact = arith.cmpf oeq, %a, %d : $T\n %v = arith.select %exact, %l, %p : $B, $T\n"
         "%tiny = arith.cmpf oeq, %u, %one : $T\n %r = arith.select %tiny, %a, %v : $B, $T"},
    {"math.trunc", FOR_SPIRV,
     "%m = math.absf %a : $T\n %f = math.floor %m : $T\n %r = math.copysign %f, %a : $T"},
    {"math.copysign", FOR_SPIRV,
     "%one = $[1]\n %w = $[$W]\n %last = arith.subi %w, %one : $I\n"
     "%sign = arith.shli %one, %last : $I\n %rest = arith.subi %sign, %one : $I\n"
     "%x = arith.bitcast %a : $T to $I\n %y = arith.bitcast %b : $T to $I\n"
     "%m = arith.andi %x, %rest : $I\n %n = arith.andi %y, %sign : $I\n"
     "%z = arith.ori %m, %n : $I\n %r = arith.bitcast %z : $I to $T"},

    {"math.absi", FOR_SOURCE,
     "%zero = $(0)\n %n = arith.subi %zero, %a : $T\n"
     "%below = arith.cmpi slt, %a, %zero : $T\n %r = arith.select %below, %n, %a : $B, $T"},
    {"math.ctpop", FOR_SPIRV, "%r = spirv.BitCount %a : $T"},
    {"math.ctpop", FOR_C, "%r = emitc.call_opaque \"__builtin_popcountll\"(%a) : ($T) -> $T",
     "i64"},
    {"math.ctpop", FOR_C,
     "%x = arith.extui %a : $T to i64\n %n = math.ctpop %x : i64\n"
     "%r = arith.trunci %n : i64 to $T"},
    {"math.ctpop", FOR_SOURCE,
     "%x = arith.index_castui %a : $T to i64\n %n = math.ctpop %x : i64\n"
     "%r = arith.index_castui %n : i64 to $T"},
    {"math.cttz", FOR_SOURCE,
     "%ones = $(-1)\n %not = arith.xori %a, %ones : $T\n %less = arith.addi %a, %ones : $T\n"
     "%low = arith.andi %not, %less : $T\n %r = math.ctpop %low : $T"},
    {"math.ctlz", FOR_SOURCE,
     "%ones = $(-1)\n %w = $($W)\n %last = arith.addi %w, %ones : $T\n" SMEAR("a", 1) SMEAR("v1", 2)
         SMEAR("v2", 4) SMEAR("v4", 8) SMEAR("v8", 16)
             SMEAR("v16", 32) "%high = arith.xori %v32, %ones : $T\n %r = math.ctpop %high : $T"},
};

/// The ops that are one function of libm, of OpenCL's extended instructions or of GLSL's. GLSL's
/// Pow and Round are not defined for all that these ops are.
static const struct {
  const char *op, *c, *opencl, *glsl;
} functions[] = {
    {"arith.remf", "fmod"},
    {"math.absf", "fabs", "fabs", "FAbs"},
    {"math.acos", "acos", "acos", "Acos"},
    {"math.acosh", "acosh", "acosh", "Acosh"},
    {"math.asin", "asin", "asin", "Asin"},
    {"math.asinh", "asinh", "asinh", "Asinh"},
    {"math.atan", "atan", "atan", "Atan"},
    {"math.atan2", "atan2", "atan2"},
    {"math.atanh", "atanh", "atanh", "Atanh"},
    {"math.cbrt", "cbrt"},
    {"math.ceil", "ceil", "ceil", "Ceil"},
    {"math.copysign", "copysign"},
    {"math.cos", "cos", "cos", "Cos"},
    {"math.cosh", "cosh", "cosh", "Cosh"},
    {"math.erf", "erf", "erf"},
    {"math.erfc", "erfc"},
    {"math.exp", "exp", "exp", "Exp"},
    {"math.exp2", "exp2", NULL, "Exp2"},
    {"math.expm1", "expm1"},
    {"math.floor", "floor", "floor", "Floor"},
    {"math.fma", "fma", "fma", "Fma"},
    {"math.log", "log", "log", "Log"},
    {"math.log10", "log10"},
    {"math.log1p", "log1p"},
    {"math.log2", "log2", NULL, "Log2"},
    {"math.powf", "pow", "pow"},
    {"math.round", "round", "round"},
    {"math.roundeven", "nearbyint", "rint", "RoundEven"},
    {"math.rsqrt", NULL, "rsqrt", "InverseSqrt"},
    {"math.sin", "sin", "sin", "Sin"},
    {"math.sinh", "sinh", "sinh", "Sinh"},
    {"math.sqrt", "sqrt", "sqrt", "Sqrt"},
    {"math.tan", "tan", "tan", "Tan"},
    {"math.tanh", "tanh", "tanh", "Tanh"},
    {"math.trunc", "trunc"},
};

static MlirType operand_type(MlirOperation op, intptr_t index) {
  return mlirValueGetType(
      mlirOperationGetOperand(op, MIN(index, mlirOperationGetNumOperands(op) - 1)));
}

/// The first `count` items of a list that is parted by commas.
static char *first_of(const char *list, intptr_t count) {
  char **items = g_strsplit(list, ",", -1);
  items[count] = NULL;
  return g_strjoinv(",", items);
}

/// Null if the platform has no function for the op.
static char *call_of(MlirOperation op, Platform platform) {
  intptr_t count = mlirOperationGetNumOperands(op);
  for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
    if (strcmp(op_name(op), functions[i].op) != 0)
      continue;
    char *operands = first_of("%a, %b, %c", count);
    if (platform == FOR_C && functions[i].c) // C widens a narrower float by itself.
      return g_strdup_printf("%%r = emitc.call_opaque \"%s%s\"(%s) : (%s) -> $T", functions[i].c,
                             mlirTypeIsAF64(operand_type(op, 0)) ? "" : "f", operands,
                             first_of("$T, $T, $T", count));
    if (platform == FOR_OPENCL && functions[i].opencl)
      return g_strdup_printf("%%r = spirv.CL.%s %s : $T", functions[i].opencl, operands);
    if (platform == FOR_VULKAN && functions[i].glsl)
      return g_strdup_printf("%%r = spirv.GL.%s %s : $T", functions[i].glsl, operands);
  }
  return NULL;
}

static char *integers_like(MlirType type, unsigned width) {
  char *text = g_strdup_printf(mlirTypeIsAVector(type) ? "i%u>" : "i%u", width);
  return regex_replace("(^|(?<=[\\d\\]]x))[a-z]\\w*>?$", type_text(type), text);
}

/// The bits of the least normal number. For another type it is text that does not parse.
static const char *least_normal(MlirType type) {
  static const char *const bits[][2] = {
      {"f16", "0x0400"}, {"bf16", "0x0080"}, {"f32", "0x00800000"}, {"f64", "0x0010000000000000"}};
  for (size_t i = 0; i < G_N_ELEMENTS(bits); i++)
    if (strcmp(type_text(type), bits[i][0]) == 0)
      return bits[i][1];
  return "unknown";
}

static char *spell_constants(const char *text, const char *pattern, const char *name,
                             MlirType type) {
  char *constant = g_strdup_printf(
      mlirTypeIsAVector(type) ? "arith.constant dense<$1> : %s" : "arith.constant $1 : %s", name);
  return regex_replace(pattern, text, constant);
}

static char *function_of(MlirOperation op, const char *body) {
  MlirType type = operand_type(op, 0);
  MlirType element = mlirTypeIsAVector(type) ? mlirShapedTypeGetElementType(type) : type;
  unsigned width = mlirTypeIsAFloat(element)     ? mlirFloatTypeGetWidth(element)
                   : mlirTypeIsAInteger(element) ? mlirIntegerTypeGetWidth(element)
                                                 : 64;
  intptr_t results = mlirOperationGetNumResults(op);
  char *types = first_of("$R, $R", results);
  char *whole = g_strdup_printf("func.func @formula(%s) -> (%s) {\n%s\nreturn %s : %s }",
                                first_of("%a: $T, %b: $U, %c: $T", mlirOperationGetNumOperands(op)),
                                types, body, first_of("%r, %s", results), types);
  whole = spell_constants(whole, "\\$\\((.*?)\\)", "$$T", type);
  GString *text = g_string_new(spell_constants(whole, "\\$\\[(.*?)\\]", "$$I", type));
  MlirAttribute predicate = op_attribute(op, "predicate");
  const char *const values[][2] = {
      {"$T", type_text(type)},
      {"$U", type_text(operand_type(op, 1))},
      {"$R", type_text(mlirValueGetType(mlirOperationGetResult(op, 0)))},
      {"$P", mlirAttributeIsNull(predicate) ? "" : attribute_text(predicate, NULL)},
      {"$B", integers_like(type, 1)},
      {"$I", integers_like(type, width)},
      {"$W", g_strdup_printf("%u", width)},
      {"$LEAST_NORMAL", least_normal(element)}};
  for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
    g_string_replace(text, values[i][0], values[i][1], 0);
  return g_string_free(text, false);
}

GPtrArray *formulas_for(MlirOperation op, Platform platform) {
  GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
  const char *call = call_of(op, platform);
  if (call)
    g_ptr_array_add(texts, function_of(op, call));
  for (const Formula *each = formulas; each < formulas + G_N_ELEMENTS(formulas); each++)
    if (each->platforms & platform && strcmp(op_name(op), each->op) == 0 &&
        (!each->types || g_pattern_match_simple(each->types, type_text(operand_type(op, 0)))))
      g_ptr_array_add(texts, function_of(op, each->body));
  return texts;
}
