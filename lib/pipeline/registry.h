// What the catalogue needs to know of MLIR's registries. A back end supplies it. None of it touches
// IR.
#ifndef MLIRSH_PIPELINE_REGISTRY_H
#define MLIRSH_PIPELINE_REGISTRY_H

#include "lib/support/text.h"

typedef enum { NOT_REGISTERED, REGISTERED_PASS, REGISTERED_PIPELINE } Registration;

typedef struct {
  /// Whether the passes that are linked in can be run. Either way they tell where a pass of the
  /// same name is nested.
  bool offers_linked_passes;
  /// If null, the project's passes are those that were registered before MLIR's.
  bool (*is_projects_own)(const char *pass);
  Registration (*find)(Span pass);
  void (*each_pass)(MlirStringCallback callback, void *data);
  void (*each_dialect)(MlirStringCallback callback, void *data);
  Span (*description)(Span pass);
  /// Prints a pass with its options, as `mlir-opt --help` does.
  void (*print_help)(Span pass, MlirStringCallback write, void *data);
  /// See catalog_anchor. It is also asked of passes that are not linked in.
  char *(*anchor)(const char *pass);
  bool (*accepts)(const char *pass, const char *op);
  /// See catalog_anchor_ops.
  GPtrArray *(*anchor_ops)(const char *op);
  /// Whether the dialect that `name` starts with exists, and with `is_op` that op too.
  bool (*knows)(const char *name, bool is_op);
} PassRegistry;

#endif
