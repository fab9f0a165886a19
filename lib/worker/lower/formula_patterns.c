// PDL patterns that put the formulas of formulas.h in the place of ops. PDL cannot compute a type
// or a constant, so there is a pattern for each op and type that the IR has.
#include <mlir-c/Diagnostics.h>

#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/lower/formulas.h"
#include "lib/worker/lower/kernel_targets.h"

typedef struct {
  FILE *out;
  GPtrArray *values; ///< Each is %vN in the pattern, by its index.
  int names;         ///< Of types, attributes and ops.
} Writer;

static int write_type(Writer *writer, MlirValue value) {
  fprintf(writer->out, "  %%n%d = pdl.type : %s\n", writer->names,
          type_text(mlirValueGetType(value)));
  return writer->names++;
}

static guint new_value(const Writer *writer, MlirValue value) {
  g_ptr_array_add(writer->values, (void *)value.ptr);
  return writer->values->len - 1;
}

/// Adds an item to a list that is parted by commas.
static GString *next(GString *list) {
  return g_string_append(list, list->len ? ", " : "");
}

/// "(%v0, %v1 : !pdl.value, !pdl.value)", or nothing for an op with no operands.
static char *operands_of(const Writer *writer, MlirOperation op) {
  g_autoptr(GString) names = g_string_new(NULL), kinds = g_string_new(NULL);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(op); i++) {
    guint index = 0;
    g_ptr_array_find(writer->values, mlirOperationGetOperand(op, i).ptr, &index);
    g_string_append_printf(next(names), "%%v%u", index);
    g_string_append(next(kinds), "!pdl.value");
  }
  return names->len ? g_strdup_printf("(%s : %s)", names->str, kinds->str) : g_strdup("");
}

/// Each op of a formula has one result.
static void write_op(Writer *writer, MlirOperation op) {
  g_autoptr(GString) attributes = g_string_new(NULL);
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); i++) {
    MlirNamedAttribute named = mlirOperationGetAttribute(op, i);
    fprintf(writer->out, "  %%n%d = pdl.attribute = %s\n", writer->names,
            attribute_text(named.attribute, NULL));
    g_string_append_printf(next(attributes), "\"%s\" = %%n%d", mlirIdentifierStr(named.name).data,
                           writer->names++);
  }
  if (attributes->len)
    g_string_append_c(g_string_prepend(attributes, " {"), '}');
  MlirValue result = mlirOperationGetResult(op, 0);
  int type = write_type(writer, result), name = writer->names++;
  fprintf(writer->out, "  %%n%d = pdl.operation \"%s\"%s%s -> (%%n%d : !pdl.type)\n", name,
          op_name(op), operands_of(writer, op), attributes->str, type);
  fprintf(writer->out, "  %%v%u = pdl.result 0 of %%n%d\n", new_value(writer, result), name);
}

static void write_pattern(MlirOperation old, MlirBlock formula, FILE *out) {
  g_autoptr(GPtrArray) values = g_ptr_array_new();
  Writer writer = {.out = out, .values = values};
  g_autoptr(GString) operands = g_string_new(NULL), kinds = g_string_new(NULL);
  fputs("pdl.pattern : benefit(1) {\n", out);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(formula); i++) {
    MlirValue argument = mlirBlockGetArgument(formula, i);
    int type = write_type(&writer, argument);
    guint index = new_value(&writer, argument);
    fprintf(out, "  %%v%u = pdl.operand : %%n%d\n", index, type);
    g_string_append_printf(next(operands), "%%v%u", index);
    g_string_append(next(kinds), "!pdl.value");
  }
  MlirAttribute predicate = op_attribute(old, "predicate");
  if (!mlirAttributeIsNull(predicate))
    fprintf(out, "  %%predicate = pdl.attribute = %s\n", attribute_text(predicate, NULL));
  g_autoptr(GString) results = g_string_new(NULL);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(old); i++)
    g_string_append(next(results), type_text(mlirValueGetType(mlirOperationGetResult(old, i))));
  fprintf(out,
          "  %%types = pdl.types : [%s]\n"
          "  %%old = pdl.operation \"%s\"(%s : %s)%s -> (%%types : !pdl.range<type>)\n"
          "  pdl.rewrite %%old {\n",
          results->str, op_name(old), operands->str, kinds->str,
          mlirAttributeIsNull(predicate) ? "" : " {\"predicate\" = %predicate}");
  MlirOperation end = mlirBlockGetTerminator(formula);
  EACH_CHILD_OP (op, formula)
    if (!mlirOperationEqual(op, end))
      write_op(&writer, op);
  fprintf(out, "  pdl.replace %%old with %s\n  }\n}\n", operands_of(&writer, end));
}

static MlirLogicalResult ignore(MlirDiagnostic diagnostic G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
  return mlirLogicalResultSuccess();
}

/// Writes a pattern for an op, and for those of its formula, unless `tried` has them.
static void cover(MlirOperation op, Platform platform, GHashTable *tried, FILE *out) {
  g_autoptr(GPtrArray) texts = formulas_for(op, platform);
  if (!texts->len || !g_hash_table_add(tried, g_strconcat(op_name(op), texts->pdata[0], NULL)))
    return;
  EACH (const char, text, texts) {
    MlirOperation formula =
        mlirOperationCreateParse(mlirOperationGetContext(op), span_of(text), span_of("formula"));
    if (mlirOperationIsNull(formula))
      continue;
    write_pattern(op, op_first_block(formula), out);
    EACH_CHILD_OP (part, op_first_block(formula))
      cover(part, platform, tried, out);
    return;
  }
}

static Platform platform_of(const char *target, MlirOperation holder) {
  if (strcmp(target, "spirv") == 0)
    return spirv_is_for_vulkan(holder) ? FOR_VULKAN : FOR_OPENCL;
  if (strcmp(target, "emitc") == 0)
    return FOR_C;
  if (strcmp(target, "llvm") == 0)
    return FOR_HOST;
  return strcmp(target, "nvvm") == 0 ? FOR_NVVM : FOR_ROCDL;
}

HANDLE_QUERY(formula_patterns) {
  mlirContextAttachDiagnosticHandler(module->context, ignore, NULL, NULL);
  g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GPtrArray) holders = kernel_holders(module->op);
  for (guint i = 0; i < holders->len; i++) {
    Platform platform = platform_of(request->target, op_at(holders, i));
    g_autoptr(GPtrArray) ops =
        op_list(platform & (FOR_HOST | FOR_C) ? module->op : op_at(holders, i));
    for (guint j = 0; j < ops->len; j++)
      cover(op_at(ops, j), platform, tried, out);
  }
  return true;
}
