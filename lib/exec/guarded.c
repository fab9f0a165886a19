#include "lib/exec/guarded.h"

#include "lib/lower/lower.h"

Plan *guarded_lowering(Engine *engine, const Plan *plan, GError **error) {
  return lower_search(engine, plan, (LowerOptions){"llvm", false, true}, error);
}
