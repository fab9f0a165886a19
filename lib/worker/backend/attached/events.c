#include "lib/worker/backend/attached/events.h"

#include "lib/support/file_trace.h"
#include "lib/worker/backend/attached/mirror.h"
#include "lib/worker/ir/pattern_name.h"
#include "lib/worker/ir/symbols.h"

typedef struct {
  Attached *attached;
  const TwinPasses *passes;
  Watch watch;
  GArray *messages; // The events up to one that waits,
  GPtrArray *texts; // and their interned texts.
  bool has_run_a_pass;
} Run;

// ---- A pattern is known by the event that names it.

typedef struct {
  const AgentMessage *message;
  const char *name;
} Pattern;

static Mirror *mirror; // Of the run that is under way.

static const Pattern *pattern_of(MlirshPattern pattern) {
  return pattern.ptr;
}

static Span debug_name_of(MlirshPattern pattern) {
  return span_of(pattern_of(pattern)->name);
}

static const void *table_of(MlirshPattern pattern) {
  return GSIZE_TO_POINTER(pattern_of(pattern)->message->words[0]);
}

static const char *root_of(MlirshPattern pattern) {
  return mirror_text(mirror, TEXT_NAME, pattern_of(pattern)->message->words[1]);
}

static const void *function_of(MlirshPattern pattern) {
  return GSIZE_TO_POINTER(pattern_of(pattern)->message->words[2]);
}

static char *symbol_of(const void *address) {
  char *path = NULL;
  uintptr_t offset =
      g_ascii_strtoull(mirror_text(mirror, TEXT_PLACE, (uintptr_t)address) ?: "", &path, 10);
  return *path ? symbols_find(path + 1, offset) : NULL;
}

static const PatternReader READER = {.debug_name = debug_name_of,
                                     .root = root_of,
                                     .table = table_of,
                                     .function = function_of,
                                     .symbol_of = symbol_of};

// ---- Events

#define TELL(hooks, hook, ...)                                                                     \
  do {                                                                                             \
    if (options->hooks && options->hooks->hook)                                                    \
      options->hooks->hook(__VA_ARGS__);                                                           \
  } while (0)

static void tell_legality(const WatchOptions *options) {
  static const MlirshLegality verdicts[] = {[OP_LEGAL] = MlirshLegal,
                                            [OP_ILLEGAL] = MlirshIllegal,
                                            [OP_UNDECIDED] = MlirshLegalityUnknown};
  g_autoptr(GArray) all = mirror_ask(mirror, (AgentRequest){ASK_LEGALITY});
  mirror_prepare(mirror, all);
  for (guint i = 0; i < all->len; i++) {
    const AgentMessage *message = &g_array_index(all, AgentMessage, i);
    options->drivers->legality(mirror_op(mirror, &message->op), verdicts[message->words[0]],
                               options->hook_data);
  }
}

static void tell(Run *run, const AgentMessage *message, const char *text) {
  const WatchOptions *options = &run->watch.options;
  void *data = options->hook_data;
  MlirOperation op = message->op.address ? mirror_op(mirror, &message->op) : (MlirOperation){NULL};
  const void *pass = GSIZE_TO_POINTER(message->words[0]);
  bool flag = message->flag;
  run->attached->clock = (double)message->nanoseconds / 1e9;
  switch ((AgentSay)message->kind) {
  case SAY_OPENED:
    file_trace_add(run->passes->reads, *text ? text : NULL);
    break;
  case SAY_PASS_BEGIN:
    run->has_run_a_pass = true;
    watch_before_pass(&run->watch, pass, text, op);
    break;
  case SAY_PASS_END:
    if (message->waits)
      twin_pass_on_log(run->attached->twin);
    watch_after_pass(&run->watch, pass, text, op, flag);
    break;
  case SAY_DRIVER_BEGIN:
    TELL(drivers, driverBegin, flag, data);
    if (flag && options->drivers && options->drivers->legality)
      tell_legality(options);
    break;
  case SAY_DRIVER_END:
    if (run->attached->is_ending) // Its complaints are dropped while it is ending.
      twin_pass_on_log(run->attached->twin);
    TELL(drivers, driverEnd, data);
    break;
  case SAY_CHECKED_DEAD:
    TELL(drivers, checkedDead, op, flag, data);
    break;
  case SAY_SIMPLIFY_BEGIN:
    TELL(drivers, simplifyBegin, data);
    break;
  case SAY_SIMPLIFY_END:
    TELL(drivers, simplifyEnd, flag, data);
    break;
  case SAY_TRANSFORM_BEGIN:
    TELL(drivers, transformBegin, op, data);
    break;
  case SAY_TRANSFORM_END:
    TELL(drivers, transformEnd, op, true, data);
    break;
  case SAY_PATTERN_BEGIN:
    TELL(rewrites, patternBegin,
         pattern_identify_with(&READER, (MlirshPattern){&(Pattern){message, text}}), op, flag,
         data);
    break;
  case SAY_PATTERN_END:
    TELL(rewrites, patternEnd, flag, data);
    break;
  case SAY_REFUSED:
    TELL(rewrites, refused, span_of(text), data);
    break;
  case SAY_CREATED:
    TELL(rewrites, created, op, data);
    break;
  case SAY_ERASED:
    TELL(rewrites, erased, op, data);
    break;
  case SAY_MODIFIED:
    TELL(rewrites, modified, op, data);
    break;
  case SAY_FOLDED:
    TELL(rewrites, folded, op, flag, data);
    break;
  default:
    break;
  }
}

/// The twin can be asked about an op only while it waits.
static void tell_all(Run *run) {
  mirror_prepare(mirror, run->messages);
  for (guint i = 0; i < run->messages->len; i++)
    tell(run, &g_array_index(run->messages, AgentMessage, i), run->texts->pdata[i]);
  g_array_set_size(run->messages, 0);
  g_ptr_array_set_size(run->texts, 0);
}

static void resume(const Run *run) {
  const WatchOptions *options = &run->watch.options;
  mirror_flush(mirror);
  bool can_wait = options->can_wait && options->can_wait(options->hook_data);
  uint32_t flags = (can_wait ? RESUME_IN_BULK : 0) | (run->attached->is_ending ? RESUME_ENDING : 0);
  twin_send(run->attached->twin, (AgentRequest){ASK_RESUME, flags}, (Span){0}, -1);
}

static uint32_t flags_for(const TwinPasses *passes, const WatchOptions *options) {
  return (options->verifies ? RUN_VERIFIES : 0) | (passes->has_threads ? RUN_THREADS : 0) |
         (passes->reads ? WATCH_FILES : 0) | (options->passes ? WATCH_PASSES : 0) |
         (options->rewrites ? WATCH_REWRITES : 0) |
         (options->rewrites && options->rewrites->refused ? WATCH_REFUSALS : 0);
}

bool events_run(Module *module, const void *given, WatchOptions options, GError **error) {
  const TwinPasses *passes = given;
  Attached *attached = attached_state(module);
  mirror = attached->mirror;
  mirror_flush(mirror);
  attached_forget_copies(attached);
  attached->is_ending = false;
  g_autoptr(GArray) messages = g_array_new(false, false, sizeof(AgentMessage));
  g_autoptr(GPtrArray) texts = g_ptr_array_new();
  Run run = {.attached = attached,
             .passes = passes,
             .watch = {.module = module, .options = options, .step = module->status->step},
             .messages = messages,
             .texts = texts};
  twin_send(attached->twin,
            (AgentRequest){attached->is_replay ? ASK_REPLAY : ASK_RUN, flags_for(passes, &options)},
            span_of(passes->pipeline), -1);
  Said said;
  while (twin_hear(attached->twin, &said)) {
    g_array_append_val(messages, said.message);
    g_ptr_array_add(texts, (gpointer)(said.text.length ? span_intern(said.text) : ""));
    if (said.message.waits || !options.rewrites)
      tell_all(&run);
    if (said.message.waits)
      resume(&run);
  }
  tell_all(&run);
  attached->trail = said.message.words[0];
  // MLIR verifies what is around a nest only after the last of its neighbours.
  if (!said.message.flag && passes->nest_goes_on && run.has_run_a_pass && !run.watch.failed.step) {
    g_bytes_unref(twin_take_log(attached->twin));
    module->verified = false;
    return true;
  }
  twin_pass_on_log(attached->twin);
  return watch_conclude(&run.watch, said.message.flag, error);
}
