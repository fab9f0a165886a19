// Making the numbers of printed IR smaller: sizes, bounds and constants. Text is the one form in
// which a size can be changed in every type and attribute of every dialect at once.
#ifndef MLIRSH_REDUCE_SHRINK_NUMBERS_H
#define MLIRSH_REDUCE_SHRINK_NUMBERS_H

#include "lib/support/json.h"
#include "lib/support/text.h"

typedef enum {
  NUMBERS_SPLAT,      ///< A list of elements becomes one element.
  NUMBERS_SIZES,      ///< One size changes in all shapes.
  NUMBERS_EVERYWHERE, ///< One integer changes in shapes and elsewhere, such as in a loop's bound.
  NUMBERS_SINGLY,     ///< One number outside the shapes changes.
  NUMBERS_EDIT_COUNT,
} NumbersEdit;

/// The texts that an edit can make of its target number `index`, the boldest first, as GStrings.
/// They need not be valid IR. Null if there are not that many targets.
GPtrArray *numbers_edit(Span text, NumbersEdit edit, int index);

/// Whether some of these ops have shapes, and the texts differ in a line that has one of the ops.
/// Any number there, such as a stride or a constant axis, may be what a shape follows from.
bool numbers_change_shapes_of(json_t *ops, Span before, Span after);

#endif
