// The text of the right pane: notes, and then a diff or the whole IR. Only the lines that are shown
// get their colours.
#ifndef MLIRSH_REPL_BROWSE_PAGE_H
#define MLIRSH_REPL_BROWSE_PAGE_H

#include "lib/session/place_diff.h"
#include "repl/view/style.h"

typedef enum { LINE_NOTE, LINE_DIFF, LINE_IR } LineKind;

typedef struct {
  LineKind kind;
  Span text;
  const char *styled; ///< Of a note.
  const DiffRow *row; ///< Of a line of a diff.
  bool is_new;        ///< Of a line of IR.
  bool starts_change;
} Line;

typedef struct {
  GArray *lines;
  GStringChunk *notes;
  Comparison comparison; ///< Which the lines point into.
  int width;             ///< At which page_note breaks its lines.
  int top;               ///< The first line that is shown.
  int left;              ///< The first column.
  int found;             ///< The line of the last match, or -1.
} Page;

Page *page_new(int width);
void page_free(Page *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, page_free)

static inline Line *page_line(const Page *page, int index) {
  return &g_array_index(page->lines, Line, index);
}

void page_note(Page *page, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/// Adds what a job wrote to its standard error.
void page_add_log(Page *page, Span log, const Source *source);
/// Adds the hunks of its comparison.
void page_add_diff(Page *page);
/// Adds the second text of its comparison, with the changes marked if there is a diff.
void page_add_ir(Page *page);

/// The first `length` bytes of a line with their styles, after a column for the mark. A note is
/// always whole.
char *line_styled(const Line *line, size_t length);

#endif
