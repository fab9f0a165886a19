// Sending what jobs write, and their progress, somewhere else for a while.
#include "lib/engine/engine.h"
#include "lib/engine/plan_job.h"

EngineObserver engine_swap_observer(Engine *engine, EngineObserver observer) {
  EngineObserver former = engine->observer;
  engine->observer = observer;
  return former;
}
