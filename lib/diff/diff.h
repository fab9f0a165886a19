// The difference between two prints of IR, in which renumbered values, blocks, aliases and
// distinct attributes are none.
#ifndef MLIRSH_DIFF_DIFF_H
#define MLIRSH_DIFF_DIFF_H

#include "lib/support/text.h"

enum { DIFF_CONTEXT = 3 };

typedef struct {
  char mark; ///< ' ', '-' or '+'. In a change, all that goes comes before all that comes.
  Span old_text;
  Span new_text;
  int old_line; ///< Counted from 1; where a row is not on that side, the line that follows.
  int new_line;
  /// The line that this one replaces or is replaced by. Its data is null if there is none.
  Span counterpart;
  bool is_alias; ///< It is a line of an alias's definition.
} DiffRow;

typedef struct {
  GArray *rows; ///< The lines of both texts, which they point into.
  int removed;
  int added;
} Diff;

/// With `exact`, lines are compared as they are written.
Diff *diff_new(Span before, Span after, bool exact, GError **error);
void diff_free(Diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

static inline const DiffRow *diff_row(const Diff *diff, guint index) {
  return &g_array_index(diff->rows, DiffRow, index);
}

static inline Span diff_row_text(const DiffRow *row) {
  return row->mark == '-' ? row->old_text : row->new_text;
}

/// What is shown before the text. A line that has not changed but was written differently, with
/// other names or indentation, gets '~': plain context is the same on both sides, byte for byte.
static inline char diff_row_sign(const DiffRow *row) {
  return (char)(row->mark == ' ' && !span_equal(row->old_text, row->new_text) ? '~' : row->mark);
}

/// Finds the next changes with their context, from row `*end` on. False if there are none.
bool diff_next_hunk(const Diff *diff, guint *start, guint *end);

/// "@@ -3,7 +3,6 @@"
char *diff_hunk_heading(const Diff *diff, guint start, guint end);

/// The rows of the change that starts at `start`: where its additions begin, and where it ends.
void diff_change_extent(const Diff *diff, guint start, guint *middle, guint *end);

/// Calls `write` with the pieces of `line`, saying which are words that `other` does not have.
void diff_mark_words(Span line, Span other, void (*write)(Span piece, bool changed, void *data),
                     void *data);

/// Whether two texts are the same IR but for names.
bool diff_is_same(Span before, Span after);

#endif
