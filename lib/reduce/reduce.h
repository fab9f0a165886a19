// Shrinking a module and its pipeline while they keep failing in the same way.
#ifndef MLIRSH_REDUCE_REDUCE_H
#define MLIRSH_REDUCE_REDUCE_H

#include "lib/session/session.h"

typedef struct {
  Plan *plan;      ///< The smallest that was found.
  GError *failure; ///< What it keeps.
  int lines;       ///< Of its source, as printed.
  int tries;
  double budget;       ///< The seconds that it had. The caller may set it.
  bool is_out_of_time; ///< It used them up.
} Reduction;

void reduction_clear(Reduction *reduction);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reduction, reduction_clear)

/// Fails if nothing is wrong with the plan. After Ctrl-C, or when the budget is used up, it
/// succeeds with the best so far. With a `command`, what is kept is that it fails on the plan's
/// result.
bool reduce_search(Session *session, const Plan *given, const char *command, Reduction *reduction,
                   GError **error);

#endif
