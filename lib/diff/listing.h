// Printed IR with its names resolved: each use of a value or block is tied to its definition, and
// each alias to what it stands for. That makes the numbers in names beside the point.
#ifndef MLIRSH_DIFF_LISTING_H
#define MLIRSH_DIFF_LISTING_H

#include "lib/support/text.h"

typedef struct {
  Span text;
  int line;
  int definition; ///< The index of the name that defines it, which may be its own; -1 if none does.
} ListingName;

/// The `#dialect.name` or `!dialect.name` before each `<`. Where an op implies one, MLIR leaves it
/// out unless it prints an alias there, so a line may be the same with fewer of them.
typedef struct {
  int count;
  uint64_t hash;
} Mnemonics;

/// An entry of the text (see ir_text.h), which is nearly always one line of it.
typedef struct {
  Span text;
  int number;     ///< Of its first line in the text, from 1.
  uint64_t shape; ///< A hash of the line without indentation, comments or names, aliases expanded.
  Mnemonics mnemonics; ///< The shape leaves them out.
  int first_name;      ///< Its names are those from here to the next line's first.
  bool is_alias;       ///< It defines an alias.
  bool is_unused;      ///< It defines an alias that no op leads to.
} ListingLine;

typedef struct {
  ListingLine *lines; ///< One more than `count`, to end the last line's names.
  int count;
  ListingName *names; ///< Every %value and ^block, in order.
  int name_count;
  Span text;
  GHashTable *aliases;
} Listing;

/// It points into `text`.
Listing *listing_new(Span text);

/// Whether two lines are the same but for their names.
static inline bool listing_lines_agree(const ListingLine *a, const ListingLine *b) {
  return a->shape == b->shape &&
         (a->mnemonics.count != b->mnemonics.count || a->mnemonics.hash == b->mnemonics.hash);
}

/// The text without the aliases that no op leads to.
GBytes *listing_without_unused(const Listing *listing);

bool listing_has_distinct(const Listing *listing);

/// Shapes leave out the N of `distinct[N]`. This puts in its place where the attribute is first
/// used, so that they tell which lines share one. Lines that stand for each other in two listings
/// must have the same number in `pairs`, and the rest -1. With null, all lines pair up in order.
void listing_identify_distinct(Listing *listing, const int *pairs);

void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

#endif
