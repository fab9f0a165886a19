// The steps of a lowering that deal with transform schedules.
#ifndef MLIRSH_LOWER_SCHEDULE_H
#define MLIRSH_LOWER_SCHEDULE_H

#include "lib/engine/engine.h"

/// Steps that erase the schedules in a plan's result. No upstream pass does that, but a schedule
/// that is made private is a dead symbol.
GPtrArray *schedule_erasing_steps(Engine *engine, const Plan *plan);

/// The step that loads an installed schedule.
Step *schedule_preloading_step(const char *file);

#endif
