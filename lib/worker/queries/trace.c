#include "lib/worker/queries/trace.h"

#include "lib/protocol/topics.h"
#include "lib/support/json.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/dialects.h"
#include "lib/worker/ir/pattern_name.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/transforms.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/Pass.h"

enum { LONG_PATH = 24 };

/// A pattern that is being tried.
typedef struct {
  const char *pattern;
  const char *root_name;
  MlirOperation root;
  MlirLocation location;
  bool conversion;
  bool root_modified;
  bool root_erased;
  GPtrArray *made; // Op names, like the next.
  GPtrArray *erased;
  GString *reason;
  GString *nested;    // The lines of the legalizations inside it, which its failure undoes.
  GPtrArray *applied; // Their patterns.
} Attempt;

typedef struct {
  const Module *module;
  bool on[TOPIC_COUNT];
  GPtrArray *attempts; // A stack, whose records are used again.
  guint depth;
  bool converting; // The last pattern of this pass was under dialect conversion.
  json_t *counts;
  GHashTable
      *refusals; // By op name: the patterns that failed on the last such op under conversion.
  MlirOperation last_refused;
  GHashTable *folders; // For each file name that stands for a long path: its folder.
} Tracer;

/// The topic that a rewrite is shown under, or null if none that is on covers it.
static const char *topic_for(const Tracer *tracer, bool conversion) {
  int own = conversion ? TOPIC_CONVERSION : TOPIC_GREEDY;
  return tracer->on[own]              ? own_topics[own].name
         : tracer->on[TOPIC_PATTERNS] ? own_topics[TOPIC_PATTERNS].name
                                      : NULL;
}

static Attempt *current(const Tracer *tracer) {
  return tracer->depth ? tracer->attempts->pdata[tracer->depth - 1] : NULL;
}

static void pattern_begin(Span pattern, MlirOperation root, bool conversion, void *data) {
  Tracer *tracer = data;
  if (tracer->depth++ == tracer->attempts->len) {
    Attempt *fresh = g_new(Attempt, 1);
    *fresh = (Attempt){.made = g_ptr_array_new(),
                       .erased = g_ptr_array_new(),
                       .reason = g_string_new(NULL),
                       .nested = g_string_new(NULL),
                       .applied = g_ptr_array_new()};
    g_ptr_array_add(tracer->attempts, fresh);
  }
  Attempt *attempt = current(tracer);
  attempt->pattern = pattern_name(pattern);
  attempt->root = root;
  attempt->root_name = op_name(root);
  attempt->location = mlirOperationGetLocation(root);
  attempt->conversion = tracer->converting = conversion;
  attempt->root_modified = attempt->root_erased = false;
  g_ptr_array_set_size(attempt->made, 0);
  g_ptr_array_set_size(attempt->erased, 0);
  g_ptr_array_set_size(attempt->applied, 0);
  g_string_truncate(attempt->reason, 0);
  g_string_truncate(attempt->nested, 0);
}

/// Appends "; made arith.addi, 2 x memref.load".
static void append_ops(GString *line, const char *verb, GPtrArray *names) {
  const char *lead = verb;
  while (names->len) {
    gpointer name = names->pdata[0];
    int count = 0;
    while (g_ptr_array_remove(names, name))
      count++;
    g_string_append(line, lead);
    if (count > 1)
      g_string_append_printf(line, "%d x ", count);
    g_string_append(line, name);
    lead = ", ";
  }
}

/// "file:line:column". A long path is given once, and then its last part stands for it.
static char *short_location(const Tracer *tracer, const char *topic, MlirLocation location) {
  g_autofree char *where = location_text(location);
  const char *slash = strrchr(where, '/');
  if (!slash || slash - where < LONG_PATH)
    return g_steal_pointer(&where);
  g_autofree char *folder = g_strndup(where, slash - where);
  g_autofree char *name = g_strndup(slash + 1, strcspn(slash + 1, ":"));
  if (!g_hash_table_contains(tracer->folders, name)) {
    fprintf(stderr, "[%s] %s is in %s\n", topic, name, folder);
    g_hash_table_insert(tracer->folders, g_strdup(name), g_strdup(folder));
  }
  return g_strdup(strcmp(g_hash_table_lookup(tracer->folders, name), folder) == 0 ? slash + 1
                                                                                  : where);
}

static GString *line_new(const Tracer *tracer, const char *topic, const char *what, const char *op,
                         MlirLocation location) {
  g_autofree char *where = short_location(tracer, topic, location);
  GString *line = g_string_new(NULL);
  g_string_printf(line, "[%s] %*s%s on %s at %s", topic, (int)tracer->depth * 2, "", what, op,
                  where);
  return line;
}

/// Inside a conversion a line waits, since the pattern around it may yet be rolled back.
static void emit(Tracer *tracer, const GString *lines, const char *counted) {
  Attempt *outer = current(tracer);
  if (outer)
    g_string_append(outer->nested, lines->str);
  else
    fputs(lines->str, stderr);
  if (counted && outer)
    g_ptr_array_add(outer->applied, (gpointer)counted);
  else if (counted)
    json_count(tracer->counts, counted, 1);
}

static void note_refusal(Tracer *tracer, const Attempt *attempt, const char *topic) {
  const char *reason = pattern_refusal(attempt->reason->str, attempt->made->len);
  if (attempt->conversion) {
    GString *tried = g_hash_table_lookup(tracer->refusals, attempt->root_name);
    if (!tried)
      g_hash_table_insert(tracer->refusals, (gpointer)attempt->root_name,
                          tried = g_string_new(NULL));
    if (!tracer->depth && !mlirOperationEqual(attempt->root, tracer->last_refused))
      g_string_truncate(tried, 0);
    if (!tracer->depth) {
      g_string_append_printf(tried, "[%s]   tried %s: %s\n", topic, attempt->pattern, reason);
      tracer->last_refused = attempt->root;
    }
  }
  if (tracer->on[TOPIC_FAILURES]) {
    g_autoptr(GString) line =
        line_new(tracer, topic, attempt->pattern, attempt->root_name, attempt->location);
    g_string_append_printf(line, ": failed: %s\n", reason);
    fputs(line->str, stderr);
  }
}

static void pattern_end(bool applied, void *data) {
  Tracer *tracer = data;
  Attempt *attempt = current(tracer);
  tracer->depth--;
  const char *topic = topic_for(tracer, attempt->conversion);
  if (topic && !applied)
    note_refusal(tracer, attempt, topic);
  if (!topic || !applied)
    return;
  g_autoptr(GString) line =
      line_new(tracer, topic, attempt->pattern, attempt->root_name, attempt->location);
  // A conversion erases what it replaced only when it ends, and tells no listener of that.
  if (attempt->conversion && !attempt->root_modified && !attempt->root_erased)
    g_ptr_array_add(attempt->erased, (gpointer)attempt->root_name);
  append_ops(line, "; made ", attempt->made);
  append_ops(line, "; erased ", attempt->erased);
  if (attempt->root_modified && !attempt->root_erased)
    g_string_append(line, "; changed it in place");
  g_string_append_printf(line, "\n%s", attempt->nested->str);
  emit(tracer, line, attempt->pattern);
  g_string_truncate(line, 0);
  EACH (const char, inner, attempt->applied)
    emit(tracer, line, inner);
}

static void created(MlirOperation op, void *tracer) {
  if (current(tracer))
    g_ptr_array_add(current(tracer)->made, (gpointer)op_name(op));
}

static void erased(MlirOperation op, void *tracer) {
  Attempt *attempt = current(tracer);
  if (attempt) {
    g_ptr_array_add(attempt->erased, (gpointer)op_name(op));
    attempt->root_erased |= mlirOperationEqual(op, attempt->root);
  }
}

static void modified(MlirOperation op, void *tracer) {
  if (current(tracer))
    current(tracer)->root_modified |= mlirOperationEqual(op, current(tracer)->root);
}

static void folded(MlirOperation op, bool in_place, void *data) {
  Tracer *tracer = data;
  const char *topic = topic_for(tracer, tracer->converting);
  if (!topic || tracer->depth) // Inside a pattern, a fold only spares it the making of an op.
    return;
  g_autoptr(GString) line =
      line_new(tracer, topic, "fold", op_name(op), mlirOperationGetLocation(op));
  g_string_append_printf(line, in_place ? "; changed it in place\n" : "; erased %s\n", op_name(op));
  g_autofree char *counted = g_strconcat("fold of ", op_name(op), NULL);
  emit(tracer, line, counted);
}

static void refused(Span reason, void *tracer) {
  if (current(tracer))
    text_append(reason, g_string_truncate(current(tracer)->reason, 0));
}

static void on_error(const char *message, void *data) {
  const Tracer *tracer = data;
  const char *topic = topic_for(tracer, true);
  g_autofree char *name = diagnostic_illegal_op(message);
  if (!topic || !name)
    return;
  const GString *tried = g_hash_table_lookup(tracer->refusals, name);
  fprintf(stderr, "[%s] could not legalize %s%s\n%s", topic, name,
          tried && tried->len ? "" : ": this pass has no pattern for it", tried ? tried->str : "");
}

static void describe_pass(const Tracer *tracer, const char *pass, MlirOperation op,
                          const char *event) {
  if (!tracer->on[TOPIC_PASS_MANAGER])
    return;
  g_autofree char *where = short_location(tracer, "pass-manager", mlirOperationGetLocation(op));
  fprintf(stderr, "[pass-manager] step %d: %s %s %s%s%s at %s\n", tracer->module->status->step,
          pass, event, op_name(op), op_symbol(op) ? " @" : "", op_symbol(op) ?: "", where);
}

static void before_pass(const void *handle G_GNUC_UNUSED, const char *pass, MlirOperation op,
                        void *data) {
  Tracer *tracer = data;
  tracer->converting = false;
  g_hash_table_remove_all(tracer->refusals);
  describe_pass(tracer, pass, op, "runs on");
}

static void after_pass(const char *pass, MlirOperation op, bool failed, void *tracer) {
  if (failed)
    describe_pass(tracer, pass, op, "failed on");
}

static void print_counts(json_t *counts) {
  g_autoptr(GPtrArray) names = json_keys_by_count(counts);
  fputs(names->len ? "Patterns and folds applied:\n" : "No pattern or fold applied.\n", stderr);
  EACH (const char, name, names)
    fprintf(stderr, "%8d  %s\n", json_get_int(counts, name), name);
}

static void enable_topics(Tracer *tracer, const char *const *names) {
  g_autoptr(GPtrArray) others = g_ptr_array_new();
  topics_choose(names, tracer->on);
  EACH_STRING (name, names)
    if (!topic_is_own(name))
      g_ptr_array_add(others, (gpointer)name);
  mlirshSetDebugTypes((const char **)others->pdata, others->len);
}

static void enable_ir_printing(const Manager *manager, const IrPrinting *wanted) {
  bool after = wanted->after || wanted->after_change || wanted->after_failure || !wanted->before;
  mlirPassManagerEnableIRPrinting(
      manager->handle, wanted->before, after, wanted->module_scope, wanted->after_change,
      wanted->after_failure, printing_flags_new(&wanted->style), span_of(wanted->folder ?: ""));
}

static bool can_wait(void *unused G_GNUC_UNUSED) {
  return true;
}

bool trace_run(Module *module, WatchedRun *run, const void *passes, const char *const *topics,
               StepTimes *reply, GError **error) {
  Tracer tracer = {.module = module,
                   .attempts = g_ptr_array_new(),
                   .counts = json_object(),
                   .folders = g_hash_table_new(g_str_hash, g_str_equal),
                   .refusals = g_hash_table_new(g_str_hash, g_str_equal)};
  enable_topics(&tracer, topics);
  bool rewrites = topic_for(&tracer, true) || topic_for(&tracer, false);
  MlirshRewriteHooks hooks = {pattern_begin,
                              pattern_end,
                              created,
                              erased,
                              modified,
                              folded,
                              topic_for(&tracer, true) || tracer.on[TOPIC_FAILURES] ? refused
                                                                                    : NULL};
  diagnostics_listen(on_error, &tracer);
  reply->seconds = json_object();
  WatchOptions options = {.verifies = module->settings->verifier,
                          .passes = &(PassHooks){before_pass, after_pass},
                          .rewrites = rewrites ? &hooks : NULL,
                          .can_wait = can_wait,
                          .hook_data = &tracer,
                          .step_seconds = reply->seconds};
  transforms_begin_step();
  bool ok = run(module, passes, options, error);
  transforms_end_step(module, error);
  diagnostics_listen(NULL, NULL);
  if (rewrites && (ok || failure_kind(*error) != FAILURE_UNSUPPORTED))
    print_counts(tracer.counts);
  return ok;
}

bool trace_with_hooks(Module *module, const TraceRequest *request, StepTimes *reply,
                      GError **error) {
  if (!dialects_load(module, request->slice, error))
    return false;
  g_autoptr(Manager) manager = manager_new(module, request->slice, NULL, error);
  if (manager && request->ir_printing)
    enable_ir_printing(manager, request->ir_printing);
  return manager && trace_run(module, watch_run, manager, request->topics, reply, error);
}

HANDLE_QUERY(trace) {
  return module->backend->trace(module, request, reply, error) &&
         (!request->style || module_write(module, request->style, out, error));
}
