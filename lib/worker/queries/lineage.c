#include "lib/worker/queries/lineage.h"

#include "lib/worker/ir/hooks.h"
#include "lib/worker/ir/pattern_name.h"
#include "lib/worker/ir/runner.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/Rewrite.h"

#define TAG_FILE "<mlirsh tag>"

typedef struct {
  const char *pattern;
  int root;
  int number;
  bool conversion;
} Attempt;

typedef struct {
  MlirContext context;
  MlirIdentifier tag_file;
  GArray *lives;
  GHashTable *life_at; // By address. A freed op's address may have gone to another.
  GArray *attempts;
  GArray *survivors;
  int attempt_count;
  int step;
} Lineage;

static Life *life(const Lineage *lineage, int index) {
  return &g_array_index(lineage->lives, Life, index);
}

static int tag_in(const Lineage *lineage, MlirLocation location) {
  MlirLocation position = location_position(location);
  return !mlirLocationIsNull(position) &&
                 mlirIdentifierEqual(mlirLocationFileLineColRangeGetFilename(position),
                                     lineage->tag_file)
             ? mlirLocationFileLineColRangeGetStartLine(position)
             : 0;
}

static void tag(const Lineage *lineage, MlirOperation op, int index) {
  mlirOperationSetLocation(
      op, mlirLocationFileLineColGet(lineage->context, span_of(TAG_FILE), index, 0));
}

static int begin_life(Lineage *lineage, MlirOperation op, int parent, const Attempt *attempt) {
  Life born = {op_name(op),
               parent,
               lineage->step,
               attempt ? attempt->pattern : NULL,
               mlirOperationGetLocation(op),
               -1,
               NULL,
               attempt ? attempt->number : 0};
  int index = (int)lineage->lives->len;
  g_array_append_val(lineage->lives, born);
  g_hash_table_insert(lineage->life_at, op.ptr, GINT_TO_POINTER(index));
  tag(lineage, op, index);
  return index;
}

/// The op's life, which begins now if the op has not been seen before.
static int identify(Lineage *lineage, MlirOperation op) {
  MlirLocation location = mlirOperationGetLocation(op);
  int tagged = tag_in(lineage, location);
  int known = GPOINTER_TO_INT(g_hash_table_lookup(lineage->life_at, op.ptr));
  // Passes fuse, wrap and strip the locations of ops that they keep.
  bool plain = tagged && mlirLocationIsAFileLineColRange(location);
  const Life *old = life(lineage, known);
  bool ended_earlier = old->step < lineage->step && old->last_step < lineage->step - 1;
  if (!known || ended_earlier || old->name != op_name(op) || (plain && tagged != known))
    return begin_life(lineage, op, tagged, NULL);
  if (!plain)
    tag(lineage, op, known);
  return known;
}

static const Attempt *current(const Lineage *lineage) {
  return lineage->attempts->len
             ? &g_array_index(lineage->attempts, Attempt, lineage->attempts->len - 1)
             : NULL;
}

static void pattern_begin(Span pattern, MlirOperation root, bool conversion, void *data) {
  Lineage *lineage = data;
  Attempt attempt = {pattern_name(pattern), identify(lineage, root), ++lineage->attempt_count,
                     conversion};
  g_array_append_val(lineage->attempts, attempt);
}

static void pattern_end(bool applied, void *data) {
  Lineage *lineage = data;
  const Attempt *attempt = current(lineage);
  if (applied && attempt->conversion) // It erases its root only when the whole conversion ends.
    life(lineage, attempt->root)->remover = attempt->pattern;
  g_array_set_size(lineage->attempts, lineage->attempts->len - 1);
}

static void created(MlirOperation op, void *data) {
  Lineage *lineage = data;
  const Attempt *attempt = current(lineage);
  if (!attempt)
    return;
  // A copy of another op comes from that one; all else comes from the op that was matched.
  int tagged = tag_in(lineage, mlirOperationGetLocation(op));
  bool is_copy = tagged && life(lineage, tagged)->name == op_name(op) &&
                 life(lineage, tagged)->attempt != attempt->number;
  begin_life(lineage, op, is_copy ? tagged : attempt->root, attempt);
}

static void erased(MlirOperation op, void *data) {
  Lineage *lineage = data;
  int index = identify(lineage, op);
  if (current(lineage))
    life(lineage, index)->remover = current(lineage)->pattern;
  g_hash_table_remove(lineage->life_at, op.ptr);
}

static void modified(MlirOperation op G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {}

static void folded(MlirOperation op, bool in_place, void *data) {
  Lineage *lineage = data;
  int index = GPOINTER_TO_INT(g_hash_table_lookup(lineage->life_at, op.ptr));
  if (index && !in_place && life(lineage, index)->name == op_name(op))
    life(lineage, index)->remover = "a fold";
}

static MlirWalkResult note_survivor(MlirOperation op, void *data) {
  Lineage *lineage = data;
  int index = identify(lineage, op);
  life(lineage, index)->last_step = lineage->step;
  life(lineage, index)->remover = NULL;
  g_array_append_val(lineage->survivors, index);
  return MlirWalkResultAdvance;
}

static void sweep(Lineage *lineage, MlirOperation root) {
  g_array_set_size(lineage->survivors, 0);
  mlirOperationWalk(root, note_survivor, lineage, MlirWalkPreOrder);
}

GArray *lineage_follow(Module *module, const Slice *slice, GArray **survivors, GError **error) {
  g_autoptr(GArray) lives = g_array_set_size(g_array_new(false, true, sizeof(Life)), 1);
  g_autoptr(GHashTable) life_at = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) attempts = g_array_new(false, false, sizeof(Attempt));
  *survivors = g_array_new(false, false, sizeof(int));
  Lineage lineage = {module->context,
                     mlirIdentifierGet(module->context, span_of(TAG_FILE)),
                     lives,
                     life_at,
                     attempts,
                     *survivors,
                     0,
                     0};
  sweep(&lineage, module->op);
  bool ok = hooks_work(HOOKS_REWRITES, error) && module->backend->begin(module, slice, error);
  mlirshSetRewriteHooks(
      &(MlirshRewriteHooks){pattern_begin, pattern_end, created, erased, modified, folded, NULL},
      &lineage);
  for (int i = 0; ok && i < slice->steps.count; i++) {
    lineage.step++;
    g_auto(StepRun) run = {0};
    ok = runner_run_step(module, slice, &slice->steps.at[i], &run, error);
    if (ok)
      sweep(&lineage, module->op);
  }
  mlirshSetRewriteHooks(NULL, NULL);
  return ok ? g_steal_pointer(&lives) : NULL;
}
