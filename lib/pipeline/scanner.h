// The one reader of the brackets and quotes in pipeline text. The parser, the splitter of options,
// completion and the input loop all move through text with it.
#ifndef MLIRSH_PIPELINE_SCANNER_H
#define MLIRSH_PIPELINE_SCANNER_H

#include "lib/support/text.h"

/// With none of these, text is read as MLIR reads a pipeline: quotes mean nothing, and inside
/// braces only braces count.
typedef enum {
  SCAN_PIPELINE = 0,
  /// What stands in quotes is passed over, as MLIR does when it splits options.
  SCAN_QUOTES = 1 << 0,
  /// Square brackets count like parentheses, for the literals that a command may hold.
  SCAN_SQUARE_BRACKETS = 1 << 1,
  /// The text is still being typed: an open quote runs to its end, and a stray '}' is ignored.
  SCAN_UNFINISHED = 1 << 2,
} ScanRules;

typedef struct {
  Span rest; ///< What is still to be read. Set it again to go on with another line.
  ScanRules rules;
  int braces;    ///< How many are open.
  int brackets;  ///< How many are open, outside braces.
  bool in_quote; ///< The text ended inside quotes; only with SCAN_UNFINISHED.
} Scanner;

/// Reads one byte, or one quoted string, and returns where it starts. Null at the end of the text.
const char *scanner_next(Scanner *scanner);

/// Reads all that is left.
void scanner_finish(Scanner *scanner);

/// Whether what has been read leaves nothing open. Text that closes too much is complete: it is
/// wrong, and no further line could mend it.
bool scanner_is_complete(const Scanner *scanner);

/// Reads past the next space that stands outside braces, and returns it. Null if there is none.
const char *scanner_next_space(Scanner *scanner);

/// The bracket or brace that closes the one that `text` starts with, or null.
const char *scanner_find_closer(Span text);

#endif
