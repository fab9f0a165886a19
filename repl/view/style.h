// Colours, and colouring IR.
#ifndef MLIRSH_REPL_VIEW_STYLE_H
#define MLIRSH_REPL_VIEW_STYLE_H

#include "lib/support/text.h"

typedef enum {
  STYLE_PLAIN,
  STYLE_STRONG,
  STYLE_FAINT,
  STYLE_ERROR,
  STYLE_WARNING,
  STYLE_NOTE,
  STYLE_GOOD,
  STYLE_REMOVED,
  STYLE_ADDED,
  STYLE_REMOVED_WORD,
  STYLE_ADDED_WORD,
  STYLE_OP,
  STYLE_VALUE,
  STYLE_SYMBOL,
  STYLE_TYPE,
  STYLE_LITERAL,
} Style;

/// Appends text with its control characters made visible, in a style if `color` is on.
void style_append(GString *out, Span text, Style style, bool color);

/// Appends IR with its syntax coloured.
void style_append_ir(GString *out, Span ir);

#endif
