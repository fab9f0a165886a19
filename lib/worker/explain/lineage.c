#include "lib/worker/explain/lineage.h"

#include "lib/worker/ir/access.h"
#include "lib/worker/ir/counter.h"
#include "lib/worker/ir/pattern_name.h"
#include "lib/worker/ir/runner.h"
#include "lib/worker/ir/walk.h"

#define TAG_FILE "<mlirsh tag>"

static const char FOLD[] = "a fold";

typedef struct {
  Change change;
  int root;
  int number;
  bool conversion;
  const char *reason;
  bool has_made;
} Attempt;

typedef struct {
  Module *module;
  MlirIdentifier tag_file;
  Lives *lives;
  LineageOptions options;
  GHashTable *life_at; // By address. A freed op's address may have gone to another.
  GArray *attempts;
  int attempt_count;
  int step, last_step;
  int sweeps;
  int unclaimed; // The first life that began after the last rewrite.
} Lineage;

static Lineage *following;

static Life *life(const Lineage *lineage, int index) {
  return life_at(lineage->lives, index);
}

static int tag_in(const Lineage *lineage, MlirLocation location) {
  MlirLocation position = location_position(location);
  if (mlirLocationIsNull(position) ||
      !mlirIdentifierEqual(mlirLocationFileLineColRangeGetFilename(position), lineage->tag_file))
    return 0;
  return mlirLocationFileLineColRangeGetStartLine(position);
}

static void tag(const Lineage *lineage, MlirOperation op, int index) {
  Module *module = lineage->module;
  module->access->relocate(
      module, op, mlirLocationFileLineColGet(module->context, span_of(TAG_FILE), index, 0));
}

/// A script that is part of the module has tags for locations too.
static const char *script_line(const Lineage *lineage) {
  const char *line = counter_script_line();
  int index = 0;
  if (!line || !g_str_has_prefix(line, TAG_FILE ":") ||
      !text_to_int(line + strlen(TAG_FILE ":"), 1, (int)lineage->lives->lives->len - 1, &index))
    return line;
  MlirLocation position = life_position(lineage->lives, life(lineage, index));
  if (mlirLocationIsNull(position))
    return NULL;
  g_autofree char *text = g_strdup_printf(
      "%s:%d", mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(position)).data,
      mlirLocationFileLineColRangeGetStartLine(position));
  return g_intern_string(text);
}

static Change change_now(const Lineage *lineage, const char *pattern) {
  return (Change){.step = lineage->step,
                  .rewrite = counter_next_number(),
                  .pattern = pattern,
                  .script = script_line(lineage)};
}

static int begin_life(Lineage *lineage, MlirOperation op, int parent, const Attempt *attempt) {
  Life born = {.name = op_name(op),
               .parent = parent,
               .made = {lineage->step},
               .origin = mlirOperationGetLocation(op),
               .last_step = -1};
  Change end_of_parent = life(lineage, parent)->removed;
  if (attempt) {
    born.made = attempt->change;
    born.attempt = attempt->number;
  } else if (end_of_parent.pattern == FOLD && end_of_parent.step == lineage->step) {
    born.made = end_of_parent;
  }
  int index = (int)lineage->lives->lives->len;
  g_array_append_val(lineage->lives->lives, born);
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
  bool ended_earlier = old->made.step < lineage->step && old->last_step < lineage->step - 1;
  if (!known || ended_earlier || old->name != op_name(op) || (plain && tagged != known))
    return begin_life(lineage, op, tagged, NULL);
  if (!plain)
    tag(lineage, op, known);
  return known;
}

int lineage_identify(MlirOperation op) {
  return identify(following, op);
}

static Attempt *current(const Lineage *lineage) {
  return lineage->attempts->len
             ? &g_array_index(lineage->attempts, Attempt, lineage->attempts->len - 1)
             : NULL;
}

static bool tells_trials(const Lineage *lineage) {
  return lineage->options.tried && lineage->step == lineage->last_step;
}

static void pattern_begin(Span pattern, MlirOperation root, bool conversion, void *data) {
  Lineage *lineage = data;
  Attempt attempt = {.change = change_now(lineage, pattern_name(pattern)),
                     .root = identify(lineage, root),
                     .number = ++lineage->attempt_count,
                     .conversion = conversion};
  g_array_append_val(lineage->attempts, attempt);
}

static void refused(Span reason, void *data) {
  Lineage *lineage = data;
  if (!current(lineage) || !tells_trials(lineage))
    return;
  g_autofree char *text = span_copy(reason);
  current(lineage)->reason = g_intern_string(text);
}

static void pattern_end(bool applied, void *data) {
  Lineage *lineage = data;
  const Attempt *attempt = current(lineage);
  if (applied && attempt->conversion) // It erases its root only when the whole conversion ends.
    life(lineage, attempt->root)->removed = attempt->change;
  if (tells_trials(lineage))
    lineage->options.tried(attempt->root, attempt->change.pattern,
                           applied ? NULL : pattern_refusal(attempt->reason, attempt->has_made),
                           attempt->change.rewrite, lineage->options.data);
  g_array_set_size(lineage->attempts, lineage->attempts->len - 1);
}

static void created(MlirOperation op, void *data) {
  Lineage *lineage = data;
  Attempt *attempt = current(lineage);
  if (!attempt)
    return;
  attempt->has_made = true;
  // A copy of another op comes from that one; all else comes from the op that was matched.
  int tagged = tag_in(lineage, mlirOperationGetLocation(op));
  bool is_copy = tagged && life(lineage, tagged)->name == op_name(op) &&
                 life(lineage, tagged)->attempt != attempt->number;
  begin_life(lineage, op, is_copy ? tagged : attempt->root, attempt);
}

static void end_life(Lineage *lineage, MlirOperation op, Change change) {
  int index = identify(lineage, op);
  life(lineage, index)->removed = change;
  g_hash_table_remove(lineage->life_at, op.ptr);
}

/// A pattern tells of each op that it erases, and the driver only of the outermost.
static void erased(MlirOperation op, void *data) {
  Lineage *lineage = data;
  if (current(lineage)) {
    end_life(lineage, op, current(lineage)->change);
    return;
  }
  g_autoptr(GPtrArray) ops = op_list(lineage->module->access->reach(lineage->module, op));
  for (guint i = 0; i < ops->len; i++)
    end_life(lineage, op_at(ops, i), change_now(lineage, ERASE_DEAD_OP));
}

static void folded(MlirOperation op, bool in_place, void *data) {
  Lineage *lineage = data;
  int index = GPOINTER_TO_INT(g_hash_table_lookup(lineage->life_at, op.ptr));
  // An op that is still being built has no block, and may have the address of one that is gone.
  if (!index || life(lineage, index)->name != op_name(op) ||
      mlirBlockIsNull(mlirOperationGetBlock(op)))
    return;
  if (!in_place)
    life(lineage, index)->removed = change_now(lineage, FOLD);
  else if (tells_trials(lineage))
    lineage->options.tried(index, FOLD, NULL, counter_next_number(), lineage->options.data);
}

/// The constant of a fold has the folded op's tag only until the driver hoists it.
static void visited(MlirOperation op, void *lineage) {
  identify(lineage, op);
}

/// Notes that an op and those in it are there. With `survivors`, that is at the end of a step.
static int see(Lineage *lineage, MlirOperation op, GArray *survivors) {
  int index = identify(lineage, op);
  Life *found = life(lineage, index);
  found->seen = lineage->sweeps;
  found->is_gone = false;
  found->removed = (Change){0};
  if (survivors) {
    found->last_step = lineage->step;
    found->from = (int)survivors->len;
    g_array_append_val(survivors, index);
  }
  EACH_BLOCK (block, op)
    EACH_CHILD_OP (child, block)
      see(lineage, child, survivors);
  if (survivors)
    life(lineage, index)->to = (int)survivors->len;
  return index;
}

/// Blames `change` for the loss of each op that the running pass had, and that nothing else
/// removed.
static void sweep_scope(Lineage *lineage, Change change) {
  lineage->sweeps++;
  const Life *scope = life(lineage, see(lineage, counter_scope(), NULL));
  for (int i = scope->from; i < scope->to; i++) {
    Life *each = life(lineage, g_array_index(lineage->lives->survivors, int, i));
    if (each->seen == lineage->sweeps || each->is_gone)
      continue;
    each->is_gone = true;
    if (!each->removed.rewrite)
      each->removed = change;
  }
}

/// Only patterns, folds and the erasing of dead ops say what they change.
static void rewritten(const Rewrite *rewrite, void *data) {
  Lineage *lineage = data;
  Change change = {.step = lineage->step,
                   .rewrite = rewrite->number,
                   .pattern = rewrite->kind == REWRITE_PASS ? NULL : g_intern_string(rewrite->name),
                   .script = script_line(lineage)};
  bool may_make = rewrite->kind == REWRITE_PASS || rewrite->kind == REWRITE_TRANSFORM;
  if (may_make || (rewrite->kind == REWRITE_DRIVER && !rewrite->erased))
    sweep_scope(lineage, change);
  for (; lineage->unclaimed < (int)lineage->lives->lives->len; lineage->unclaimed++)
    if (may_make && !life(lineage, lineage->unclaimed)->made.rewrite)
      life(lineage, lineage->unclaimed)->made = change;
}

/// What a conversion does as it ends, such as making casts, is not the work of a later rewrite.
static void converted(void *data) {
  Lineage *lineage = data;
  sweep_scope(lineage, (Change){0});
  lineage->unclaimed = (int)lineage->lives->lives->len;
}

static void legality(MlirOperation op, MlirshLegality verdict, void *data) {
  Lineage *lineage = data;
  if (lineage->step == lineage->last_step)
    lineage->options.legality(identify(lineage, op), verdict, lineage->options.data);
}

static void sweep_module(Lineage *lineage) {
  MlirOperation root = lineage->module->access->reach(lineage->module, WHOLE_IR);
  see(lineage, root, g_array_set_size(lineage->lives->survivors, 0));
  lineage->unclaimed = (int)lineage->lives->lives->len;
}

Lives lives_new(void) {
  return (Lives){g_array_set_size(g_array_new(false, true, sizeof(Life)), 1),
                 g_array_new(false, false, sizeof(int))};
}

MlirLocation life_position(const Lives *lives, const Life *op) {
  while (op->parent)
    op = life_at(lives, op->parent);
  return op->made.step ? (MlirLocation){NULL} : location_position(op->origin);
}

bool lineage_follow(Module *module, const Slice *slice, LineageOptions options, Lives *lives,
                    GError **error) {
  if (!(module->backend->abilities & CAN_WATCH_PASSES))
    return lineage_follow_prints(module, slice, lives, error);
  g_autoptr(GHashTable) life_at = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) attempts = g_array_new(false, false, sizeof(Attempt));
  Lineage lineage = {.module = module,
                     .tag_file = mlirIdentifierGet(module->context, span_of(TAG_FILE)),
                     .lives = lives,
                     .options = options,
                     .life_at = life_at,
                     .attempts = attempts,
                     .last_step = slice->steps.count};
  sweep_module(&lineage);
  bool ok = module->backend->begin(module, slice, error);
  MlirshRewriteHooks hooks = {.patternBegin = pattern_begin,
                              .patternEnd = pattern_end,
                              .created = created,
                              .erased = erased,
                              .folded = folded,
                              .refused = options.tried ? refused : NULL};
  RewriteObserver observer = {.hooks = &hooks,
                              .rewrite = rewritten,
                              .data = &lineage,
                              .visited = visited,
                              .converted = converted,
                              .legality = options.legality ? legality : NULL,
                              .changes_ops = true};
  counter_observe(&observer);
  following = &lineage;
  for (int i = 0; ok && i < slice->steps.count; i++) {
    lineage.step++;
    g_auto(StepRun) run = {0};
    if (options.keeps_input && lineage.step == lineage.last_step) {
      g_autoptr(GError) expected = NULL;
      runner_run_step(module, slice, &slice->steps.at[i], &run, &expected);
      break;
    }
    ok = runner_run_step(module, slice, &slice->steps.at[i], &run, error);
    if (ok)
      sweep_module(&lineage);
  }
  following = NULL;
  counter_observe(NULL);
  return ok;
}
