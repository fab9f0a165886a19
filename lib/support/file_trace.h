// Learning which files some work reads, so that its result can be dropped when one of them changes.
#ifndef MLIRSH_SUPPORT_FILE_TRACE_H
#define MLIRSH_SUPPORT_FILE_TRACE_H

#include "lib/support/base.h"

/// Calls `action`, and gives a record of each file that it, or a program that it started, opened or
/// looked for. Files that it made itself are left out. No thread is left when this returns.
json_t *file_trace(void (*action)(void *data), void *data);
/// Adds a file that was read. Null stands for files that are not known.
void file_trace_add(json_t *record, const char *path);
/// Whether every file of a record is as it was. Never, if the kernel did not allow the trace.
bool file_trace_is_current(json_t *record);
/// Adds the paths of a record to a set of strings, which takes them.
void file_trace_list(json_t *record, GHashTable *paths);

#endif
