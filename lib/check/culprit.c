#include "lib/check/culprit.h"

#include <math.h>

#include "lib/exec/probed.h"

/// Rounding does not multiply an error by this much in one op.
static const double JUMP = 32;

void culprit_free(Culprit *culprit) {
  reply_clear(&culprit->runs[0]);
  reply_clear(&culprit->runs[1]);
  g_free(culprit);
}

typedef struct {
  Engine *engine;
  const Subject *subject;
  Culprit *culprit;
  const Plan *before;
  int step;
  GArray *ops; // For each op that was run, that of the step.
  SeenList all;
} Search;

static bool run_side(Search *search, int side, const Plan *plan, GError **error) {
  Engine *engine = search->engine;
  Culprit *culprit = search->culprit;
  g_autoptr(GArray) origins = plan_origins(engine, plan, search->before ?: plan, error);
  g_autoptr(Plan) probed =
      origins ? plan_with_probes(engine, plan, origins, false, side ? &search->ops : NULL, error)
              : NULL;
  g_autoptr(Functions) functions = probed ? functions_of(engine, plan, error) : NULL;
  const FunctionInfo *function =
      functions ? functions_find(functions, search->subject->name) : NULL;
  g_auto(Executable) executable = {0};
  if (!function || !executable_prepare(engine, probed, STRINGS(function->name),
                                       LOWER_CHECKED | LOWER_AS_MODEL, &executable, error))
    return false;
  WatchRequest request = {executable_callee(&executable, function, &culprit->input),
                          .is_reference = !side};
  if (side && culprit->runs[0].record)
    request.reference = REPLY(watch_values, &culprit->runs[0])->all;
  return engine_ask(engine, &EXECUTION(watch_values, &executable, &request), &culprit->runs[side],
                    error);
}

static Landmark landmark_of(const Search *search, const Seen *seen) {
  bool is_known = seen && (guint)seen->op < search->ops->len;
  return (Landmark){search->step, is_known ? g_array_index(search->ops, int, seen->op) : -1, seen};
}

/// The values nearest before one that were compared.
typedef struct {
  const Seen *worst, *latest;
  bool has_gap; // Another op of the step computes a value on the way.
} Ancestry;

static void add_ancestors(const Search *search, IntList sources, int own_op, GHashTable *met,
                          Ancestry *found) {
  EACH_ITEM (index, sources) {
    const Seen *seen = &search->all.at[*index];
    if (!g_hash_table_add(met, (gpointer)seen))
      continue;
    if (!seen->statistics) {
      found->has_gap |= !seen->only_moves && landmark_of(search, seen).op != own_op;
      add_ancestors(search, seen->sources, own_op, met, found);
      continue;
    }
    if (!found->worst || seen->error > found->worst->error)
      found->worst = seen;
    found->latest = found->latest > seen ? found->latest : seen;
  }
}

static Ancestry ancestry_of(const Search *search, IntList sources, int own_op) {
  g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
  Ancestry found = {0};
  add_ancestors(search, sources, own_op, met, &found);
  return found;
}

/// It goes back from the outputs along the largest errors, so a value that a step has changed and
/// made up for is never met. The op at which the error jumps most is the one.
static void find_jump(const Search *search, IntList outputs, bool must_be_exact) {
  Culprit *culprit = search->culprit;
  double best = 0;
  for (const Seen *seen = ancestry_of(search, outputs, -1).worst; seen && seen->error > 0;) {
    Ancestry before = ancestry_of(search, seen->sources, landmark_of(search, seen).op);
    double given = before.worst ? before.worst->error : 0;
    double jump = seen->error / MAX(given, must_be_exact ? DBL_MIN : seen->unit);
    if (jump >= best) {
      best = jump;
      culprit->wrong = landmark_of(search, seen);
      culprit->has_gap = before.has_gap;
      culprit->right = landmark_of(search, before.has_gap ? before.latest : NULL);
    }
    seen = before.worst;
  }
  culprit->is_gradual = culprit->wrong.seen && best < JUMP;
}

static const Seen *first_with(const Search *search, IntList sources, bool wants_nan) {
  const Seen *first = NULL;
  EACH_ITEM (index, sources) {
    const Seen *seen = &search->all.at[*index];
    if ((wants_nan ? seen->has_nan : seen->has_infinity) && (!first || seen < first))
      first = seen;
  }
  return first;
}

static const Seen *maker_of(const Search *search, IntList sources, bool wants_nan) {
  const Seen *maker = NULL;
  for (const Seen *seen = NULL; (seen = first_with(search, sources, wants_nan));
       sources = seen->sources)
    maker = seen;
  return maker;
}

Culprit *culprit_find(const Round *round, const Subject *subject, const Plan *before) {
  g_autoptr(Culprit) culprit = g_new(Culprit, 1);
  *culprit = (Culprit){.step = plan_length(round->plan),
                       .from = before ? plan_length(before) : -1,
                       .input = samples_that_show(subject->samples, subject->finding)};
  Search search = {.engine = round->engine,
                   .subject = subject,
                   .culprit = culprit,
                   .before = before,
                   .step = plan_length(round->plan)};
  g_auto(QuietScope) quiet = engine_begin_quiet(round->engine, "finding the value,", 0);
  g_autoptr(GError) failure = NULL;
  bool has_run = (!before || run_side(&search, 0, before, &failure)) &&
                 run_side(&search, 1, round->plan, &failure);
  g_autoptr(GArray) ops G_GNUC_UNUSED = search.ops;
  if (!has_run)
    return NULL;
  const SeenValues *values = REPLY(watch_values, &culprit->runs[1]);
  search.all = values->all;
  const FunctionInfo *now = functions_find(round->functions, subject->name);
  find_jump(&search, values->outputs, now->hints.form == subject->function->hints.form);
  const Statistics *output = subject->finding->difference->statistics;
  if (!output || output->nans > output->right_nans)
    culprit->nan = landmark_of(&search, maker_of(&search, values->outputs, true));
  if (!output || culprit->nan.seen || output->infinities > output->right_infinities)
    culprit->infinity = landmark_of(
        &search,
        maker_of(&search, culprit->nan.seen ? culprit->nan.seen->sources : values->outputs, false));
  return g_steal_pointer(&culprit);
}

GBytes *culprit_extract(Engine *engine, const Plan *plan, const Culprit *culprit, int depth,
                        bool is_real, GError **error) {
  ExtractRequest request = {.op = culprit->wrong.seen->origin, .depth = depth};
  EACH_ITEM (seen, REPLY(watch_values, &culprit->runs[1])->all)
    if (seen->statistics)
      LIST_APPEND(request.compared, seen->origin);
  g_autofree int *compared G_GNUC_UNUSED = request.compared.at;
  if (is_real) {
    request.values = REPLY(watch_values, &culprit->runs[0])->all;
    request.inputs = culprit->input.valid.at[0].inputs;
  }
  return engine_ask_text(engine, &QUESTION(extract, plan, culprit->from, &request), error);
}
