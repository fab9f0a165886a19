// How a job reaches the ops that passes work on. They are in its own MLIR, unless the back end has
// them in another process. Then each op that is handed out is a stand-in, which has only the name,
// the location and the symbol of the real one.
#ifndef MLIRSH_WORKER_IR_ACCESS_H
#define MLIRSH_WORKER_IR_ACCESS_H

#include "lib/worker/ir/module.h"

typedef struct OpCounter OpCounter;
/// The name is interned. With `acts_unused`, loading the dialect can change what a pass does.
typedef void DialectCallback(const char *name, bool acts_unused, void *data);

/// Where one of these takes an op, WHOLE_IR stands for the top one.
struct IrAccess {
  /// Gives the op, with all that is in it now.
  MlirOperation (*reach)(Module *module, MlirOperation op);
  MlirshFingerprint (*fingerprint)(Module *module, MlirOperation op);
  /// Gives the counter each op in preorder, and each type; see census.h.
  void (*survey)(Module *module, OpCounter *counter);
  /// The location has to be a line of a file.
  void (*relocate)(Module *module, MlirOperation op, MlirLocation location);
  /// Reports the errors as diagnostics.
  bool (*verify)(Module *module);
  /// See mlirshEndConversion.
  void (*end_conversion)(Module *module);
  /// In seconds. In a hook it is the time of the event.
  double (*clock)(const Module *module);

  void (*each_dialect)(Module *module, DialectCallback *callback, void *data);
  /// Loads the dialects that a step asks for, and calls back after each.
  bool (*load_dialects)(Module *module, const Slice *slice, const char *step,
                        DialectCallback *callback, void *data, GError **error);
};

#define WHOLE_IR ((MlirOperation){NULL})

/// For `module->op` itself.
extern const IrAccess local_access;

#endif
