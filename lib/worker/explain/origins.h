// Where ops came from, as the records of a reply.
#ifndef MLIRSH_WORKER_EXPLAIN_ORIGINS_H
#define MLIRSH_WORKER_EXPLAIN_ORIGINS_H

#include "lib/worker/explain/lineage.h"

/// The op that one was made from, or null. A pattern that rebuilds an op again and again is one
/// link.
const Life *origins_next(const Lives *lives, const Life *link);

/// Adds an op to a group, whose other ops have the same links.
void origins_add(const Lives *lives, const Life *op, OriginList *chain, const char **file,
                 IntList *lines);
/// Puts the group's numbers in order, each once.
void origins_finish(OriginList *chain, IntList *lines);
/// The same for the rewrites of a step. Returns the first as N.K, or null.
char *origins_sort_rewrites(int step, IntList *rewrites);

#endif
