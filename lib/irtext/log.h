// Logs of --mlir-print-ir-after-all. Each dump is a step; its text is never parsed to find it.
#ifndef MLIRSH_IRTEXT_LOG_H
#define MLIRSH_IRTEXT_LOG_H

#include "lib/support/text.h"

typedef struct {
  Span pass;   ///< The pass's argument, or its class name if the log gives none.
  Span text;   ///< The IR.
  Span before; ///< The same op before the pass; empty unless the log has that too.
  Span symbol; ///< What the dump shows, if that is not the top op.
  bool is_top; ///< It shows the whole module.
  bool failed;
  bool is_ambiguous; ///< Several inner modules have a symbol of its name.
} LogDump;

typedef struct {
  GBytes *text;  ///< Without what a CI system or a terminal added to it.
  GArray *dumps; ///< Dump 0 is the IR before the first pass, and is empty unless the log has it.
} Log;

Log *log_new(GBytes *file, const char *name, GError **error);
void log_free(Log *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Log, log_free)

static inline int log_step_count(const Log *log) {
  return (int)log->dumps->len - 1;
}

const LogDump *log_dump(const Log *log, int step);

/// What the op that a step's dump shows looked like after `earlier`: the last whole module up to
/// there with the later dumps of its parts put in. Null if the log has not shown it by then.
/// If it has shown only parts of a module, `is_partial` is set and the rest is taken from `step`.
GBytes *log_state(const Log *log, int earlier, int step, bool *is_partial);

#endif
