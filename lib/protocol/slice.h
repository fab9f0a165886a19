// Cutting from a plan the steps that a job is to run.
#ifndef MLIRSH_PROTOCOL_SLICE_H
#define MLIRSH_PROTOCOL_SLICE_H

#include "lib/pipeline/plan.h"
#include "lib/protocol/messages.h"

/// The steps after `from`, up to `to`.
Slice *slice_new(const Plan *plan, int from, int to);
/// It borrows from the entry.
Definition definition_as_record(const PassEntry *entry);
const Definition *slice_find_definition(const Slice *slice, const char *name);

#endif
