// Cutting a log into its headings and the IR that belongs to each.
#ifndef MLIRSH_LOG_SPLIT_H
#define MLIRSH_LOG_SPLIT_H

#include "lib/support/text.h"

typedef struct {
  Span heading; ///< The rest of its line, from "Before" or "After" on.
  Span text;
} LogPiece;

/// An array of LogPiece, in the order of the headings. They point into `log`.
GArray *log_split(Span log);

#endif
