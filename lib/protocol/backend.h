// Where IR comes from: the MLIR that is linked in, an --opt tool, or a log. Each fills one Backend,
// in lib/worker/backend. Other code asks what a back end can do, and never which one it is.
#ifndef MLIRSH_PROTOCOL_BACKEND_H
#define MLIRSH_PROTOCOL_BACKEND_H

#include "lib/pipeline/plan.h"
#include "lib/pipeline/registry.h"
#include "lib/protocol/messages.h"

typedef enum {
  CAN_RUN_PASSES = 1 << 0,   ///< Steps are computed. Without this they are stored, and read-only.
  CAN_WATCH_PASSES = 1 << 1, ///< Passes run inside a job, which can hook, stop and confine them.
  CAN_USE_DIALECTS =
      1 << 2,           ///< A job knows the IR's dialects, so it can verify, rewrite or compile.
  CAN_EXECUTE = 1 << 3, ///< The IR can be brought to a job that translates and compiles it.
} Ability;

// These belong to the worker; see lib/worker/ir/module.h.
typedef struct Module Module;
typedef struct Printer Printer;

struct Backend {
  unsigned abilities;
  /// Fails with the reason why `what` cannot work without an ability that it lacks.
  bool (*refuse)(const char *what, GError **error);
  /// How long even the simplest step may take. Searches set their time limits by it.
  double patience;
  /// About how many seconds each step costs besides its passes.
  double step_overhead;
  /// Answers the catalogue's questions, in the shell's own process.
  const PassRegistry *registry;

  // The rest is called in a job. Those after `print` are only for one that can run passes.

  /// Readies the context, once in a process.
  bool (*prepare)(Module *module, GError **error);
  /// Makes `module->op` of a source.
  bool (*load)(Module *module, const Source *source, GError **error);
  bool (*print)(Module *module, const PrintStyle *style, const Printer *printer, GError **error);
  bool (*write_bytecode)(Module *module, FILE *out, GError **error);
  /// Checks `module->op` after it was changed directly, and takes it as the IR.
  bool (*verify)(Module *module, GError **error);
  /// Writes the passes and dialects that it adds to those that are linked in, as --help has them.
  bool (*list_passes)(Module *module, FILE *out, GError **error);
  /// Builds a pass manager, which checks its options. `dump` may be null.
  bool (*build)(Module *module, const Slice *slice, FILE *dump, GError **error);
  /// Called before the first step of a slice.
  bool (*begin)(Module *module, const Slice *slice, GError **error);
  bool (*run_step)(Module *module, const Slice *slice, const SliceStep *step, StepRun *run,
                   GError **error);
  /// May be null. Prints the result of a whole slice, more quickly than step by step. It
  /// says nothing about a failure.
  bool (*run_whole)(Module *module, const WholeRun *whole, FILE *out, GError **error);

  /// Runs a slice as one pipeline, with debug topics and IR printing. The result need only be kept
  /// if the request has a style.
  bool (*trace)(Module *module, const TraceRequest *request, StepTimes *times, GError **error);
  /// Runs a step that fails, and prints what it leaves.
  bool (*print_failed)(Module *module, const PrintFailedRequest *request, FILE *out,
                       GError **error);

  // These are for one that runs passes in a program of its own, and are otherwise null.

  /// The command that runs a slice on standard input, and prints in `style`.
  GStrv (*command)(const Module *module, const Slice *slice, const PrintStyle *style,
                   GError **error);
  /// The attempts at patterns that the one step of a slice makes.
  bool (*attempts)(Module *module, const Slice *slice, Attempts *attempts, GError **error);
  /// What that command has to read.
  Span (*input)(Module *module);
  /// Whether that program prints LLVM_DEBUG types. It is also asked in the shell.
  bool (*has_debug_types)(void);
  /// The back end that takes over the printed IR to execute it.
  const Backend *executor;
};

/// `source` may be null.
const Backend *source_backend(const Source *source);
const Backend *plan_backend(const Plan *plan);

static inline bool plan_can(const Plan *plan, unsigned abilities) {
  return (plan_backend(plan)->abilities & abilities) == abilities;
}

/// Fails, with the back end's reason, unless it has all of `abilities`.
bool backend_require(const Backend *backend, unsigned abilities, const char *what, GError **error);

#endif
