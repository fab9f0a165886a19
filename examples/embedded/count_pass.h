#ifndef COUNT_PASS_H
#define COUNT_PASS_H

#include <mlir-c/Pass.h>

/// `count-ops`: gives each function an attribute that holds its number of ops.
MlirPass count_pass_new(void *unused);

#endif
