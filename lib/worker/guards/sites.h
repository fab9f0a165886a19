// The op of the user's IR that an instruction comes from.
#ifndef MLIRSH_WORKER_GUARDS_SITES_H
#define MLIRSH_WORKER_GUARDS_SITES_H

#include <llvm-c/Types.h>

#include "lib/worker/ir/module.h"

typedef struct {
  const char *op;
  MlirLocation location;
  int precision; ///< 0 if no pass may change how it rounds. Otherwise no less than its result's.
} Site;

/// Gives each op of a lowered module a number, which its instructions get as their line.
bool sites_number_ops(Module *module, GError **error);
Site site_of_op(MlirOperation op);
const Site *site_of(LLVMValueRef instruction);
/// "OP at PLACE PROBLEM". It lives as long as the job.
const char *site_describe(const Site *site, const char *problem);

#endif
