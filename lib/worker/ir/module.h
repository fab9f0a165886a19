// The IR that a job holds.
#ifndef MLIRSH_WORKER_IR_MODULE_H
#define MLIRSH_WORKER_IR_MODULE_H

#include <llvm-c/Types.h>
#include <mlir-c/IR.h>
#include <stdio.h>

#include "lib/protocol/backend.h"
#include "lib/worker/mlir/Fingerprint.h"
#include "lib/worker/mlir/IR.h"

/// What the last census found.
typedef struct {
  MlirshFingerprint fingerprint;
  int size;
  int functions;
} ModuleMeasures;

typedef struct {
  pid_t pid;
  int64_t faults, counted_faults;
} Companion;

typedef struct IrAccess IrAccess;

struct Module {
  const Backend *backend;
  void *state; ///< The back end's own.
  const IrAccess *access;
  MlirContext context;
  MlirOperation op; ///< See module_look.
  MlirshResources resources;
  JobStatus *status;
  const Settings *settings;
  bool wrapped;    ///< A top op that is no module gets one around it.
  bool is_excerpt; ///< It may name symbols that are not there, so it is read without verifying.
  bool verified;   ///< It is known to be valid.
  bool was_step_verified; ///< The last step was verified as it ran.
  bool is_partial;        ///< A step was abandoned on it.
  ModuleMeasures measures;
  json_t *reproducer;     ///< The entries of the source's `mlir_reproducer` resource, or null.
  uint64_t unseen;        ///< A hash of what the IR holds and `op` does not show.
  bool is_outline;        ///< `op` has only the names and nesting of the ops.
  GString *history;       ///< A word of its own for the loading, and for each step since.
  int door;               ///< That of the attached tool; see lib/pipeline/host.h.
  Companion companion;    ///< The process that holds the IR, if that is not this one.
  pid_t forked_companion; ///< That of the last fork.
};

/// Where printed IR goes.
struct Printer {
  MlirStringCallback write;
  void *data;
  MlirshLineCallback on_line; ///< If given, it gets each op and its line.
  void *line_data;
};

/// Says what the job does next, and starts the time limit anew.
void module_announce(Module *module, int step, const char *activity);
/// The same for the user's own program, which has a time limit as a step has.
void module_announce_program(Module *module, const char *activity);
/// Gives a failure the first error diagnostic since the last announcement as its cause.
void module_add_cause(const Module *module, GError **error);

/// The MlirshParseConfig.onReproducer that fills a JSON object.
void module_note_reproducer(Span key, Span value, void *entries);

/// Threads slow a context down, so they are only for where several functions share the work.
bool module_wants_threads(const Module *module);
/// Starts them if so. mlirshContextSetThreads ends them.
void module_start_threads(const Module *module);

/// Notes that the IR is about to become one that no other process has.
void module_advance(Module *module);

/// Parses the source into `module->op`.
bool module_load(Module *module, const Source *source, GError **error);
/// Brings `module->op` up to date. That is done before any query but those that are BLIND.
static inline bool module_look(Module *module, GError **error) {
  return module->backend->look(module, error);
}
/// Parses other text into the same context. Null if it has errors, which are diagnosed.
MlirOperation module_parse(const Module *module, Span text, const char *name, bool verify);

MlirOpPrintingFlags printing_flags_new(const PrintStyle *style);
/// Prints all of the module as mlir-opt does.
bool module_print(Module *module, const PrintStyle *style, const Printer *printer, GError **error);
bool module_write(Module *module, const PrintStyle *style, FILE *out, GError **error);
bool module_write_bytecode(Module *module, FILE *out, GError **error);
/// Translates the module, or one nested in it, to LLVM IR.
LLVMModuleRef module_translate(Module *module, MlirOperation op, GError **error);

/// Makes the module what its own print reads back as, so that the location of each op and block
/// argument is its place in that text, which is given and has this name. The old ops are kept.
GBytes *module_reread(Module *module, PrintStyle style, const char *name, GError **error);

#endif
