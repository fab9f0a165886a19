// The message of the assertions that are added about an op's sizes and indices.
#ifndef MLIRSH_WORKER_GUARDS_OPS_MISFIT_H
#define MLIRSH_WORKER_GUARDS_OPS_MISFIT_H

#define MISFIT "its sizes and indices must fit"

#endif
