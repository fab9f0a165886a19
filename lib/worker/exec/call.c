// Queries that compile a function and call it as mlir-runner would.
#include <mlir-c/BuiltinTypes.h>
#include <unistd.h>

#include "lib/pipeline/host.h"
#include "lib/protocol/process.h"
#include "lib/worker/check/harness.h"
#include "lib/worker/guards/guards.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/uplink.h"
#include "lib/worker/jit/allocations.h"
#include "lib/worker/jit/archives.h"
#include "lib/worker/jit/runtime.h"
#include "lib/worker/model/probes.h"
#include "lib/worker/values/frame.h"
#include "lib/worker/values/literal.h"

/// A terminal is shown no more of one value than this.
enum { SHOWN_CELLS = 256 };

/// A compiled function with its arguments. It lives as long as the job.
typedef struct {
  RuntimeNeeds needs;
  MlirExecutionEngine jit;
  void (*packed)(void **);
  Frame frame;
} Invocation;

/// What the step `compile` has left for the forks of its process.
static Invocation compiled;

static void guard_model(LLVMModuleRef code, void *unused G_GNUC_UNUSED) {
  guards_add_for_assertions(code);
}

static bool generate(Module *module, const char *symbol, MlirshJitConfig config, bool is_model,
                     Invocation *invocation, GError **error) {
  config.rewrite = is_model ? guard_model : NULL;
  invocation->jit = runtime_compile(module, config, is_model, &invocation->needs, error);
  if (mlirExecutionEngineIsNull(invocation->jit))
    return false;
  invocation->packed =
      (void (*)(void **))mlirExecutionEngineLookupPacked(invocation->jit, span_of(symbol));
  return invocation->packed || fail(error, FAILURE_UNSUPPORTED,
                                    "the program does not link; --shared-libs adds libraries");
}

// A fork would lose the threads of a runtime, and a library of the user's may be built anew.
HANDLE_QUERY(compile) {
  return runtime_uses_threads(module) || host_config()->shared_libs ||
         generate(module, request->symbol, (MlirshJitConfig){0}, true, &compiled, error);
}

static bool make_ready(Module *module, const Call *call, void (*finish)(LLVMModuleRef),
                       Invocation *invocation, GError **error) {
  module_announce(module, 0, "compiling");
  const Callee *callee = &call->callee;
  Frame *frame = &invocation->frame;
  if (!frame_init(frame, module, &callee->function, error) ||
      !frame_check_convention(frame, module, callee, error))
    return false;
  if (callee->samples &&
      !frame_load(frame, callee->samples->valid.at[0].inputs, frame_allocate, error))
    return false;
  if (!invocation->packed &&
      !generate(module, callee->symbol, (MlirshJitConfig){call->level, .finish = finish},
                callee->has_kernels, invocation, error))
    return false;
  weights_protect(invocation->needs.weights);
  module_announce_program(module, "running the program");
  mlirExecutionEngineInitialize(invocation->jit);
  return true;
}

static void invoke(void *data) {
  const Invocation *invocation = data;
  invocation->packed(invocation->frame.slots->pdata);
}

/// No other run has tried a model's arguments, so its assertions are left in.
static bool invoke_model(Invocation *invocation, const char *name, GError **error) {
  const char *reason = NULL;
  RunEnd end = trap_call(invoke, invocation, 0, &reason);
  if (end == RUN_OUT_OF_BOUNDS || end == RUN_UNDEFINED)
    return fail(error, FAILURE_USAGE, "these arguments do not fit @%s: %s", name, reason);
  return end == RUN_FINISHED || fail(error, FAILURE_CRASH, "%s", reason);
}

/// `label` is null for a result.
static Literal give(const Value *value, const char *label, const Call *call, CallResults *results,
                    FILE *out) {
  if (results->arrays.count < call->arrays) {
    LIST_APPEND(results->arrays, (ArrayFile){span_of_string(npy_write(value))});
    return (Literal){0};
  }
  char *text =
      call->is_for_terminal ? value_text_elided(value, true, SHOWN_CELLS) : value_text(value, true);
  fprintf(out, "%s%s\n", label ?: "", text);
  return (Literal){text};
}

static void give_outputs(const Frame *frame, const Call *call, CallResults *results, FILE *out) {
  for (int i = 0; i < frame->output_count; i++)
    LIST_APPEND(results->results, give(frame_output(frame, i), NULL, call, results, out));
  for (int i = 0; i < frame->input_count; i++) {
    g_autofree char *label = g_strdup_printf("%%arg%d = ", i);
    LIST_APPEND(results->memrefs, mlirTypeIsAMemRef(frame->values[i].type)
                                      ? give(&frame->values[i], label, call, results, out)
                                      : (Literal){0});
  }
}

static void keep_latest(Probe *probe, void *unused G_GNUC_UNUSED) {
  cells_clear(&probe->seen.cells);
  probe->seen.cells = cells_of(&probe->passed);
}

static bool give_probed(const Call *call, CallResults *results, FILE *out, GError **error) {
  for (guint i = probes_all()->len; i-- > 0;) {
    Probe *probe = probes_all()->pdata[i];
    Frame frame = {.values = &probe->value, .input_count = 1};
    results->turns = probe->turns;
    if (!probe->turns)
      return fail(error, FAILURE_USAGE, "that op does not run on these arguments");
    if (!frame_load(&frame, (CellsList){&probe->seen.cells, 1}, frame_allocate, error))
      return false;
    LIST_APPEND(results->results, give(&probe->value, NULL, call, results, out));
  }
  return true;
}

HANDLE_QUERY(call) {
  Invocation invocation = compiled;
  dup2(fileno(out), STDOUT_FILENO);
  // Into a pipe, mlir-runner writes a result before what the program has left in its buffer. Where
  // no such order has to be kept, lines are written at once, so that a crash loses none.
  static char buffer[PIPE_BUF];
  const FunctionInfo *function = &request->callee.function;
  bool like_runner = !request->is_for_terminal && !texts_count(function->inputs) &&
                     texts_count(function->outputs) == 1;
  setvbuf(stdout, buffer, like_runner ? _IOFBF : _IOLBF, sizeof buffer);
  if (!make_ready(module, request, NULL, &invocation, error))
    return false;
  probes_listen(keep_latest, NULL);
  if (!request->callee.has_kernels)
    invoke(&invocation);
  else if (!invoke_model(&invocation, function->name, error))
    return false;
  archives_flush();
  module_announce(module, 0, "reading the results");
  frame_take_results(&invocation.frame);
  if (!like_runner || frame_output(&invocation.frame, 0)->rank >= 0)
    fflush(stdout);
  if (!request->shows_probe)
    give_outputs(&invocation.frame, request, reply, out);
  else if (!give_probed(request, reply, out, error))
    return false;
  fflush(out);
  module_announce_program(module, "running the program's destructors");
  if (invocation.needs.destructors)
    mlirExecutionEngineDestroy(invocation.jit);
  fflush(stdout);
  return true;
}

static bool gives_expected(const Module *module, const Call *call, Packed function, FILE *out) {
  if (!call->expected)
    return false;
  Callee callee = call->callee;
  callee.samples = call->expected;
  dup2(fileno(out), STDOUT_FILENO);
  allocations_set_mode(ALLOCATIONS_FILLED);
  bool agrees = compare_agrees(module, &callee, function);
  fflush(stdout);
  return agrees && lseek(STDOUT_FILENO, 0, SEEK_END) == 0;
}

/// Calls the function once, and gives the results that its caller has to free.
static GPtrArray *find_owned_results(Invocation *invocation) {
  Frame *frame = &invocation->frame;
  allocations_set_mode(ALLOCATIONS_NOTED);
  invocation->packed(frame->slots->pdata);
  allocations_set_mode(ALLOCATIONS_PLAIN);
  frame_take_results(frame);
  GPtrArray *owned = g_ptr_array_new();
  for (int i = 0; i < frame->output_count; i++)
    if (allocations_include(value_allocation(frame_output(frame, i))))
      g_ptr_array_add(owned, frame_output(frame, i));
  return owned;
}

/// Any call may return an argument, a global or an earlier result in the place of a new buffer.
static bool is_borrowed(const Frame *frame, const Value *result) {
  static const uintptr_t GLOBAL = 0xdeadbeef; // MLIR's lowering marks them so.
  for (const Value *other = frame->values; other < result; other++)
    if (value_allocation(other) == value_allocation(result))
      return true;
  return (uintptr_t)value_allocation(result) == GLOBAL;
}

/// Results that were never freed would make each call pay for fresh pages.
static void call_and_free(Invocation *invocation, const GPtrArray *owned) {
  invocation->packed(invocation->frame.slots->pdata);
  if (owned->len)
    frame_take_results(&invocation->frame);
  EACH (const Value, value, owned)
    if (!is_borrowed(&invocation->frame, value))
      free(value_allocation(value));
}

HANDLE_QUERY(bench) {
  Invocation invocation = {0};
  dup2(STDIN_FILENO, STDOUT_FILENO); // That is /dev/null.
  if (!make_ready(module, request, allocations_rewrite, &invocation, error))
    return false;
  Pause pause = {.agrees = gives_expected(module, request, invocation.packed, out)};
  dup2(STDIN_FILENO, STDOUT_FILENO);
  int64_t memory = process_own_memory(getpid());
  for (GPtrArray *owned = NULL;;) {
    Resumption order = uplink_pause(module, pause);
    module_announce_program(module, "running the program");
    process_move_to_core(order.core);
    double started = clock_seconds();
    for (int calls = order.calls; calls > 0; calls--)
      if (owned)
        call_and_free(&invocation, owned);
      else
        owned = find_owned_results(&invocation);
    pause.seconds = clock_seconds() - started;
    pause.memory = process_own_memory(getpid()) - memory;
  }
}
