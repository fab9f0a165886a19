// What a job keeps of the attached tool.
#ifndef MLIRSH_WORKER_BACKEND_ATTACHED_STATE_H
#define MLIRSH_WORKER_BACKEND_ATTACHED_STATE_H

#include "lib/support/json.h"
#include "lib/worker/backend/attached/twin.h"
#include "lib/worker/backend/tool/state.h"

typedef struct Mirror Mirror;

typedef struct {
  ToolState tool; ///< Its `held` and `generic` are made when they are needed.
  Twin *twin;     ///< Null until a module is read.
  Mirror *mirror;
  ino_t source_inode;     ///< Of the twin's copy of the source, or 0 if it has read other IR since.
  bool is_heavy;          ///< The view leaves out large constants.
  bool is_ending;         ///< A conversion is to make every op legal.
  const char *checkpoint; ///< The socket of the recorded program that twins are forks of; or null.
  char *const *lacks;     ///< As in an Attachment.
  bool is_replay;         ///< The twin goes on with that program's own passes.
  uint64_t trail;         ///< Where the last replay ended; see Note.
  double clock;           ///< That of the last event.
} Attached;

static inline Attached *attached_state(const Module *module) {
  return module->state;
}

static inline bool attached_has(const Module *module, SymbolGroup group) {
  return !attached_state(module)->lacks[group];
}

/// Call it when the twin's IR is about to change.
static inline void attached_forget_copies(Attached *attached) {
  g_clear_pointer(&attached->tool.held, g_bytes_unref);
  g_clear_pointer(&attached->tool.generic, g_bytes_unref);
}

#endif
