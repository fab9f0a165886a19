// The ops in printed IR, as far as the text shows them without its dialects. Those that a custom
// form leaves out, such as an implicit terminator, are not among them.
#ifndef MLIRSH_LOG_TEXT_OPS_H
#define MLIRSH_LOG_TEXT_OPS_H

#include "lib/support/text.h"

typedef struct {
  const char *name; ///< Interned, with its dialect.
  int line;         ///< From 1.
  Span text;        ///< Its first line, without the indentation.
  Span symbol;      ///< Its own, or else that of the nearest op around it that has one.
} TextOp;

/// An array of TextOp, in order. They point into `text`.
GArray *text_ops_read(Span text);

#endif
