#include "lib/worker/explain/origins.h"

#include "lib/worker/ir/walk.h"

static const Life *parent_of(const Lives *lives, const Life *op) {
  return op->parent ? life_at(lives, op->parent) : NULL;
}

const Life *origins_next(const Lives *lives, const Life *link) {
  const Life *parent = parent_of(lives, link);
  while (parent && parent->name == link->name && parent->made.step == link->made.step &&
         parent->made.pattern == link->made.pattern && parent->made.script == link->made.script)
    parent = parent_of(lives, parent);
  return parent;
}

void origins_add(const Lives *lives, const Life *op, OriginList *chain, const char **file,
                 IntList *lines) {
  int depth = 0;
  for (const Life *link = op; link; link = origins_next(lives, link), depth++) {
    if (depth == chain->count)
      LIST_APPEND(*chain, (Origin){.op = link->name,
                                   .step = link->made.step,
                                   .pattern = link->made.pattern,
                                   .script = link->made.script});
    if (link->made.rewrite)
      LIST_APPEND(chain->at[depth].rewrites, link->made.rewrite);
  }
  MlirLocation position = life_position(lives, op);
  if (mlirLocationIsNull(position))
    return;
  Span own_file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(position));
  *file = *file ?: span_copy(own_file);
  if (span_is(own_file, *file))
    LIST_APPEND(*lines, mlirLocationFileLineColRangeGetStartLine(position));
}

static int ascending(gconstpointer a, gconstpointer b, gpointer data G_GNUC_UNUSED) {
  return *(const int *)a - *(const int *)b;
}

static void tidy(IntList *numbers) {
  g_qsort_with_data(numbers->at, numbers->count, sizeof(int), ascending, NULL);
  int kept = 0;
  EACH_ITEM (number, *numbers)
    if (!kept || *number != numbers->at[kept - 1])
      numbers->at[kept++] = *number;
  numbers->count = kept;
}

char *origins_sort_rewrites(int step, IntList *rewrites) {
  tidy(rewrites);
  return rewrites->count ? g_strdup_printf("%d.%d", step, rewrites->at[0]) : NULL;
}

void origins_finish(OriginList *chain, IntList *lines) {
  tidy(lines);
  EACH_ITEM (link, *chain)
    link->rewrite = origins_sort_rewrites(link->step, &link->rewrites);
}
