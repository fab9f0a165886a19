// The numbers in printed IR.
#ifndef MLIRSH_IRTEXT_NUMBERS_H
#define MLIRSH_IRTEXT_NUMBERS_H

#include "lib/support/text.h"

/// In the order of the groups of the pattern that finds them.
typedef enum { NUMBER_ELEMENTS = 1, NUMBER_SIZE, NUMBER_FLOAT, NUMBER_INTEGER } NumberKind;

typedef struct {
  NumberKind kind;
  Span text; ///< Without a sign.
} PrintedNumber;

/// An array of PrintedNumber, in order.
GArray *numbers_find(Span text);

#endif
