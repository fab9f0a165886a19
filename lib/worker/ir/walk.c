#include "lib/worker/ir/walk.h"

#include <mlir-c/BuiltinAttributes.h>

#include "lib/irtext/ir_text.h"

static MlirBlock first_block_from(MlirRegion region) {
  for (; !mlirRegionIsNull(region); region = mlirRegionGetNextInOperation(region))
    if (!mlirBlockIsNull(mlirRegionGetFirstBlock(region)))
      return mlirRegionGetFirstBlock(region);
  return (MlirBlock){NULL};
}

MlirBlock op_first_block(MlirOperation op) {
  return first_block_from(mlirOperationGetFirstRegion(op));
}

MlirBlock op_next_block(MlirBlock block) {
  MlirBlock next = mlirBlockGetNextInRegion(block);
  return mlirBlockIsNull(next)
             ? first_block_from(mlirRegionGetNextInOperation(mlirBlockGetParentRegion(block)))
             : next;
}

OpMatcher op_matcher_new(const char *glob) {
  return (OpMatcher){glob, g_hash_table_new(NULL, NULL)};
}

bool op_matches(OpMatcher matcher, const char *name) {
  gpointer answer = NULL;
  if (!g_hash_table_lookup_extended(matcher.answers, name, NULL, &answer)) {
    answer = GINT_TO_POINTER(text_matches_any(name, STRINGS(matcher.glob)));
    g_hash_table_insert(matcher.answers, (gpointer)name, answer);
  }
  return answer;
}

const char *op_symbol(MlirOperation op) {
  MlirAttribute name = op_attribute(op, "sym_name");
  return !mlirAttributeIsNull(name) && mlirAttributeIsAString(name)
             ? mlirStringAttrGetValue(name).data
             : NULL;
}

const char *op_enclosing_symbol(MlirOperation op) {
  for (; !mlirOperationIsNull(op); op = mlirOperationGetParentOperation(op))
    if (op_symbol(op))
      return op_symbol(op);
  return NULL;
}

static MlirOperation find_inside(MlirOperation parent, const char *symbol) {
  EACH_BLOCK (block, parent)
    EACH_CHILD_OP (op, block)
      if (g_strcmp0(op_symbol(op), symbol) == 0)
        return op;
  EACH_BLOCK (block, parent)
    EACH_CHILD_OP (op, block) {
      MlirOperation found = find_inside(op, symbol);
      if (!mlirOperationIsNull(found))
        return found;
    }
  return (MlirOperation){NULL};
}

static MlirOperation find_path(MlirOperation root, const char *symbol) {
  g_auto(GStrv) path = g_strsplit(symbol, "::@", -1);
  MlirOperation op = root;
  EACH_STRING (name, path) {
    MlirOperation inner = find_inside(op, name);
    if (mlirOperationIsNull(inner) && g_strcmp0(op_symbol(op), name) != 0)
      return inner;
    op = mlirOperationIsNull(inner) ? op : inner;
  }
  return op;
}

MlirOperation op_find_symbol(MlirOperation root, const char *symbol) {
  MlirOperation op = find_path(root, symbol);
  g_autofree char *unescaped = ir_text_unescape(symbol);
  return mlirOperationIsNull(op) ? find_path(root, unescaped) : op;
}

static MlirWalkResult add_op(MlirOperation op, void *list) {
  g_ptr_array_add(list, op.ptr);
  return MlirWalkResultAdvance;
}

GPtrArray *op_list(MlirOperation root) {
  GPtrArray *list = g_ptr_array_new();
  mlirOperationWalk(root, add_op, list, MlirWalkPreOrder);
  return list;
}

MlirLocation location_position(MlirLocation location) {
  if (mlirLocationIsAFileLineColRange(location))
    return location;
  if (mlirLocationIsAName(location))
    return location_position(mlirLocationNameGetChildLoc(location));
  if (mlirLocationIsACallSite(location))
    return location_position(mlirLocationCallSiteGetCallee(location));
  MlirLocation position = {NULL};
  if (mlirLocationIsAFused(location)) {
    unsigned count = mlirLocationFusedGetNumLocations(location);
    g_autofree MlirLocation *parts = g_new(MlirLocation, count);
    mlirLocationFusedGetLocations(location, parts);
    for (unsigned i = 0; i < count && mlirLocationIsNull(position); i++)
      position = location_position(parts[i]);
  }
  return position;
}

int op_line(MlirOperation op) {
  MlirLocation position = location_position(mlirOperationGetLocation(op));
  return mlirLocationIsNull(position) ? 0 : mlirLocationFileLineColRangeGetStartLine(position);
}

char *location_text(MlirLocation location) {
  MlirLocation position = location_position(location);
  if (mlirLocationIsNull(position))
    return g_strdup("unknown location");
  Span file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(position));
  return g_strdup_printf("%.*s:%d:%d", SPAN_ARGS(file),
                         mlirLocationFileLineColRangeGetStartLine(position),
                         mlirLocationFileLineColRangeGetStartColumn(position));
}

char *type_text(MlirType type) {
  GString *text = g_string_new(NULL);
  mlirTypePrint(type, text_append, text);
  return g_string_free(text, false);
}

char *attribute_text(MlirAttribute attribute, const MlirOpPrintingFlags *flags) {
  GString *text = g_string_new(NULL);
  if (flags)
    mlirshAttributePrint(attribute, *flags, text_append, text);
  else
    mlirAttributePrint(attribute, text_append, text);
  return g_string_free(text, false);
}

GArray *op_inputs(MlirOperation op) {
  GArray *inputs = g_array_new(false, false, sizeof(MlirValue));
  g_autoptr(GPtrArray) inside = op_list(op);
  g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL); // Those ops, and the inputs so far.
  EACH (void, each, inside)
    g_hash_table_add(known, each);
  for (guint i = 0; i < inside->len; i++)
    for (intptr_t k = 0; k < mlirOperationGetNumOperands(op_at(inside, i)); k++) {
      MlirValue value = mlirOperationGetOperand(op_at(inside, i), k);
      if (!g_hash_table_contains(known, value_owner(value).ptr) &&
          g_hash_table_add(known, (gpointer)value.ptr))
        g_array_append_val(inputs, value);
    }
  return inputs;
}

char *op_names_summary(const GPtrArray *names) {
  enum { NAMES_SHOWN = 6 };
  const char *distinct[NAMES_SHOWN];
  int counts[NAMES_SHOWN] = {0}, shown = 0, others = 0;
  EACH (const char, name, names) {
    int at = 0;
    while (at < shown && distinct[at] != name)
      at++;
    if (at == NAMES_SHOWN) {
      others++;
      continue;
    }
    distinct[at] = name;
    counts[at]++;
    shown = MAX(shown, at + 1);
  }
  GString *text = shown ? g_string_new(NULL) : NULL;
  for (int i = 0; i < shown; i++) {
    g_string_append(text, i ? ", " : "");
    if (counts[i] > 1)
      g_string_append_printf(text, "%d ", counts[i]);
    g_string_append(text, distinct[i]);
  }
  if (others)
    g_string_append_printf(text, " and %d more", others);
  return text ? g_string_free(text, false) : NULL;
}
