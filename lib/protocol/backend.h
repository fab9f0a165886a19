// How a job holds IR: in the MLIR that is linked in, in or through an --opt tool, or as the text of
// a log. Each fills one Backend. Other code asks what a back end can do, and never which one it is.
#ifndef MLIRSH_PROTOCOL_BACKEND_H
#define MLIRSH_PROTOCOL_BACKEND_H

#include <sys/types.h>

#include "lib/pipeline/plan.h"
#include "lib/pipeline/registry.h"
#include "lib/protocol/messages.h"

typedef enum {
  CAN_RUN_PASSES = 1 << 0,   ///< Steps can be added and run.
  CAN_WATCH_PASSES = 1 << 1, ///< A job hears of each rewrite, and can stop a pass there.
  CAN_USE_DIALECTS = 1 << 2, ///< They are in the job, which can rewrite, compile and confine.
  CAN_EXECUTE = 1 << 3,      ///< The IR can be brought to a job that translates and compiles it.
  CAN_GIVE_COMMAND = 1 << 4, ///< Passes run in a program, which `command` and `input` start anew.
  CAN_RUN_WHOLE = 1 << 5,    ///< `run_whole` is quicker than going step by step.
  CAN_TAG = 1 << 6,          ///< A print can tell elided constants apart.
  CAN_HOLD_MODULE = 1 << 7,  ///< A job has the whole module of any step, as ops.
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
  /// Whether the passes can print an LLVM_DEBUG type. It is also asked in the shell.
  bool (*can_print_topic)(const char *topic);
  /// The back end that takes over the printed IR to execute it, if it is not this one.
  const Backend *executor;

  // The rest is called in a job. What it keeps besides `module->op` goes in `module->state`.

  /// Readies the context, once in a process.
  bool (*prepare)(Module *module, GError **error);
  /// Makes `module->op` of a source.
  bool (*load)(Module *module, const Source *source, GError **error);
  bool (*print)(Module *module, const PrintStyle *style, const Printer *printer, GError **error);

  // These may be left out; see lib/worker/backend/defaults.h.

  /// Forks the job, as process_fork does. Each side then has IR of its own, wherever that is held.
  pid_t (*fork)(Module *module);
  /// Makes `module->op`, if `load` and `run_step` leave that until it is needed.
  bool (*look)(Module *module, GError **error);
  bool (*write_bytecode)(Module *module, FILE *out, GError **error);
  /// Does the query `hand_over`. Without it the text has all the resources.
  bool (*hand_over)(Module *module, Handover *handover, FILE *out, GError **error);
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
  /// Prints the result of a whole slice. It says nothing about a failure.
  bool (*run_whole)(Module *module, const WholeRun *whole, FILE *out, GError **error);

  /// Runs a slice as one pipeline, with debug topics and IR printing. The result need only be kept
  /// if the request has a style.
  bool (*trace)(Module *module, const TraceRequest *request, StepTimes *times, GError **error);
  /// Runs a step that fails, and prints what it leaves.
  bool (*print_failed)(Module *module, const PrintFailedRequest *request, FILE *out,
                       GError **error);
  /// Runs the one step of a slice, and writes its rewrites as the query `rewrites` does.
  bool (*list_rewrites)(Module *module, const RewritesRequest *request, RewritesEnd *end, FILE *out,
                        GError **error);
  /// The command that runs a slice on standard input, and prints in `style`.
  GStrv (*command)(const Module *module, const Slice *slice, const PrintStyle *style,
                   GError **error);
  /// The attempts at patterns that the one step of a slice makes.
  bool (*attempts)(Module *module, const Slice *slice, Attempts *attempts, GError **error);
  /// What that command has to read.
  Span (*input)(Module *module);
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
