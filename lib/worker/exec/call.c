// Queries that compile a function and call it as mlir-runner would.
#include <mlir-c/BuiltinTypes.h>
#include <unistd.h>

#include "lib/protocol/process.h"
#include "lib/worker/check/harness.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/uplink.h"
#include "lib/worker/jit/allocations.h"
#include "lib/worker/jit/archives.h"
#include "lib/worker/jit/runtime.h"
#include "lib/worker/values/frame.h"

/// A terminal is shown no more of one value than this.
enum { SHOWN_CELLS = 256 };

/// A compiled function with its arguments. It lives as long as the job.
typedef struct {
  RuntimeNeeds needs;
  MlirExecutionEngine jit;
  void (*packed)(void **);
  Frame frame;
} Invocation;

static bool compile(Module *module, const Call *call, void (*finish)(LLVMModuleRef),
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
  invocation->jit = runtime_compile(module, (MlirshJitConfig){call->level, .finish = finish},
                                    &invocation->needs, error);
  if (mlirExecutionEngineIsNull(invocation->jit))
    return false;
  invocation->packed =
      (void (*)(void **))mlirExecutionEngineLookupPacked(invocation->jit, span_of(callee->symbol));
  if (!invocation->packed)
    return fail(error, FAILURE_UNSUPPORTED,
                "the program does not link; --shared-libs adds libraries");
  module_announce_program(module, "running the program");
  mlirExecutionEngineInitialize(invocation->jit);
  return true;
}

static void print_values(const Frame *frame, bool elides, CallResults *values, FILE *out) {
  for (int i = 0; i < frame->output_count + frame->input_count; i++) {
    const Value *value = frame_output(frame, i);
    bool is_result = i < frame->output_count;
    Literal literal = {0};
    if (is_result || mlirTypeIsAMemRef(value->type))
      literal.text = elides ? value_text_elided(value, true, SHOWN_CELLS) : value_text(value, true);
    LIST_APPEND(*(is_result ? &values->results : &values->memrefs), literal);
    if (is_result)
      fprintf(out, "%s\n", literal.text);
    else if (literal.text)
      fprintf(out, "%%arg%d = %s\n", i - frame->output_count, literal.text);
  }
}

HANDLE_QUERY(call) {
  Invocation invocation = {0};
  dup2(fileno(out), STDOUT_FILENO);
  // Into a pipe, mlir-runner writes a result before what the program has left in its buffer. Where
  // no such order has to be kept, lines are written at once, so that a crash loses none.
  static char buffer[PIPE_BUF];
  const FunctionInfo *function = &request->callee.function;
  bool like_runner = !request->is_for_terminal && !texts_count(function->inputs) &&
                     texts_count(function->outputs) == 1;
  setvbuf(stdout, buffer, like_runner ? _IOFBF : _IOLBF, sizeof buffer);
  if (!compile(module, request, NULL, &invocation, error))
    return false;
  invocation.packed(invocation.frame.slots->pdata);
  archives_flush();
  module_announce(module, 0, "reading the results");
  frame_take_results(&invocation.frame);
  if (!like_runner || frame_output(&invocation.frame, 0)->rank >= 0)
    fflush(stdout);
  print_values(&invocation.frame, request->is_for_terminal, reply, out);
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
  if (!compile(module, request, allocations_rewrite, &invocation, error))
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
