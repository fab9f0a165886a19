// Shorthands for walking IR through MLIR's C API.
#ifndef MLIRSH_WORKER_IR_WALK_H
#define MLIRSH_WORKER_IR_WALK_H

#include <fnmatch.h>
#include <mlir-c/IR.h>

#include "lib/support/text.h"
#include "lib/worker/mlir/IR.h"

/// The first block of an op's regions, and the block after one across those regions.
MlirBlock op_first_block(MlirOperation op);
MlirBlock op_next_block(MlirBlock block);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define EACH_BLOCK(block, op)                                                                      \
  for (MlirBlock block = op_first_block(op); !mlirBlockIsNull(block); block = op_next_block(block))

#define EACH_CHILD_OP(child, block)                                                                \
  for (MlirOperation child = mlirBlockGetFirstOperation(block); !mlirOperationIsNull(child);       \
       child = mlirOperationGetNextInBlock(child))
// NOLINTEND(bugprone-macro-parentheses)

/// An op's name. It is followed by a NUL, and lasts as long as the context.
static inline const char *op_name(MlirOperation op) {
  return mlirIdentifierStr(mlirOperationGetName(op)).data;
}

static inline MlirAttribute op_attribute(MlirOperation op, const char *name) {
  return mlirshOperationGetAttribute(op, span_of(name));
}

/// `glob` may have the extended forms of fnmatch, such as @(a|b).
static inline bool op_is(MlirOperation op, const char *glob) {
  return !mlirOperationIsNull(op) && fnmatch(glob, op_name(op), FNM_EXTMATCH) == 0;
}

/// The op that defines a value, or that has the block whose argument it is.
static inline MlirOperation value_owner(MlirValue value) {
  return mlirValueIsAOpResult(value)
             ? mlirOpResultGetOwner(value)
             : mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value));
}

/// The MlirValues that an op and those in it take from outside it, each once.
GArray *op_inputs(MlirOperation op);

/// A glob that remembers its answer for each name that op_name gave. It lives as long as the job.
typedef struct {
  const char *glob;
  GHashTable *answers;
} OpMatcher;
OpMatcher op_matcher_new(const char *glob);
bool op_matches(OpMatcher matcher, const char *name);

/// The symbol that an op defines, followed by a NUL, or null.
const char *op_symbol(MlirOperation op);

/// The symbol of the op or of the nearest op around it that has one, or null.
const char *op_enclosing_symbol(MlirOperation op);

/// The first op under `root`, outermost first, that defines `symbol`; `a::@b` looks inside a.
MlirOperation op_find_symbol(MlirOperation root, const char *symbol);

/// Every op under and including `root`, in preorder, as the `ptr` of its handle.
GPtrArray *op_list(MlirOperation root);

static inline MlirOperation op_at(const GPtrArray *list, guint index) {
  return (MlirOperation){list->pdata[index]};
}

/// The first file position inside a location, or a null location.
MlirLocation location_position(MlirLocation location);

/// The line of that position in an op's location, or 0.
int op_line(MlirOperation op);
/// "file:line:column", or "unknown location".
char *location_text(MlirLocation location);

char *type_text(MlirType type);
/// Without flags, nothing is elided.
char *attribute_text(MlirAttribute attribute, const MlirOpPrintingFlags *flags);

/// "2 arith.addi, arith.constant", or null for none. The names are as op_name gives them.
char *op_names_summary(const GPtrArray *names);

#endif
