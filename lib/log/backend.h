// How a job holds the dumps of a step, to count or search them.
#ifndef MLIRSH_LOG_BACKEND_H
#define MLIRSH_LOG_BACKEND_H

#include "lib/protocol/backend.h"

extern const Backend log_backend;

#endif
