// The IR that a job holds. Nothing in lib/ir runs in the shell's own process.
#ifndef MLIRSH_WORKER_IR_MODULE_H
#define MLIRSH_WORKER_IR_MODULE_H

#include "lib/pipeline/settings.h"
#include "lib/pipeline/source.h"
#include "lib/support/error.h"
#include "lib/worker/mlir/IR.h"

/// Memory that a job shares with the shell, so that the shell can tell what a dead job was doing.
typedef struct {
  Settings settings;
  _Atomic int serial; ///< Goes up when the time limit starts anew.
  _Atomic int step;   ///< The step being run, or 0.
  char pass[96];      ///< The pass being run.
  char activity[48];  ///< What else it is doing, such as "parsing".
  char cause[256];    ///< The first error diagnostic of the step.
} JobStatus;

/// What the last census found.
typedef struct {
  MlirshFingerprint fingerprint;
  int size;
  int functions;
} ModuleMeasures;

typedef struct {
  MlirContext context;
  MlirOperation op;
  MlirshResources resources;
  JobStatus *status;
  const Settings *settings;
  bool wrapped;  ///< A top op that is no module gets one around it.
  bool verified; ///< It is known to be valid.
  ModuleMeasures measures;
  json_t *reproducer; ///< The entries of the source's `mlir_reproducer` resource.
  GBytes *generic;    ///< With an --opt tool: its generic print, which `op` was parsed from.
} Module;

/// Work that the shell has a job do. It returns its answer, or null with `error` set; bulk text
/// goes to `out`. It may change or wreck the module, which is the job's own copy.
typedef json_t *(*Query)(Module *module, json_t *arguments, FILE *out, GError **error);

/// Readies the context: diagnostics, plugins and IRDL dialects.
bool module_prepare(Module *module, GError **error);

/// Says what the job does next, and starts the time limit anew.
void module_announce(Module *module, int step, const char *activity);

/// Parses the source into `module->op`.
bool module_load(Module *module, const Source *source, GError **error);

/// Parses other text into the same context. Null if it has errors, which are diagnosed.
MlirOperation module_parse(const Module *module, Span text, const char *name, bool verify);

/// How IR is printed: "generic", "debug-info", "local-scope", "location-names", "value-users",
/// "unique-ids", "elide-elements", "elide-resources".
MlirOpPrintingFlags module_flags_new(const json_t *style);

/// Prints all of the module as mlir-opt does. `on_line`, if given, gets each op and its line.
bool module_print(Module *module, const json_t *style, MlirStringCallback write, void *data,
                  MlirshLineCallback on_line, void *line_data, GError **error);

/// Query: the IR as text, in the style of the arguments; only one symbol if "symbol" is given.
json_t *module_query_print(Module *module, json_t *style, FILE *out, GError **error);

/// Queries: the IR as bytecode, and translated to LLVM IR (only tried, if "quiet" is given).
json_t *module_query_bytecode(Module *module, json_t *unused, FILE *out, GError **error);
json_t *module_query_llvm_ir(Module *module, json_t *arguments, FILE *out, GError **error);

#endif
