// Why one op is as it is. Which op that will be is known only at the end, so all are watched.
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/RewriteDrivers.h"
#include "lib/worker/queries/conflicts.h"
#include "lib/worker/queries/origins.h"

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
} Inquiry;

static Notes *notes_of(const Inquiry *inquiry, int life) {
  if (life >= (int)inquiry->notes->len)
    g_array_set_size(inquiry->notes, life + 1);
  return &g_array_index(inquiry->notes, Notes, life);
}

static TriedPattern *trial_of(TriedPatternList *trials, const char *pattern) {
  EACH_ITEM (trial, *trials)
    if (strcmp(trial->pattern, pattern) == 0)
      return trial;
  LIST_APPEND(*trials, (TriedPattern){pattern});
  return &trials->at[trials->count - 1];
}

static void note_trial(int life, const char *pattern, const char *reason, int rewrite, void *data) {
  const Inquiry *inquiry = data;
  TriedPattern *trial = trial_of(&notes_of(inquiry, life)->trials, pattern);
  trial->tries++;
  if (reason)
    trial->reason = reason;
  else if (!trial->rewrite)
    trial->rewrite = g_strdup_printf("%d.%d", inquiry->step, rewrite);
}

static void note_legality(MlirOperation op, MlirshLegality legality, void *data) {
  static const char *const words[] = {
      [MlirshLegal] = "legal", [MlirshIllegal] = "illegal", [MlirshLegalityUnknown] = "unknown"};
  const Inquiry *inquiry = data;
  if (inquiry->module->status->step != inquiry->step)
    return;
  // Of a step's conversions, one that has a verdict says more than one that has none.
  Notes *notes = notes_of(inquiry, lineage_identify(op));
  if (!notes->legality || legality != MlirshLegalityUnknown)
    notes->legality = words[legality];
}

static TensorUse *use_new(const Inquiry *inquiry, Site site) {
  if (mlirOperationIsNull(site.op))
    return NULL;
  TensorUse use = {op_name(site.op), site.kind, site.number};
  int life = lineage_identify(site.op);
  MlirLocation position = life_position(&inquiry->lives, life_at(&inquiry->lives, life));
  if (!mlirLocationIsNull(position)) {
    use.file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(position)).data;
    use.line = mlirLocationFileLineColRangeGetStartLine(position);
  }
  return g_memdup2(&use, sizeof use);
}

static void note_conflicts(MlirOperation root, MlirshAnalysis analysis, void *data) {
  const Inquiry *inquiry = data;
  g_autoptr(GArray) causes = conflicts_collect(root, analysis);
  for (guint i = 0; i < causes->len; i++) {
    const Cause *cause = &g_array_index(causes, Cause, i);
    Conflict conflict = {inquiry->module->status->step, use_new(inquiry, cause->operand),
                         use_new(inquiry, cause->read), use_new(inquiry, cause->write),
                         use_new(inquiry, cause->read_only)};
    Notes *notes = notes_of(inquiry, lineage_identify(cause->operand.op));
    LIST_APPEND(notes->conflicts, conflict);
  }
}

static bool copies_or_allocates(const Life *op) {
  return text_matches_any(op->name, STRINGS("*.alloc*", "*.copy"));
}

/// Those of the op for which bufferization made this one, or one that this stems from.
static ConflictList conflicts_behind(const Inquiry *inquiry, const Life *op) {
  ConflictList found = {0};
  for (; op->parent && !found.count; op = life_at(&inquiry->lives, op->parent)) {
    ConflictList conflicts = notes_of(inquiry, op->parent)->conflicts;
    EACH_ITEM (conflict, conflicts)
      if (conflict->step == op->made.step && copies_or_allocates(op))
        LIST_APPEND(found, *conflict);
  }
  return found;
}

HANDLE_QUERY(why) {
  Inquiry inquiry = {module, request->slice->steps.count, lives_new(),
                     g_array_new(false, true, sizeof(Notes))};
  mlirshSetAnalysisHook(note_conflicts, &inquiry);
  mlirshSetLegalityHook(note_legality, &inquiry);
  LineageOptions options = {note_trial, &inquiry, request->step_fails};
  bool followed = lineage_follow(module, request->slice, options, &inquiry.lives, error);
  mlirshSetAnalysisHook(NULL, NULL);
  mlirshSetLegalityHook(NULL, NULL);
  if (!followed)
    return false;
  if (request->index >= (int)inquiry.lives.survivors->len)
    return fail(error, FAILURE_UNSUPPORTED, "the steps gave other ops when they were run again");
  int index = g_array_index(inquiry.lives.survivors, int, request->index);
  const Life *op = life_at(&inquiry.lives, index);
  PresentOps *origin = &reply->origin;
  origin->count = 1;
  origins_add(&inquiry.lives, op, &origin->chain, &origin->file, &origin->lines);
  origins_finish(&origin->chain, &origin->lines);
  reply->conflicts = conflicts_behind(&inquiry, op);
  reply->legality = notes_of(&inquiry, index)->legality;
  reply->patterns = notes_of(&inquiry, index)->trials;
  return true;
}
