// PDL patterns that move each linalg.softmax of memrefs onto tensors.
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"

/// PDL cannot compute a type, so there is a pattern for each type of memref. Each element of the
/// output is written after the last read of that element of the input, so they may be one buffer.
#define PATTERN                                                                                    \
  "pdl.pattern : benefit(1) {\n"                                                                   \
  "  %%in_type = type : %s\n"                                                                      \
  "  %%out_type = type : %s\n"                                                                     \
  "  %%in = operand : %%in_type\n"                                                                 \
  "  %%out = operand : %%out_type\n"                                                               \
  "  %%dimension = attribute\n"                                                                    \
  "  %%old = operation \"linalg.softmax\"(%%in, %%out : !pdl.value, !pdl.value)\n"                 \
  "    {\"dimension\" = %%dimension}\n"                                                            \
  "  rewrite %%old {\n"                                                                            \
  "    %%from_type = type : %s\n"                                                                  \
  "    %%to_type = type : %s\n"                                                                    \
  "    %%yes = attribute = unit\n"                                                                 \
  "    %%read = operation \"bufferization.to_tensor\"(%%in : !pdl.value)\n"                        \
  "      {\"restrict\" = %%yes} -> (%%from_type : !pdl.type)\n"                                    \
  "    %%write = operation \"bufferization.to_tensor\"(%%out : !pdl.value)\n"                      \
  "      {\"restrict\" = %%yes, \"writable\" = %%yes} -> (%%to_type : !pdl.type)\n"                \
  "    %%from = result 0 of %%read\n"                                                              \
  "    %%to = result 0 of %%write\n"                                                               \
  "    %%new = operation \"linalg.softmax\"(%%from, %%to : !pdl.value, !pdl.value)\n"              \
  "      {\"dimension\" = %%dimension} -> (%%to_type : !pdl.type)\n"                               \
  "    %%value = result 0 of %%new\n"                                                              \
  "    operation \"bufferization.materialize_in_destination\"(%%value, %%out\n"                    \
  "      : !pdl.value, !pdl.value) {\"writable\" = %%yes}\n"                                       \
  "    erase %%old\n"                                                                              \
  "  }\n"                                                                                          \
  "}\n"

static char *tensor_like(MlirType memref) {
  intptr_t rank = mlirShapedTypeGetRank(memref);
  g_autofree int64_t *sizes = g_new(int64_t, rank + 1);
  for (intptr_t i = 0; i < rank; i++)
    sizes[i] = mlirShapedTypeGetDimSize(memref, i);
  return type_text(mlirRankedTensorTypeGet(rank, sizes, mlirShapedTypeGetElementType(memref),
                                           mlirAttributeGetNull()));
}

HANDLE_QUERY(softmax_patterns) {
  g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 0; i < ops->len; i++) {
    if (strcmp(op_name(op_at(ops, i)), "linalg.softmax") != 0)
      continue;
    MlirType in = mlirValueGetType(mlirOperationGetOperand(op_at(ops, i), 0));
    MlirType to = mlirValueGetType(mlirOperationGetOperand(op_at(ops, i), 1));
    if (!mlirTypeIsAMemRef(in) || !mlirTypeIsAMemRef(to))
      continue;
    g_auto(GStrv) types =
        g_memdup2((char *[]){type_text(in), type_text(to), tensor_like(in), tensor_like(to), NULL},
                  5 * sizeof(char *));
    if (g_hash_table_add(written, g_strjoinv(" ", types)))
      fprintf(out, PATTERN, types[0], types[1], types[2], types[3]);
  }
  return true;
}
