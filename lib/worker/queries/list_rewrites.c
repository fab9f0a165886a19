// Listing the rewrites of a step, with a profile of its patterns, and noticing if they go round.
#include "lib/worker/queries/list_rewrites.h"

#include "lib/support/json.h"
#include "lib/worker/ir/access.h"
#include "lib/worker/ir/counter.h"
#include "lib/worker/ir/pattern_name.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/runner.h"
#include "lib/worker/ir/walk.h"

enum {
  LONGEST_CYCLE = 64,
  WINDOW =
      1024, // So many rewrites must repeat. They are looked at each time the count has doubled.
  MOST_REPEATS = 1 << 18 // From here on that is enough, even if the IR keeps changing.
};

/// What is kept of a rewrite, to see whether it repeats.
typedef struct {
  const char *name, *op;
  guint location;
  bool is_fed; // The rewrite before it made an op of this name.
} PastRewrite;

typedef struct {
  int pattern; // In the reply.
  double started, nested;
  char *reason;
} Attempt;

typedef struct {
  Module *module;
  const RewritesRequest *request;
  RewritesEnd *reply;
  FILE *out;
  GHashTable *index_of_pattern; // Plus 1.
  GArray *attempts;
  GArray *past;
  guint next_look;
  guint
      suspected; // The length of a cycle that started with `fingerprint`, and ends at `next_look`.
  uint64_t fingerprint;
  char *last_made;
} Lister;

static int index_of(Lister *lister, Span debug_name) {
  const char *name = pattern_name(debug_name);
  int index = GPOINTER_TO_INT(g_hash_table_lookup(lister->index_of_pattern, name)) - 1;
  if (index < 0) {
    index = lister->reply->patterns.count;
    LIST_APPEND(lister->reply->patterns,
                (PatternProfile){name, .reasons = lister->request->covers ? json_object() : NULL});
    g_hash_table_insert(lister->index_of_pattern, (gpointer)name, GINT_TO_POINTER(index + 1));
  }
  return index;
}

static void offered(Span debug_name, void *lister) {
  index_of(lister, debug_name);
}

static void refused(Span reason, void *data) {
  const Lister *lister = data;
  if (lister->attempts->len)
    g_array_index(lister->attempts, Attempt, lister->attempts->len - 1).reason = span_copy(reason);
}

static void pattern_begin(Span debug_name, MlirOperation root, bool conversion G_GNUC_UNUSED,
                          void *data) {
  Lister *lister = data;
  if (lister->request->announces) {
    JobStatus *status = lister->module->status;
    g_autofree char *place = location_text(mlirOperationGetLocation(root));
    g_snprintf(status->activity, sizeof status->activity, TRYING "%s on %s at %s",
               pattern_name(debug_name), op_name(root), place);
  }
  g_array_append_val(lister->attempts, ((Attempt){index_of(lister, debug_name),
                                                  lister->module->access->clock(lister->module)}));
}

static void pattern_end(bool applied, void *data) {
  Lister *lister = data;
  Attempt *attempt = &g_array_index(lister->attempts, Attempt, lister->attempts->len - 1);
  double seconds = lister->module->access->clock(lister->module) - attempt->started;
  PatternProfile *profile = &lister->reply->patterns.at[attempt->pattern];
  profile->tried++;
  profile->applied += applied;
  if (!applied && attempt->reason && *attempt->reason)
    json_count(profile->reasons, attempt->reason, 1);
  g_free(attempt->reason);
  if (lister->request->announces)
    lister->module->status->activity[0] = '\0';
  profile->seconds += seconds - attempt->nested;
  if (lister->attempts->len > 1)
    attempt[-1].nested += seconds;
  g_array_set_size(lister->attempts, lister->attempts->len - 1);
}

/// How many of the last rewrites are like the one `length` before them.
static guint repeats(const GArray *all, guint length, bool at_same_place) {
  const PastRewrite *past = (const PastRewrite *)all->data;
  guint at = all->len;
  while (at > length && past[at - 1].name == past[at - 1 - length].name &&
         past[at - 1].op == past[at - 1 - length].op &&
         (!at_same_place || past[at - 1].location == past[at - 1 - length].location))
    at--;
  return all->len - at;
}

static guint cycle_length(const GArray *past, bool at_same_place) {
  for (guint length = 1; length <= LONGEST_CYCLE; length++)
    if (repeats(past, length, at_same_place) >= (at_same_place ? WINDOW : MOST_REPEATS / 2))
      return length;
  return 0;
}

static void end_in_cycle(const Lister *lister, guint length, bool is_exact) {
  lister->reply->cycle_start =
      (int)(lister->past->len - repeats(lister->past, length, is_exact) - length + 1);
  lister->reply->cycle_length = (int)length;
  lister->reply->cycle_is_exact = is_exact;
  counter_stop();
}

/// Such patterns go round even if each turn leaves something behind, such as a constant.
static bool feed_each_other(const GArray *past, guint length) {
  for (guint i = past->len - length; i < past->len; i++)
    if (!g_array_index(past, PastRewrite, i).is_fed)
      return false;
  return length > 1;
}

static void look_for_cycle(Lister *lister) {
  guint count = lister->past->len, suspected = lister->suspected;
  lister->suspected = suspected ? 0 : cycle_length(lister->past, true);
  lister->next_look = lister->suspected ? count + lister->suspected : 2 * count;
  uint64_t before = lister->fingerprint;
  if (suspected || lister->suspected)
    lister->fingerprint = lister->module->access->fingerprint(lister->module, WHOLE_IR).structure;
  guint loose = count >= MOST_REPEATS ? cycle_length(lister->past, false) : 0;
  if (suspected && (lister->fingerprint == before || feed_each_other(lister->past, suspected)))
    end_in_cycle(lister, suspected, true);
  else if (loose && !lister->suspected)
    end_in_cycle(lister, loose, false);
}

static void on_rewrite(const Rewrite *rewrite, void *data) {
  Lister *lister = data;
  g_autoptr(GString) bytes = record_encode(Rewrite_type(), rewrite);
  fwrite(&(uint64_t){bytes->len}, sizeof(uint64_t), 1, lister->out);
  text_write(span_of_string(bytes), lister->out);
  if (!lister->request->may_not_end)
    return;
  fflush(lister->out);
  g_array_append_val(lister->past,
                     ((PastRewrite){.name = rewrite->name,
                                    .op = rewrite->op,
                                    .location = g_str_hash(rewrite->location),
                                    .is_fed = rewrite->kind == REWRITE_PATTERN &&
                                              strstr(lister->last_made ?: "", rewrite->op)}));
  g_free(lister->last_made);
  lister->last_made = g_strdup(rewrite->made);
  if (lister->past->len == lister->next_look)
    look_for_cycle(lister);
}

bool list_rewrites_with_hooks(Module *module, const RewritesRequest *request, RewritesEnd *reply,
                              FILE *out, GError **error) {
  Lister lister = {.module = module,
                   .request = request,
                   .reply = reply,
                   .out = out,
                   .index_of_pattern = g_hash_table_new(NULL, NULL),
                   .attempts = g_array_new(false, false, sizeof(Attempt)),
                   .past = g_array_new(false, false, sizeof(PastRewrite)),
                   .next_look = 2 * WINDOW};
  if (!module->backend->begin(module, request->slice, error))
    return false;
  MlirshRewriteHooks hooks = {pattern_begin, pattern_end,
                              .refused = request->covers ? refused : NULL,
                              .offered = request->covers ? offered : NULL};
  counter_observe(
      &(RewriteObserver){&hooks, on_rewrite, &lister, .changes_ops = request->announces});
  GError *failure = NULL;
  if (runner_run_step(module, request->slice, request->slice->steps.at, &(StepRun){0}, &failure))
    return true;
  if (!failure_is_from_pass(failure))
    return fail_with(error, &failure);
  Failure record = failure_as_record(failure);
  reply->failure = record_copy(Failure_type(), &record);
  return true;
}

HANDLE_QUERY(rewrites) {
  return module->backend->list_rewrites(module, request, reply, out, error);
}
