// The steps of a recording. Its source's bytes are the command.
#ifndef MLIRSH_RECORD_PROVIDER_H
#define MLIRSH_RECORD_PROVIDER_H

#include "lib/record/recording.h"
#include "lib/session/provider.h"

extern const StepProvider recording_provider;

/// Takes the recording.
Plan *recording_plan(Recording *recording, const char *command);

#endif
