// The functions of a module: their types, what they refer to, and what their text says about them.
#include <fnmatch.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>

#include "lib/irtext/ir_token.h"
#include "lib/worker/exec/operations.h"
#include "lib/worker/exec/values.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"

enum { MOST_CONSTANTS = 256, LONGEST_CONSTANT = 64 };

/// An op at the top of the module, with the distinct tokens of its text.
typedef struct {
  MlirOperation op;
  GPtrArray *words;
  GPtrArray *symbols;
  bool has_scalable_vectors;
} TopOp;

static bool is_function(MlirOperation op) {
  return strcmp(op_name(op), "func.func") == 0 || strcmp(op_name(op), "llvm.func") == 0;
}

static TopOp *top_op_new(MlirOperation op) {
  g_autoptr(GString) text = g_string_new(NULL);
  PrintStyle style = {.local_scope = true, .elide_elements = {true, LONGEST_CONSTANT}};
  MlirOpPrintingFlags flags = printing_flags_new(&style);
  mlirOpPrintingFlagsAssumeVerified(flags);
  // To print an op that is not isolated, such as a global, MLIR would number the whole module.
  MlirOperation alone = mlirshOperationIsIsolated(op) ? op : mlirOperationClone(op);
  mlirOperationPrintWithFlags(alone, flags, text_append, text);
  if (!mlirOperationEqual(alone, op))
    mlirOperationDestroy(alone);
  TopOp *top = g_new(TopOp, 1);
  *top = (TopOp){op, g_ptr_array_new(), g_ptr_array_new()};
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (Span rest = span_of_string(text), line; span_next_line(&rest, &line);) {
    for (const char *type = span_find(line, "vector<"); type;
         type = span_find(span_between(type + 1, span_end(line)), "vector<"))
      top->has_scalable_vectors |= type[strcspn(type, "[>")] == '[';
    for (IrToken token; ir_next_token(&line, &token);) {
      if (token.kind != IR_SYMBOL && token.kind != IR_WORD && token.kind != IR_NUMBER &&
          token.kind != IR_STRING)
        continue;
      bool is_symbol = token.kind == IR_SYMBOL;
      char *word =
          span_copy(is_symbol || token.kind == IR_STRING ? ir_token_name(token) : token.text);
      if (is_symbol)
        g_ptr_array_add(top->symbols, word);
      else if (g_hash_table_contains(seen, word))
        g_free(word);
      else if (g_hash_table_add(seen, word))
        g_ptr_array_add(top->words, word);
    }
  }
  return top;
}

typedef struct {
  GPtrArray *all;
  GHashTable *by_symbol;
} TopOps;

static TopOps top_ops_of(const Module *module) {
  TopOps tops = {g_ptr_array_new(), g_hash_table_new(g_str_hash, g_str_equal)};
  EACH_BLOCK (block, module->op)
    EACH_CHILD_OP (op, block) {
      TopOp *top = top_op_new(op);
      g_ptr_array_add(tops.all, top);
      // The text has a symbol with its escapes, and its own comes first.
      if (op_symbol(op) && top->symbols->len)
        g_hash_table_insert(tops.by_symbol, top->symbols->pdata[0], top);
    }
  return tops;
}

/// Adds to `reached` all that its ops refer to, directly or not.
static void close_over_references(TopOps tops, GPtrArray *reached) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  EACH (TopOp, top, reached)
    g_hash_table_add(seen, top);
  for (guint i = 0; i < reached->len; i++) {
    const GPtrArray *symbols = ((const TopOp *)reached->pdata[i])->symbols;
    EACH (const char, symbol, symbols) {
      TopOp *target = g_hash_table_lookup(tops.by_symbol, symbol);
      if (target && g_hash_table_add(seen, target))
        g_ptr_array_add(reached, target);
    }
  }
}

static bool is_approximate(const char *word) {
  return text_matches_any(word, STRINGS("math.*", "complex.*", "tosa.*", "llvm.intr.*", "afn",
                                        "arcp", "fast", "linalg.softmax", "linalg.winograd*",
                                        "*elementwise_kind")) &&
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

static Hints hints_of(const GPtrArray *reached) {
  Hints hints = {.precision = DBL_MANT_DIG};
  GArray *integers = g_array_new(false, false, sizeof(int64_t)),
         *floats = g_array_new(false, false, sizeof(double));
  GPtrArray *externals = texts_new();
  EACH (const TopOp, top, reached)
    if (is_function(top->op) && mlirBlockIsNull(op_first_block(top->op)))
      g_ptr_array_add(externals, g_strdup(op_symbol(top->op)));
  hints.externals = texts_of(externals);
  EACH (const TopOp, top, reached)
    EACH (const char, word, top->words) {
      note_numbers(word, integers, floats);
      hints.reorders |= is_reduction(word);
      hints.approximates |= is_approximate(word);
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

static void add_type(FunctionInfo *function, GPtrArray *types, MlirType type, bool is_input) {
  char *text = type_text(type);
  if (strcmp(text, "!llvm.void") == 0)
    return;
  g_ptr_array_add(types, text);
  Value value;
  GError *failure = NULL;
  if (!value_init(&value, type, &failure)) {
    function->obstacle = function->obstacle ?: failure->message;
    return;
  }
  function->needs_choosing |= is_input && !value.element.is_float;
  for (int i = 0; i < value.rank; i++)
    function->needs_choosing |= is_input && value_size_is_open(&value, i);
}

static FunctionInfo describe(TopOps tops, TopOp *top, MlirSymbolTable *symbols) {
  MlirAttribute visibility = op_attribute(top->op, "sym_visibility");
  MlirType type = mlirTypeAttrGetValue(op_attribute(top->op, "function_type"));
  FunctionInfo function = {.name = op_symbol(top->op),
                           .is_lowered = !mlirTypeIsAFunction(type),
                           .is_public = mlirAttributeIsNull(visibility) ||
                                        span_is(mlirStringAttrGetValue(visibility), "public")};
  GPtrArray *inputs = texts_new(), *outputs = texts_new();
  MlirBlock entry = op_first_block(top->op);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); i++)
    add_type(&function, inputs, mlirValueGetType(mlirBlockGetArgument(entry, i)), true);
  if (function.is_lowered)
    add_type(&function, outputs, mlirLLVMFunctionTypeGetReturnType(type), false);
  for (intptr_t i = 0; !function.is_lowered && i < mlirFunctionTypeGetNumResults(type); i++)
    add_type(&function, outputs, mlirFunctionTypeGetResult(type, i), false);
  function.inputs = texts_of(inputs);
  function.outputs = texts_of(outputs);

  g_autoptr(GPtrArray) reached = g_ptr_array_new();
  g_ptr_array_add(reached, top);
  close_over_references(tops, reached);
  function.hints = hints_of(reached);
  function.operations = function.is_lowered ? 0 : operations_of(top->op, symbols);
  if (g_ptr_array_find_with_equal_func(top->words, "bufferization.buffer_layout", g_str_equal,
                                       NULL))
    function.obstacle = "an argument has a buffer layout that its type does not show";
#ifdef __x86_64__
  EACH (const TopOp, each, reached)
    if (each->has_scalable_vectors)
      function.obstacle = "it uses scalable vectors, which this processor does not have";
#endif
  return function;
}

HANDLE_QUERY(functions) {
  TopOps tops = top_ops_of(module);
  MlirSymbolTable symbols = {NULL};
  EACH (TopOp, top, tops.all)
    if (is_function(top->op) && !mlirBlockIsNull(op_first_block(top->op)))
      LIST_APPEND(reply->all, describe(tops, top, &symbols));
  if (!mlirSymbolTableIsNull(symbols))
    mlirSymbolTableDestroy(symbols);
  return true;
}

HANDLE_QUERY(isolate) {
  TopOps tops = top_ops_of(module);
  g_autoptr(GPtrArray) needed = g_ptr_array_new();
  EACH (TopOp, top, tops.all)
    if (!is_function(top->op) || g_strv_contains(request->functions, op_symbol(top->op)))
      g_ptr_array_add(needed, top);
  close_over_references(tops, needed);
  if (needed->len == tops.all->len)
    return true;
  EACH (TopOp, top, needed)
    top->op.ptr = NULL;
  EACH (const TopOp, top, tops.all)
    if (top->op.ptr)
      mlirOperationDestroy(top->op);
  return module_write_bytecode(module, out, error);
}
