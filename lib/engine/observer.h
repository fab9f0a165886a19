// Sending what jobs write, and their progress, somewhere else for a while.
#ifndef MLIRSH_ENGINE_OBSERVER_H
#define MLIRSH_ENGINE_OBSERVER_H

#include "lib/engine/engine.h"

/// Returns the one that it replaces.
EngineObserver engine_swap_observer(Engine *engine, EngineObserver observer);

#endif
