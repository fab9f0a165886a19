// Both sides are spelt as the scalars that they come to, such as "ptr ptr i64 f32 ".
#include "lib/worker/values/frame.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>

#include "lib/worker/ir/walk.h"

static void spell_type(GString *scalars, MlirType type) {
  g_autofree char *text = type_text(type);
  if (g_str_has_prefix(text, "!llvm.array<"))
    for (int64_t i = g_ascii_strtoll(text + strlen("!llvm.array<"), NULL, 10); i > 0; i--)
      spell_type(scalars, mlirLLVMArrayTypeGetElementType(type));
  else if (mlirTypeIsALLVMStructType(type))
    for (intptr_t i = 0; i < mlirLLVMStructTypeGetNumElementTypes(type); i++)
      spell_type(scalars, mlirLLVMStructTypeGetElementType(type, i));
  else if (g_str_has_prefix(text, "!llvm.ptr"))
    g_string_append(scalars, "ptr ");
  else if (mlirTypeIsAInteger(type))
    g_string_append_printf(scalars, "i%u ", mlirIntegerTypeGetWidth(type));
  else if (strcmp(text, "!llvm.void") != 0)
    g_string_append_printf(scalars, "%s ", text);
}

/// A float of less than 16 bits becomes an integer.
static void spell_number(GString *scalars, const Element *element) {
  if (element->is_float && element->bits >= 16)
    mlirTypePrint(element->type, text_append, scalars);
  else
    g_string_append_printf(scalars, "i%d", element->bits);
}

static void spell_item(GString *scalars, const Value *value) {
  const Item *item = &value->item;
  bool is_vector = item->rank >= 0;
  for (int64_t i = 0; i < (is_vector ? item->rows : item->lanes); i++) {
    if (is_vector)
      g_string_append_printf(scalars, "vector<%" G_GINT64_FORMAT "x", item->lanes);
    spell_number(scalars, &value->element);
    g_string_append(scalars, is_vector ? "> " : " ");
  }
}

static void spell_values(GString *scalars, const Value *values, int count) {
  for (int i = 0; i < count; i++) {
    const Value *value = &values[i];
    if (value->rank < 0)
      spell_item(scalars, value);
    else if (value->is_reference)
      g_string_append(scalars, "ptr ");
    else
      for (int word = 0; word < value_slot_count(value); word++)
        g_string_append(scalars, word < 2 ? "ptr " : "i64 ");
  }
}

bool convention_is_default(MlirOperation function, const Value *inputs, int input_count,
                           const Value *outputs, int output_count) {
  g_autoptr(GString) expected = g_string_new(NULL);
  spell_values(expected, inputs, input_count);
  spell_values(g_string_append(expected, "-> "), outputs, output_count);

  g_autoptr(GString) actual = g_string_new(NULL);
  MlirBlock entry = op_first_block(function);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); i++)
    spell_type(actual, mlirValueGetType(mlirBlockGetArgument(entry, i)));
  MlirType type = mlirTypeAttrGetValue(op_attribute(function, "function_type"));
  spell_type(g_string_append(actual, "-> "), mlirLLVMFunctionTypeGetReturnType(type));

  // The JIT's wrapper calls every function as a C function.
  MlirAttribute c = mlirLLVMCConvAttrGet(mlirOperationGetContext(function), MlirLLVMCConvC);
  return g_string_equal(expected, actual) && mlirAttributeEqual(op_attribute(function, "CConv"), c);
}
