// The words of a line of printed IR.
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

#endif
