#include "lib/worker/explain/conflicts.h"

#include "lib/support/regex.h"
#include "lib/worker/ir/walk.h"

static Site operand_site(MlirOperation op, int number) {
  return (Site){
      .op = op, .kind = "operand", .number = number, .value = mlirOperationGetOperand(op, number)};
}

/// The attribute does not say which block has the argument, so this takes the first that can.
static Site argument_site(MlirOperation op, int number) {
  EACH_BLOCK (block, op)
    if (number < mlirBlockGetNumArguments(block))
      return (Site){.op = op,
                    .kind = "argument",
                    .number = number,
                    .value = mlirBlockGetArgument(block, number)};
  return (Site){0};
}

/// Reads a name such as "C_0[READ: 1]" into `marked`, which has a Cause for each "C_0". False if it
/// is not one of the analysis's.
static bool read_mark(GHashTable *marked, GPtrArray *causes, MlirOperation op, const char *name) {
  RegexMatch match =
      regex_find("^([CW]_\\d+)\\[([A-Z-]+): (result |bbArg |)(\\d{1,9})]$", span_of(name));
  if (!match.found)
    return false;
  g_autofree char *id = span_copy(match.group[1]);
  Span role = match.group[2], kind = match.group[3];
  int number = (int)strtol(match.group[4].data, NULL, 10);
  Cause *cause = g_hash_table_lookup(marked, id);
  if (!cause) {
    g_ptr_array_add(causes, cause = g_new0(Cause, 1));
    g_hash_table_insert(marked, g_strdup(id), cause);
  }
  bool is_operand = !kind.length && number < mlirOperationGetNumOperands(op);
  if (is_operand)
    *(span_is(role, "READ") ? &cause->read : &cause->write) = operand_site(op, number);
  else if (*id == 'W' && span_is(kind, "bbArg "))
    cause->read_only = argument_site(op, number);
  else if (*id == 'W' && number < mlirOperationGetNumResults(op))
    cause->read_only = (Site){
        .op = op, .kind = "result", .number = number, .value = mlirOperationGetResult(op, number)};
  return true;
}

static bool is_same(Site a, Site b) {
  return mlirOperationEqual(a.op, b.op) && a.number == b.number;
}

/// Whether a site uses the buffer that an operand would have been given.
static bool lies_before(MlirshAnalysis analysis, Site site, Site operand) {
  return site.op.ptr && mlirshAnalysisMayAlias(analysis, site.value, operand.value);
}

/// Whether a site uses the buffer that the operand gets in its place.
static bool lies_after(MlirshAnalysis analysis, Site site, Site operand) {
  for (intptr_t i = 0; site.op.ptr && i < mlirOperationGetNumResults(operand.op); i++)
    if (mlirshAnalysisMayAlias(analysis, site.value, mlirOperationGetResult(operand.op, i)))
      return true;
  return is_same(site, operand);
}

/// The attributes do not say for which operand they were set. A cause fits one if the operand's new
/// buffer is what keeps its read and write apart, and fits best if the operand is the write.
static int fit(MlirshAnalysis analysis, const Cause *cause, Site operand) {
  if (is_same(cause->write, operand))
    return 3;
  if ((lies_before(analysis, cause->read, operand) &&
       lies_after(analysis, cause->write, operand)) ||
      (lies_before(analysis, cause->write, operand) && lies_after(analysis, cause->read, operand)))
    return 2;
  return lies_before(analysis, cause->read_only, operand);
}

static void explain(MlirshAnalysis analysis, const GPtrArray *causes, Site operand, GArray *found) {
  Cause best = {0};
  int best_fit = 0;
  EACH (const Cause, cause, causes) {
    int its_fit = fit(analysis, cause, operand);
    if (its_fit > best_fit) {
      best = *cause;
      best_fit = its_fit;
    }
  }
  best.operand = operand;
  if (best_fit)
    g_array_append_val(found, best);
}

GArray *conflicts_collect(MlirOperation root, MlirshAnalysis analysis) {
  g_autoptr(GPtrArray) ops = op_list(root);
  g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GHashTable) marked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    for (intptr_t at = mlirOperationGetNumDiscardableAttributes(op); at-- > 0;) {
      Span name = mlirIdentifierStr(mlirOperationGetDiscardableAttribute(op, at).name);
      if (read_mark(marked, causes, op, name.data))
        mlirOperationRemoveDiscardableAttributeByName(op, name);
    }
  }
  GArray *found = g_array_new(false, false, sizeof(Cause));
  for (guint i = 0; i < ops->len; i++)
    for (int number = 0; number < mlirOperationGetNumOperands(op_at(ops, i)); number++)
      if (mlirshAnalysisIsOutOfPlace(analysis, op_at(ops, i), number))
        explain(analysis, causes, operand_site(op_at(ops, i), number), found);
  return found;
}
