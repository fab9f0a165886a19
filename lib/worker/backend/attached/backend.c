// An attached tool: a twin (twin.h) holds the IR, and the job has a view of it (view.h) only when a
// query needs one. What takes the tool's own driver is done as beside the tool, by a call.
#include "lib/worker/backend/attached/backend.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "lib/irtext/bytecode.h"
#include "lib/pipeline/catalog.h"
#include "lib/protocol/process.h"
#include "lib/protocol/slice.h"
#include "lib/protocol/topics.h"
#include "lib/support/file.h"
#include "lib/support/file_trace.h"
#include "lib/worker/backend/attached/events.h"
#include "lib/worker/backend/attached/mirror.h"
#include "lib/worker/backend/attached/print.h"
#include "lib/worker/backend/backends.h"
#include "lib/worker/backend/registry.h"
#include "lib/worker/backend/tool/backend.h"
#include "lib/worker/backend/tool/call.h"
#include "lib/worker/backend/tool/change.h"
#include "lib/worker/backend/tool/step.h"
#include "lib/worker/backend/tool/watch.h"
#include "lib/worker/backend/view.h"
#include "lib/worker/ir/counter.h"
#include "lib/worker/ir/dialects.h"
#include "lib/worker/queries/list_rewrites.h"
#include "lib/worker/queries/print.h"
#include "lib/worker/queries/trace.h"

void attached_adopt(Module *module, Twin *twin) {
  Attached *attached = attached_state(module);
  g_clear_pointer(&attached->twin, twin_free);
  attached->twin = twin;
  module->companion = (Companion){twin->pid};
}

static GString *loading_words(const Module *module, ToolChange change) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_auto(GStrv) flags = tool_flags(module, change.flags ?: STRINGS(NULL));
  const char *name = change.name ?: "<stdin>";
  g_strv_builder_add(builder, name);
  g_strv_builder_addv(builder, (const char **)flags);
  // A fork has only one thread.
  g_strv_builder_add_many(builder, "--mlir-disable-threading", "-o", "/dev/null", "--", name, NULL);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  return twin_join_words((const char *const *)words);
}

static bool read_module(Module *module, ToolChange change, GError **error) {
  Attached *attached = attached_state(module);
  g_autoptr(Twin) twin = twin_fork(module, NULL, error);
  AUTO_CLOSE int file = twin ? file_in_memory(change.input, error) : -1;
  if (file < 0)
    return false;
  struct rlimit memory;
  getrlimit(RLIMIT_DATA, &memory);
  prlimit(twin->pid, RLIMIT_DATA, &memory, NULL);
  module->status->companion = twin->pid;
  g_autoptr(GString) words = loading_words(module, change);
  twin_send(twin, (AgentRequest){ASK_LOAD}, span_of_string(words), file);
  twin->may_die = true;
  bool is_read = twin_await(twin).flag;
  twin->may_die = false;
  if (twin->is_dead && !WIFEXITED(twin->status))
    twin_follow_into_death(twin);
  if (!is_read) {
    g_autoptr(GBytes) log = twin_take_log(twin);
    int status = twin->is_dead ? twin->status : W_EXITCODE(1, 0);
    return tool_conclude(module, (ProgramResult){status, .err = log}, change.kind, error);
  }
  twin_pass_on_log(twin);
  attached_adopt(module, g_steal_pointer(&twin));
  struct stat status;
  attached->source_inode = change.bytes && fstat(file, &status) == 0 ? status.st_ino : 0;
  attached->is_heavy = change.input.length > HEAVY_BYTES;
  attached_forget_copies(attached);
  g_clear_pointer(&attached->mirror, mirror_free);
  attached->mirror = mirror_new(module);
  module->verified = !module->is_excerpt && module->settings->verifier;
  module->is_partial = false;
  dialects_forget();
  return true;
}

pid_t attached_fork(Module *module) {
  Twin *twin = attached_state(module)->twin;
  if (!twin)
    return process_fork();
  g_autoptr(Twin) fork = twin_ask_for_fork(module, twin);
  pid_t pid = fork ? process_fork() : -1;
  if (pid == 0) {
    fork->pid = (pid_t)twin_await(fork).words[0];
    attached_adopt(module, g_steal_pointer(&fork));
  } else if (fork) {
    module->forked_companion = (pid_t)twin_await(twin).words[0];
  }
  return pid;
}

char *attached_ask_anchor(Module *module, Twin **spare, const char *pass, GError **error) {
  *spare = *spare ?: twin_fork(module, attached_state(module)->twin, error);
  if (!*spare)
    return NULL;
  (*spare)->may_die = true;
  twin_ask(*spare, (AgentRequest){ASK_RUN, RUN_NO_PASS}, span_of(pass));
  g_autoptr(GBytes) log = twin_take_log(*spare);
  if ((*spare)->is_dead)
    g_clear_pointer(spare, twin_free);
  return registry_anchor_in(span_of_bytes(log));
}

static Span input(Module *module) {
  ToolState *state = tool_state(module);
  state->held = state->held ?: attached_bytecode(module, attached_producer(), NULL);
  return span_of_bytes(state->held);
}

// ---- Steps

/// The passes in a step's text that are the tool's.
static char *own_passes(const Slice *slice, const char *text) {
  g_autoptr(GPtrArray) parts = steps_parse(text, NULL, NULL);
  GString *own = g_string_new(NULL);
  EACH (const Step, part, parts)
    if (!slice_find_definition(slice, part->name))
      g_string_append_printf(own, "%s%s", own->len ? "," : "", part->text);
  return g_string_free(own, false);
}

static bool build(Module *module, const Slice *slice, FILE *dump, GError **error) {
  if (dump)
    return tool_build(module, slice, dump, error);
  Attached *attached = attached_state(module);
  if (!attached->twin && !read_module(module, (ToolChange){.input = span_of("")}, error))
    return false;
  EACH_ITEM (step, slice->steps) {
    g_autofree char *passes = own_passes(slice, step->text);
    if (twin_ask(attached->twin, (AgentRequest){ASK_BUILD}, span_of(passes)).flag)
      continue;
    twin_pass_on_log(attached->twin);
    return fail(error, FAILURE_USAGE, "%s refuses this pipeline", host_program_name());
  }
  return true;
}

static bool is_one_pass(const char *text) {
  g_autoptr(GPtrArray) parts = steps_parse(text, NULL, NULL);
  const Step *first = parts->pdata[0];
  const PassEntry *entry = parts->len == 1 && !first->group ? catalog_find(first->name) : NULL;
  return entry && !entry->is_pipeline;
}

static bool may_have_threads(const Module *module, const Slice *slice, const SliceStep *step) {
  EACH_STRING (flag, host_config()->tool_flags)
    if (strstr(flag, "mlir-disable-threading"))
      return false;
  return !attached_state(module)->checkpoint && !counter_is_needed(step) && !slice->one_thread &&
         module_wants_threads(module);
}

static bool run_passes(Module *module, const Slice *slice, const SliceStep *step, const char *text,
                       StepRun *run, GError **error) {
  if (!dialects_load(module, slice, error))
    return false;
  module_announce(module, step->number, "");
  if (step->reads_files && !run->reads)
    run->reads = json_object();
  run->passes = run->passes ?: json_object();
  TwinPasses passes = {text, run->reads, step->nest_goes_on, may_have_threads(module, slice, step)};
  // Between passes, and inside a nest, only MLIR's own verifier can look.
  module->was_step_verified = step->nest_goes_on || !is_one_pass(step->text);
  WatchOptions options = {.verifies = module->settings->verifier && module->was_step_verified,
                          .pass_seconds = run->passes};
  dialects_begin_step(step->text);
  dialects_assume_use(); // A pass can use a dialect and leave no op of it.
  g_autoptr(GError) failure = NULL;
  bool ok = counter_is_needed(step) ? counter_run(module, events_run, &passes, options, step->stop,
                                                  &(bool){false}, &failure)
                                    : events_run(module, &passes, options, &failure);
  module->is_partial = step->stop;
  if (json_object_size(run->passes) < 2)
    g_clear_pointer(&run->passes, json_decref);
  return dialects_end_step(slice, run, error) && (ok || fail_with(error, &failure));
}

typedef struct {
  Module *module;
  const Step *part;
  const Definition *definition;
  StepRun *run;
  GError **error;
} ProgramCall;

static void call_program(void *data) {
  const ProgramCall *call = data;
  tool_run_defined(call->module, call->part, call->definition, call->run, call->error);
}

static bool run_step(Module *module, const Slice *slice, const SliceStep *step, StepRun *run,
                     GError **error) {
  if (step->stop && !attached_has(module, GROUP_REWRITES))
    return tool_run_step(module, slice, step, run, error) &&
           read_module(module, (ToolChange){.input = input(module), .kind = FAILURE_PASS}, error);
  g_autoptr(GPtrArray) parts = steps_parse(step->text, NULL, error);
  if (!parts)
    return false;
  bool has_programs = false;
  EACH (const Step, part, parts)
    has_programs |= slice_find_definition(slice, part->name) != NULL;
  if (!has_programs)
    return run_passes(module, slice, step, step->text, run, error);
  run->reads = json_object();
  EACH (const Step, part, parts) {
    ProgramCall call = {module, part, slice_find_definition(slice, part->name), run, error};
    if (call.definition)
      json_object_update_new(run->reads, file_trace(call_program, &call));
    if (*error || (!call.definition && !run_passes(module, slice, step, part->text, run, error)))
      return false;
  }
  return true;
}

static bool run_slice(Module *module, const void *passes, WatchOptions options, GError **error) {
  const Slice *slice = passes;
  EACH_ITEM (step, slice->steps) {
    module_announce(module, step->number, "");
    if (!events_run(module, &(TwinPasses){step->text, NULL, step->nest_goes_on}, options, error))
      return false;
  }
  return true;
}

static bool trace(Module *module, const TraceRequest *request, StepTimes *times, GError **error) {
  bool needs_call = request->ir_printing || request->slice->definitions.count ||
                    !attached_has(module, GROUP_REWRITES);
  EACH_STRING (topic, request->topics)
    needs_call |= !topic_is_own(topic);
  if (needs_call)
    return tool_trace(module, request, times, error);
  return dialects_load(module, request->slice, error) &&
         trace_run(module, run_slice, request->slice, request->topics, times, error);
}

// ---- The rest of IrAccess

static bool verify(Module *module) {
  Twin *twin = attached_state(module)->twin;
  bool is_valid = twin_ask(twin, (AgentRequest){ASK_VERIFY}, (Span){0}).flag;
  twin_pass_on_log(twin);
  return is_valid;
}

static void end_conversion(Module *module) {
  attached_state(module)->is_ending = true;
}

static double read_clock(const Module *module) {
  return attached_state(module)->clock;
}

static void each_dialect(Module *module, DialectCallback *callback, void *data) {
  Twin *twin = attached_state(module)->twin;
  twin_send(twin, (AgentRequest){ASK_DIALECTS}, (Span){0}, -1);
  for (Said said; twin_hear(twin, &said);)
    callback(span_intern(said.text), false, data);
}

/// What is wrong with the step is said when it runs.
static bool load_dialects(Module *module, const Slice *slice, const char *step,
                          DialectCallback *callback, void *data, GError **error G_GNUC_UNUSED) {
  Twin *twin = attached_state(module)->twin;
  g_autofree char *passes = own_passes(slice, step);
  twin_send(twin, (AgentRequest){ASK_RUN, RUN_NO_PASS}, span_of(passes), -1);
  for (Said said; twin_hear(twin, &said);
       twin_send(twin, (AgentRequest){ASK_RESUME}, (Span){0}, -1))
    callback(span_intern(said.text), false, data);
  g_bytes_unref(twin_take_log(twin));
  return true;
}

static const IrAccess twin_access = {.reach = mirror_reach,
                                     .fingerprint = mirror_fingerprint,
                                     .survey = mirror_survey,
                                     .relocate = mirror_relocate,
                                     .verify = verify,
                                     .end_conversion = end_conversion,
                                     .clock = read_clock,
                                     .each_dialect = each_dialect,
                                     .load_dialects = load_dialects};

void attached_prepare(Module *module, Attached state) {
  module->state = g_memdup2(&state, sizeof state);
  module->access = &twin_access;
  view_prepare(module);
}

static bool prepare(Module *module, GError **error G_GNUC_UNUSED) {
  ToolState tool = {.read = read_module, .release = producer_release(span_of(attached_producer()))};
  const Attachment *attachment = host_config()->attachment;
  attached_prepare(module, (Attached){tool, .lacks = attachment ? attachment->lacks : NULL});
  return true;
}

static bool refuse(const char *what, GError **error) {
  const char *lack = host_config()->attachment->lacks[GROUP_REWRITES];
  if (lack)
    return fail(error, FAILURE_UNSUPPORTED, "%s cannot work with %s, since %s", what,
                host_config()->tool, lack);
  return fail(error, FAILURE_UNSUPPORTED,
              "%s cannot work attached to %s, since it needs the tool's dialects in mlirsh's own "
              "MLIR; a shell from mlirsh_add_shell has them",
              what, host_config()->tool);
}

const Backend attached_backend = {
    .abilities = CAN_HOLD_MODULE | CAN_RUN_PASSES | CAN_WATCH_PASSES | CAN_EXECUTE |
                 CAN_GIVE_COMMAND | CAN_TAG,
    .refuse = refuse,
    .patience = 0.5,
    .registry = &tool_registry,
    .can_print_topic = tool_can_print_topic,
    .executor = &linked_backend,
    .prepare = prepare,
    .load = tool_load,
    .print = attached_print,
    .fork = attached_fork,
    .look = attached_look,
    .write_bytecode = attached_write_bytecode,
    .hand_over = attached_hand_over,
    .verify = tool_adopt_view,
    .list_passes = tool_list_passes,
    .build = build,
    .run_step = run_step,
    .trace = trace,
    .print_failed = print_what_is_left,
    .list_rewrites = list_rewrites_with_hooks,
    .command = tool_slice_command,
    .attempts = tool_list_attempts,
    .input = input,
};
