// What Flang's IR says about its functions, and its lowering no longer does. It is read from the
// printed IR, since the MLIR that executes a program does not have Flang's dialects.
#ifndef MLIRSH_EXEC_FORTRAN_H
#define MLIRSH_EXEC_FORTRAN_H

#include "lib/engine/engine.h"

/// For each function that takes one of Flang's types: the types of its arguments, by its first
/// name. A reference to a number or to an array of a fixed size is given as a memref. Null if the
/// plan has no such function.
json_t *fortran_argument_types(Engine *engine, const Plan *plan);

/// `copy`, with a step that gives its first name back to each function that a pass has renamed.
/// It is made from `plan`, by lowering or a hand-over. If `names` is given, it gets the first names
/// by the later ones, or null.
Plan *fortran_restore_names(Engine *engine, const Plan *plan, const Plan *copy, json_t **names);

#endif
