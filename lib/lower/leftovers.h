// What stands between some IR and a target: ops by name, and features.
#ifndef MLIRSH_LOWER_LEFTOVERS_H
#define MLIRSH_LOWER_LEFTOVERS_H

#include "lib/protocol/messages.h"

typedef struct {
  json_t *ops; ///< Their counts.
  Features features;
} Leftovers;

void leftovers_clear(Leftovers *leftovers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Leftovers, leftovers_clear)

bool leftovers_exist(const Leftovers *leftovers);
/// How many of them a census no longer has.
int leftovers_removed(const Leftovers *leftovers, const Census *census);
/// Equal for equal counts.
char *leftovers_key(const Leftovers *leftovers);

#endif
