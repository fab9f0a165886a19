// Choosing where the steps of a source come from.
#ifndef MLIRSH_LOAD_PROVIDERS_H
#define MLIRSH_LOAD_PROVIDERS_H

#include "lib/pipeline/plan.h"

/// Null for a module, whose steps are computed.
const StepProvider *provider_chosen(SourceChoice choice);

/// The first plan of a new source, with the steps that come with it.
Plan *provider_open(Source *source, GError **error);

#endif
