// The dumps of a log, in the order in which they were written.
#ifndef MLIRSH_LOG_DUMPS_H
#define MLIRSH_LOG_DUMPS_H

#include "lib/support/text.h"

/// One op, after one pass ran on it.
typedef struct {
  Span pass;      ///< The pass's argument, or its class name if the log gives none.
  Span text;      ///< The IR.
  Span before;    ///< The same op before the pass; empty unless the log has that too.
  Span around;    ///< The module around the op, if the log has it: around `before`, given that.
  Span symbol;    ///< The op's name, or empty.
  int position;   ///< Among the headings of the log, from 1.
  int started;    ///< The position of `before`, or 0.
  bool is_top;    ///< It shows the whole module.
  bool is_before; ///< It was written before its pass ran, in a log that has no other kind.
  bool failed;
} LogDump;

/// The dumps point into `text`, or into bytes that are added to `texts`.
GArray *log_dumps_read(Span text, GPtrArray *texts);

#endif
