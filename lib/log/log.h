// Logs of --mlir-print-ir-after-all or --mlir-print-ir-before-all. Each pass is a step; its text is
// never parsed to find it.
#ifndef MLIRSH_LOG_LOG_H
#define MLIRSH_LOG_LOG_H

#include "lib/log/steps.h"

typedef struct {
  GPtrArray *texts; ///< What the dumps point into. The first is the log, as its tool wrote it.
  GArray *dumps;
  GArray
      *steps; ///< Step 0 is the IR before the first pass, and has no dumps unless the log has it.
} Log;

Log *log_new(GBytes *file, const char *name, GError **error);
void log_free(Log *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Log, log_free)

static inline int log_step_count(const Log *log) {
  return (int)log->steps->len - 1;
}

static inline const LogStep *log_step(const Log *log, int step) {
  return &g_array_index(log->steps, LogStep, step);
}

/// The step's dump of the whole module, or null.
const LogDump *log_top(const Log *log, int step);
bool log_failed(const Log *log, int step);
/// All that a step dumped.
GBytes *log_text(const Log *log, int step);

#endif
