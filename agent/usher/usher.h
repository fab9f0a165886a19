// The usher starts a command with the agent preloaded. It reads the symbols of each program that
// the command runs, and tells that program's agent where MLIR's functions are.
#ifndef MLIRSH_AGENT_USHER_USHER_H
#define MLIRSH_AGENT_USHER_USHER_H

#include <stddef.h>
#include <stdio.h>

#include "agent/protocol.h"

/// A loaded file.
typedef struct {
  uint64_t bias;
  const char *path;
  bool is_known; ///< It was in an earlier greeting.
} Object;

/// Fills the table. If the objects have MLIR, it writes to `report` a line "file PATH" for each
/// that has some of it, and "lacks GROUP REASON" for each group of functions that cannot be used.
/// `purpose` is GROUP_TO_ATTACH or GROUP_TO_RECORD.
void symbols_look_up(const Object *objects, size_t count, SymbolGroup purpose, AgentTable *table,
                     FILE *report);

/// Fills `symbol->code` from the function's bytes. False if its start cannot be moved.
bool prologue_move(const uint8_t *function, size_t size, AgentSymbol *symbol);

#endif
