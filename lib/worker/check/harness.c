#include "lib/worker/check/harness.h"

#include <sys/mman.h>
#include <unistd.h>

#include "lib/worker/check/globals.h"
#include "lib/worker/check/numbers.h"
#include "lib/worker/guards/guards.h"
#include "lib/worker/guards/marks.h"
#include "lib/worker/jit/archives.h"
#include "lib/worker/jit/heap.h"
#include "lib/worker/jit/hosted.h"
#include "lib/worker/jit/repeatable.h"
#include "lib/worker/jit/runtime.h"
#include "lib/worker/jit/stubs.h"

struct Harness {
  MlirExecutionEngine jit;
  RuntimeNeeds needs;
  const GPtrArray *externals; // Not those that a step adds, which stand for what the source did.
  bool guarded, has_threads, measures, is_model;
  Rounding rounding;
  void (*restart)(void);
  Packed function;
  void **slots;
  GString *printed;
};

static void rewrite(LLVMModuleRef code, void *data) {
  const Harness *harness = data;
  if (harness->guarded)
    guards_add(code, harness->measures ? &harness->rounding : NULL);
  if (harness->is_model)
    guards_add_for_assertions(code);
  heap.tracks_writes = harness->guarded;
  repeatable_rewrite(code, harness->guarded);
  if (!harness->has_threads)
    stubs_add(code, harness->externals, harness->needs.libraries);
}

static bool capture_output(GError **error) {
  static char buffer[1 << 16];
  fflush(stdout);
  int file = memfd_create("printed", MFD_CLOEXEC);
  if (file < 0)
    return fail_errno(error, "make a file for the program's output");
  dup2(file, STDOUT_FILENO);
  close(file);
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  return true;
}

static void take_output(GString *printed) {
  archives_flush();
  fflush(stdout);
  off_t size = lseek(STDOUT_FILENO, 0, SEEK_CUR);
  g_string_set_size(printed, MAX(size, 0));
  if (size > 0) {
    g_string_truncate(printed, pread(STDOUT_FILENO, printed->str, size, 0));
    lseek(STDOUT_FILENO, 0, SEEK_SET);
  }
  stubs_take_calls(printed);
}

Harness *harness_new(Module *module, CalleeList callees, int level, Watch watch, GError **error) {
  g_autofree Harness *harness = g_new0(Harness, 1);
  g_autoptr(GPtrArray) externals = g_ptr_array_new();
  EACH_ITEM (callee, callees) {
    const Hints *hints = &callee->function.hints;
    EACH_STRING (name, hints->externals)
      g_ptr_array_add(externals, (gpointer)name);
    harness->is_model |= callee->has_kernels;
    harness->measures |=
        watch == WATCH_ROUNDING && (hints_are_loose(hints) || hints->ignores_zero_sign);
    harness->rounding.all_may_change |= hints->is_translated;
  }
  harness->rounding.tolerance = module->settings->tolerance;
  harness->externals = externals;
  harness->has_threads = runtime_uses_threads(module);
  harness->guarded = watch != WATCH_NOTHING && !harness->has_threads && !harness->is_model;
  if (harness->guarded && !sites_number_ops(module, error))
    return NULL;
  if (!heap_open(error) || !capture_output(error))
    return NULL;
  heap_reset();
  // Optimising the machine code would take most of the time on a large function.
  MlirshJitConfig config = {level, .quick = !level, .rewrite = rewrite, .rewriteData = harness};
  harness->jit = runtime_compile(module, config, harness->is_model, &harness->needs, error);
  if (mlirExecutionEngineIsNull(harness->jit))
    return NULL;
  heap_keep();
  void (*load)(void) = (void (*)(void))runtime_find(harness->jit, REPEATABLE_LOAD, error);
  if (!load)
    return NULL;
  load();
  weights_protect(harness->needs.weights);
  harness->restart = (void (*)(void))runtime_find(harness->jit, REPEATABLE_RESTART, error);
  harness->printed = g_string_new(NULL);
  return g_steal_pointer(&harness);
}

bool harness_has_threads(const Harness *harness) {
  return harness->has_threads;
}

Packed harness_find(Harness *harness, const char *symbol, GError **error) {
  g_autofree char *packed = g_strconcat("_mlir_", symbol, NULL);
  return (Packed)runtime_find(harness->jit, packed, error);
}

void harness_reset(Harness *harness G_GNUC_UNUSED) {
  heap_reset();
}

void *harness_allocate(size_t size) {
  const Block *block = heap_allocate(size, HEAP_ALIGNMENT, BLOCK_ARGUMENT);
  return block ? block->start : NULL;
}

static void run(void *data) {
  const Harness *harness = data;
  harness->restart();
  harness->function(harness->slots);
}

RunOutcome harness_call(Harness *harness, Packed function, void **slots, RunLimits limits) {
  int64_t allowed = harness->guarded && limits.ticks ? limits.ticks : INT64_MAX;
  hosted = (Hosted){.ticks_left = allowed, .has_threads = harness->has_threads};
  heap.fill = limits.fill;
  marks_reset();
  harness->function = function;
  harness->slots = slots;
  RunOutcome outcome = {.printed = span_of("")};
  // Where ticks bound the run, a busy machine must not change how it ends.
  double seconds = harness->guarded && limits.ticks ? 0 : limits.seconds;
  outcome.end = trap_call(run, harness, seconds, &outcome.reason);
  outcome.ticks = allowed - hosted.ticks_left;
  outcome.unwritten = hosted.unwritten;
  // Variables and the calls of stand-ins are listed after the output, with one mark for all.
  g_autoptr(GString) globals = g_string_new(NULL);
  Mark worst = globals_describe(limits.globals, globals);
  for (guint i = 0; i < marks.printed->len; i++)
    worst = MAX(worst, g_array_index(marks.printed, PrintedMark, i).mark);
  marks_print(worst);
  g_string_truncate(harness->printed, 0);
  if (harness->needs.calls_out)
    take_output(harness->printed);
  g_string_append(harness->printed, globals->str);
  outcome.printed = span_of_string(harness->printed);
  return outcome;
}

bool harness_is_written(Harness *harness, const void *at, size_t size) {
  if (!harness->guarded || !heap_holds(at) || !size)
    return true;
  const Block *block = heap_find(at);
  return block && block->kind != BLOCK_FREED && block_holds(block, at, size) &&
         block_is_written(block, at, size);
}

bool harness_is_freed(const Harness *harness, const Value *value) {
  const void *at = value_cell_address(value, 0);
  const Block *block = harness && harness->guarded && heap_holds(at) ? heap_find(at) : NULL;
  return block && block->kind == BLOCK_FREED;
}

Mark harness_mark_of(const Value *value, int64_t index) {
  return marks.are_stored ? marks_at(value_cell_address(value, index), 1) : MARK_FIXED;
}
