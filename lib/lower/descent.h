// One try at a way down: it takes, again and again, the first rule that makes progress. Where none
// does, it tries the catalogue.
#ifndef MLIRSH_LOWER_DESCENT_H
#define MLIRSH_LOWER_DESCENT_H

#include "lib/lower/leftovers.h"
#include "lib/lower/lower.h"

typedef struct {
  Engine *engine;
  LowerOptions options;
  const char *banned; // A choice that this descent may not make.
  int full_searches;
  GHashTable *needed;
  GHashTable *too_dear; // The choices that hung or ate the memory.
  GError *error;        // What no other choice can get round, such as Ctrl-C.
} Search;

typedef struct {
  Plan *plan;
  Census *census;
  Leftovers above;
  GPtrArray *choices;
  GHashTable *seen; // The op counts that it has been through.
  json_t *idle;     // For each rule that did nothing: the key of the triggers that it had.
  char *obstacle;   // The first error that it met.
  bool arrived;
} Descent;

Descent *descend(Search *search, const Plan *plan, const Census *census);
void descent_free(Descent *descent);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Descent, descent_free)

#endif
