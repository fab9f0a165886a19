// The steps of a log, which are stored and not computed.
#ifndef MLIRSH_LOG_PROVIDER_H
#define MLIRSH_LOG_PROVIDER_H

#include "lib/session/provider.h"

extern const StepProvider log_provider;

#endif
