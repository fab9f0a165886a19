// Work that asks the engine one thing after another, done in several forks of the shell at once.
#ifndef MLIRSH_SESSION_LANES_H
#define MLIRSH_SESSION_LANES_H

#include "lib/session/session.h"

typedef struct Lane Lane;

typedef struct {
  /// Runs in a lane, with an engine of its own. Nothing that it changes comes back.
  bool (*work)(Session *session, Lane *lane, void *data, GError **error);
  /// Runs in the shell, for each lane_tell. Failing ends all lanes.
  int (*hear)(json_t *news, void *data, GError **error);
  void *data;
  const char *label; ///< For the progress line.
} LaneWork;

/// There is a lane for each job that may run at once, but no more than `most`. With a tool there is
/// only one, which is the shell itself.
bool lanes_run(Session *session, const LaneWork *work, int most, GError **error);

/// From 0 to lane_count - 1.
int lane_number(const Lane *lane);
int lane_count(const Lane *lane);
/// Takes `news` to the shell, and gives what `hear` returns; or -1 if the work is to end.
int lane_tell(Lane *lane, json_t *news);

#endif
