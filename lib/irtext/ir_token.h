// The one lexer of printed IR. It reads a line or an entry at a time, and accepts any bytes.
#ifndef MLIRSH_IRTEXT_IR_TOKEN_H
#define MLIRSH_IRTEXT_IR_TOKEN_H

#include "lib/support/text.h"

typedef enum {
  IR_VALUE,  ///< %name, without any #number after it
  IR_BLOCK,  ///< ^name
  IR_ALIAS,  ///< #name or !name, which may also be a dialect's attribute or type
  IR_SYMBOL, ///< @name
  IR_STRING,
  IR_NUMBER,
  IR_WORD,
  IR_COMMENT,
  IR_SPACE,
  IR_PUNCTUATION, ///< Any other byte.
} IrTokenKind;

typedef struct {
  IrTokenKind kind;
  Span text;
} IrToken;

/// Takes the first token off `rest`. The tokens of a line, joined, are that line.
bool ir_next_token(Span *rest, IrToken *token);

/// The first token of a line; an empty IR_SPACE if the line is empty.
IrToken ir_first_token(Span line);

static inline bool ir_token_is(IrToken token, char punctuation) {
  return token.kind == IR_PUNCTUATION && *token.text.data == punctuation;
}

/// A string without its quotes, or a symbol without its `@`. Escapes stay as they are.
Span ir_token_name(IrToken token);

#endif
