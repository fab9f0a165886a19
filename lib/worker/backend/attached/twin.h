// A twin is a process of the attached tool. It holds the IR of one worker, and dies with it. The
// worker dies with its twin too, in the same way, so that the shell sees a crash as in any other
// job.
#ifndef MLIRSH_WORKER_BACKEND_ATTACHED_TWIN_H
#define MLIRSH_WORKER_BACKEND_ATTACHED_TWIN_H

#include "agent/protocol.h"
#include "lib/worker/ir/crash.h"
#include "lib/worker/ir/module.h"

typedef struct {
  Module *module;
  pid_t pid;
  int socket, lifeline, log;
  off_t heard; ///< How much of the log has been passed on.
  GString *inbox;
  size_t taken; ///< Of the inbox.
  bool may_die; ///< Then its death only ends the answer.
  bool is_dead;
  int status;
  Crash *crash;
} Twin;

/// A fork of `parent`, or with null a process at the door. It has yet to say SAY_DONE.
Twin *twin_ask_for_fork(Module *module, Twin *parent);
/// The same, once it is there. Null if there is none.
Twin *twin_fork(Module *module, Twin *parent, GError **error);
void twin_free(Twin *twin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Twin, twin_free)

/// `file` may be -1.
void twin_send(Twin *twin, AgentRequest request, Span data, int file);

typedef struct {
  AgentMessage message;
  Span text; ///< It lasts until the next call.
} Said;

/// False at the SAY_DONE, whose flag is false if the twin is dead.
bool twin_hear(Twin *twin, Said *said);
/// Skips to the SAY_DONE.
AgentMessage twin_await(Twin *twin);
AgentMessage twin_ask(Twin *twin, AgentRequest request, Span data);

/// What it has written since the last call.
GBytes *twin_take_log(Twin *twin);
void twin_pass_on_log(Twin *twin);
G_GNUC_NORETURN void twin_follow_into_death(Twin *twin);

/// The words, each ended by a NUL.
GString *twin_join_words(const char *const *words);

#endif
