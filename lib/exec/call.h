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

typedef struct {
  const char *function;        ///< Or null.
  const char *const *literals; ///< The arguments after these are chosen.
  bool is_as_written;          ///< A model keeps its own loops, as it must to be timed.
  const Plan *probed;          ///< If given, this is what runs; see probed.h.
} CallOrder;

/// It fails if the arguments go out of bounds.
bool call_prepare(Engine *engine, const Plan *plan, CallOrder order, PreparedCall *program,
                  GError **error);

#endif
