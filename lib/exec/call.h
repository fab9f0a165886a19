// One function with arguments that fit it, ready for `exec` or `bench`.
#ifndef MLIRSH_EXEC_CALL_H
#define MLIRSH_EXEC_CALL_H

#include "lib/exec/execute.h"

typedef struct {
  Executable executable;
  Functions *functions;
  SampleSets *arguments; ///< Null if it takes none.
  Call call;             ///< It borrows from those.
  const char *chosen;    ///< The arguments as literals, each after a space; null if there are none.
  char *doubt;           ///< Why its behaviour on them is undefined, or null.
} PreparedCall;

void prepared_call_clear(PreparedCall *program);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PreparedCall, prepared_call_clear)

/// `name` may be null. Arguments after `literals` are chosen. It fails if they go out of bounds.
bool call_prepare(Engine *engine, const Plan *plan, const char *name, const char *const *literals,
                  PreparedCall *program, GError **error);

#endif
