// The functions of a module: their types, what they refer to, and what their text says about them.
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>
#include <xxhash.h>

#include "lib/irtext/ir_token.h"
#include "lib/worker/exec/survey.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/values/values.h"

enum { LONGEST_CONSTANT = 64 };
/// Under all the guards, this much would take about ten seconds.
static const double MODEL_WORK = 4e7;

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
  *top = (TopOp){op, g_ptr_array_new(), g_ptr_array_new(), .work = work_of(op)};
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (Span rest = span_of_string(text), line; span_next_line(&rest, &line);) {
    for (const char *type = span_find(line, "vector<"); type;
         type = span_find(span_between(type + 1, span_end(line)), "vector<"))
      top->has_scalable_vectors |= type[strcspn(type, "[>")] == '[';
    for (IrToken token; ir_next_token(&line, &token);) {
      if (token.kind != IR_NUMBER || !memchr(token.text.data, '.', token.text.length))
        top->form = XXH3_64bits_withSeed(token.text.data, token.text.length, top->form);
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
  function->input_bytes +=
      is_input ? (double)value_cell_count(&value) * element_width(&value.element) : 0;
  function->needs_choosing |= is_input && !value.element.is_float;
  for (int i = 0; i < value.rank; i++)
    function->needs_choosing |= is_input && value_size_is_open(&value, i);
}

/// A pointer gets the type that it was declared with, if the lowering has added no arguments.
static MlirType input_type(MlirBlock entry, intptr_t index, const json_t *declared) {
  MlirType type = mlirValueGetType(mlirBlockGetArgument(entry, index));
  g_autofree char *text = type_text(type);
  if ((strcmp(text, "!llvm.ptr") != 0 && !g_str_has_prefix(text, "!fir.ref<")) ||
      (intptr_t)json_array_size(declared) != mlirBlockGetNumArguments(entry))
    return type;
  MlirType earlier = mlirTypeParseGet(mlirTypeGetContext(type),
                                      span_of(json_string_value(json_array_get(declared, index))));
  return mlirTypeIsNull(earlier) ? type : earlier;
}

/// Fortran returns a logical as an integer of so many bytes.
static MlirType output_type(MlirType type) {
  static const char logical[] = "!fir.logical<";
  g_autofree char *text = type_text(type);
  return g_str_has_prefix(text, logical)
             ? mlirIntegerTypeGet(mlirTypeGetContext(type),
                                  8 * g_ascii_strtoull(text + strlen(logical), NULL, 10))
             : type;
}

static const char *later_name_of(const char *name, json_t *first_names) {
  const char *later = NULL;
  json_t *first = NULL;
  json_object_foreach (first_names, later, first)
    if (strcmp(json_string_value(first), name) == 0)
      return later;
  return NULL;
}

static FunctionInfo describe(TopOps tops, TopOp *top, const Declarations *declarations,
                             MlirSymbolTable *symbols) {
  MlirAttribute visibility = op_attribute(top->op, "sym_visibility");
  MlirType type = mlirTypeAttrGetValue(op_attribute(top->op, "function_type"));
  FunctionInfo function = {.name = op_symbol(top->op),
                           .later_name =
                               later_name_of(op_symbol(top->op), declarations->first_names),
                           .is_lowered = !mlirTypeIsAFunction(type),
                           .is_public = mlirAttributeIsNull(visibility) ||
                                        span_is(mlirStringAttrGetValue(visibility), "public")};
  GPtrArray *inputs = texts_new(), *outputs = texts_new();
  MlirBlock entry = op_first_block(top->op);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); i++)
    add_type(&function, inputs,
             input_type(entry, i, json_object_get(declarations->inputs, function.name)), true);
  if (function.is_lowered)
    add_type(&function, outputs, mlirLLVMFunctionTypeGetReturnType(type), false);
  for (intptr_t i = 0; !function.is_lowered && i < mlirFunctionTypeGetNumResults(type); i++)
    add_type(&function, outputs, output_type(mlirFunctionTypeGetResult(type, i)), false);
  function.inputs = texts_of(inputs);
  function.outputs = texts_of(outputs);

  g_autoptr(GPtrArray) reached = g_ptr_array_new();
  g_ptr_array_add(reached, top);
  close_over_references(tops, reached);
  function.hints = hints_of(reached);
  EACH (const TopOp, each, reached)
    function.work += each->work;
  function.is_model = function.work > MODEL_WORK;
  function.operations = function.is_lowered ? 0 : operations_of(top->op, symbols);
  if (top_has_word(top, "bufferization.buffer_layout"))
    function.obstacle = "an argument has a buffer layout that its type does not show";
  EACH (const TopOp, each, reached)
    if (top_has_word(each, "arith.truncf"))
      EACH_STRING (mode, STRINGS("toward_zero", "upward", "downward", "to_nearest_away"))
        if (top_has_word(each, mode))
          function.obstacle = "the compiled code would ignore the rounding mode of an arith.truncf";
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
      LIST_APPEND(reply->all, describe(tops, top, request, &symbols));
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
  EACH (TopOp, top, needed)
    top->op.ptr = NULL;
  EACH (const TopOp, top, tops.all)
    if (top->op.ptr)
      mlirOperationDestroy(top->op);
  return true;
}
