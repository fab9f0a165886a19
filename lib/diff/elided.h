// Tags on the constants that a print leaves out, so that a diff still shows a change of value.
#ifndef MLIRSH_DIFF_ELIDED_H
#define MLIRSH_DIFF_ELIDED_H

#include "lib/support/text.h"

typedef enum { TAG_NOTHING, TAG_BY_ADDRESS, TAG_BY_CONTENT } Tagging;

/// A constant of more elements is worth leaving out of a print that may not show it.
enum { LONG_CONSTANT = 256 };

/// What MLIR prints in the place of a constant.
#define ELIDED_WORD "__elided__"
/// A job writes a tag as this byte and 16 hexadecimal digits.
#define ELIDED_TAG_MARK '\x01'

/// Both texts with each tag as a small number, as in `__elided__:3`, the same for the same tag. A
/// hexadecimal string of more than `longest` bytes is left out too, and tagged by its content.
/// Returns in how many of the texts a tag stands that the other lacks.
int elided_number_tags(GBytes *texts[2], size_t longest);

#endif
