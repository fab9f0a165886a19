// Running a program with the agent in it, and keeping its checkpoints within the limit on memory.
#ifndef MLIRSH_RECORD_RECORDER_H
#define MLIRSH_RECORD_RECORDER_H

#include "lib/pipeline/settings.h"
#include "lib/record/recording.h"

typedef bool (*ProgramRunner)(const char *const *argv, const void *data, GError **error);

/// `command` is for /bin/sh. If it fails, there is a recording and an error too.
Recording *recorder_run(const char *command, const Settings *settings, ProgramRunner run,
                        const void *data, GError **error);

/// What the checkpoints of all recordings held when the last one ended.
int64_t recorder_memory(void);

#endif
