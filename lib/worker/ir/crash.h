// A dying worker leaves the addresses on its stack in memory that it shares with the shell.
#ifndef MLIRSH_WORKER_IR_CRASH_H
#define MLIRSH_WORKER_IR_CRASH_H

#include <sys/types.h>

#include "lib/support/base.h"

enum { CRASH_FRAMES = 96 };

typedef struct {
  uintptr_t address; ///< As the file's symbol table has it.
  char file[248];    ///< Empty for the program itself.
} CrashFrame;

typedef struct {
  pid_t pid;
  bool overflowed; ///< It ran out of stack.
  int count;
  CrashFrame frames[CRASH_FRAMES]; ///< The innermost first.
} Crash;

/// In the shell, before it forks a worker.
void crash_prepare(void);

/// In a worker, for itself and its forks.
void crash_watch(void);

/// Lets a further thread of a worker report that its stack overflowed. It may be called again.
void crash_watch_thread(void);

/// For a worker that is about to die of another process's crash.
void crash_leave(const Crash *crash);

/// What a dead worker left, for the caller to free; or null.
Crash *crash_take(pid_t pid);

#endif
