// Checks steps against the catalogue, nests them, and expands the user's definitions.
#ifndef MLIRSH_PIPELINE_RESOLVE_H
#define MLIRSH_PIPELINE_RESOLVE_H

#include "lib/pipeline/catalog.h"

/// Parses a pipeline for a pass manager rooted on `root`. Names, options and anchors are checked,
/// and a pass that needs nesting gets it; `notes`, if given, is told where the user's own nesting
/// was added to. With `any_dialect`, anchors of unknown dialects pass.
GPtrArray *resolve_pipeline(const char *text, const char *root, bool any_dialect, GPtrArray *notes,
                            GError **error);

/// Checks that a pass manager can be anchored on the op named at `offset` in `text`.
bool resolve_anchor(const char *op, const char *text, size_t offset, bool any_dialect,
                    GError **error);

/// Checks the options of one pass.
bool resolve_options(const Step *step, GError **error);

/// Appends a step to `steps`, or the steps that it stands for if it names a defined pipeline.
void resolve_definitions(const Definitions *definitions, const Step *step, GPtrArray *steps);

/// Calls `visit` with each pass of a step, looking inside groups, until one returns true.
bool step_any_pass(const Step *step, bool (*visit)(const Step *pass, void *data), void *data);

#endif
