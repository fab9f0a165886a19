// Why one op is as it is. Which op that will be is known only at the end, so all are watched.
#include "lib/worker/explain/conflicts.h"
#include "lib/worker/explain/origins.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/RewriteDrivers.h"

/// What is known of one op.
typedef struct {
  const char *legality;
  TriedPatternList trials;
  ConflictList conflicts;
} Notes;

typedef struct {
  const Module *module;
  int step; // That is asked about.
  Lives lives;
  GArray *notes; // By the index of a life.
} Observations;

static Notes *notes_of(const Observations *observed, int life) {
  if (life >= (int)observed->notes->len)
    g_array_set_size(observed->notes, life + 1);
  return &g_array_index(observed->notes, Notes, life);
}

static TriedPattern *trial_of(TriedPatternList *trials, const char *pattern) {
  EACH_ITEM (trial, *trials)
    if (strcmp(trial->pattern, pattern) == 0)
      return trial;
  LIST_APPEND(*trials, (TriedPattern){pattern});
  return &trials->at[trials->count - 1];
}

static void note_trial(int life, const char *pattern, const char *reason, int rewrite, void *data) {
  const Observations *observed = data;
  TriedPattern *trial = trial_of(&notes_of(observed, life)->trials, pattern);
  trial->tries++;
  if (reason)
    trial->reason = reason;
  else if (!trial->rewrite)
    trial->rewrite = g_strdup_printf("%d.%d", observed->step, rewrite);
}

static void note_legality(int life, MlirshLegality legality, void *data) {
  static const char *const words[] = {
      [MlirshLegal] = "legal", [MlirshIllegal] = "illegal", [MlirshLegalityUnknown] = "unknown"};
  const Observations *observed = data;
  // Of a step's conversions, one that has a verdict says more than one that has none.
  Notes *notes = notes_of(observed, life);
  if (!notes->legality || legality != MlirshLegalityUnknown)
    notes->legality = words[legality];
}

static TensorUse *use_new(const Observations *observed, Site site) {
  if (mlirOperationIsNull(site.op))
    return NULL;
  TensorUse use = {op_name(site.op), site.kind, site.number};
  int life = lineage_identify(site.op);
  MlirLocation position = life_position(&observed->lives, life_at(&observed->lives, life));
  if (!mlirLocationIsNull(position)) {
    use.file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(position)).data;
    use.line = mlirLocationFileLineColRangeGetStartLine(position);
  }
  return g_memdup2(&use, sizeof use);
}

static void note_conflicts(MlirOperation root, MlirshAnalysis analysis, void *data) {
  const Observations *observed = data;
  g_autoptr(GArray) causes = conflicts_collect(root, analysis);
  for (guint i = 0; i < causes->len; i++) {
    const Cause *cause = &g_array_index(causes, Cause, i);
    Conflict conflict = {.step = observed->module->status->step,
                         .operand = use_new(observed, cause->operand),
                         .read = use_new(observed, cause->read),
                         .write = use_new(observed, cause->write),
                         .read_only = use_new(observed, cause->read_only)};
    Notes *notes = notes_of(observed, lineage_identify(cause->operand.op));
    LIST_APPEND(notes->conflicts, conflict);
  }
}

static bool copies_or_allocates(const Life *op) {
  return text_matches_any(op->name, STRINGS("*.alloc*", "*.copy"));
}

/// Those of the op for which bufferization made this one, or one that this stems from.
static ConflictList conflicts_behind(const Observations *observed, const Life *op) {
  ConflictList found = {0};
  for (; op->parent && !found.count; op = life_at(&observed->lives, op->parent)) {
    ConflictList conflicts = notes_of(observed, op->parent)->conflicts;
    EACH_ITEM (conflict, conflicts)
      if (conflict->step == op->made.step && copies_or_allocates(op))
        LIST_APPEND(found, *conflict);
  }
  return found;
}

HANDLE_QUERY(why) {
  Observations observed = {.module = module,
                           .step = request->slice->steps.count,
                           .lives = lives_new(),
                           .notes = g_array_new(false, true, sizeof(Notes))};
  mlirshSetAnalysisHook(note_conflicts, &observed);
  LineageOptions options = {note_trial, note_legality, &observed, request->step_fails};
  bool followed = lineage_follow(module, request->slice, options, &observed.lives, error);
  mlirshSetAnalysisHook(NULL, NULL);
  if (!followed)
    return false;
  if (request->index >= (int)observed.lives.survivors->len)
    return fail(error, FAILURE_UNSUPPORTED, "the steps gave other ops when they were run again");
  int index = g_array_index(observed.lives.survivors, int, request->index);
  const Life *op = life_at(&observed.lives, index);
  PresentOps *origin = &reply->origin;
  origin->count = 1;
  origins_add(&observed.lives, op, &origin->chain, &origin->file, &origin->lines);
  origins_finish(&origin->chain, &origin->lines);
  reply->conflicts = conflicts_behind(&observed, op);
  reply->legality = notes_of(&observed, index)->legality;
  reply->patterns = notes_of(&observed, index)->trials;
  return true;
}
