// Showing a diff on standard output.
#include "repl/view/output.h"
#include "repl/view/terminal.h"
#include "repl/view/views.h"

/// A line, with the style of each of its bytes.
typedef struct {
  Span text;
  GByteArray *styles;
  Style plain;
  Style marked;
} Cell;

static void paint(Span piece, bool changed, void *data) {
  Cell *cell = data;
  memset(cell->styles->data + (piece.data - cell->text.data),
         (int)(changed ? cell->marked : cell->plain), piece.length);
}

static Style style_of(const DiffRow *row) {
  return row->mark == '-' ? STYLE_REMOVED : row->mark == '+' ? STYLE_ADDED : STYLE_PLAIN;
}

/// On a terminal, a huge constant that is only context is cut short.
static Span clipped(const DiffRow *row, Span text) {
  enum { CONTEXT_BYTES = 1000 };
  return row->mark == ' ' && output_is_terminal()
             ? (Span){text.data, MIN(text.length, CONTEXT_BYTES)}
             : text;
}

static void end_row(const DiffRow *row) {
  if (clipped(row, diff_row_text(row)).length < diff_row_text(row).length)
    output_text(STYLE_FAINT, span_of(" ..."));
  output_text(STYLE_PLAIN, span_of("\n"));
}

static void cell_fill(Cell *cell, const DiffRow *row, Span text) {
  text = clipped(row, text);
  *cell = (Cell){.text = text,
                 .styles = g_byte_array_set_size(cell->styles, text.length + 1),
                 .plain = style_of(row),
                 .marked = row->mark == '-' ? STYLE_REMOVED_WORD : STYLE_ADDED_WORD};
  if (row->counterpart.data && output_is_colored())
    diff_mark_words(text, row->counterpart, paint, cell);
  else
    paint(text, false, cell);
}

/// Shows up to `width` characters from byte `*done` on, and returns how many.
static int cell_show(const Cell *cell, size_t *done, int width) {
  int shown = 0;
  while (*done < cell->text.length && shown < width) {
    size_t start = *done;
    for (; *done < cell->text.length && cell->styles->data[*done] == cell->styles->data[start];
         ++*done) {
      bool starts_character = (cell->text.data[*done] & 0xc0) != 0x80;
      if (starts_character && shown == width)
        break;
      shown += starts_character;
    }
    output_text(cell->styles->data[start], (Span){cell->text.data + start, *done - start});
  }
  return shown;
}

static void show_heading(const Diff *diff, guint start, guint end) {
  g_autofree char *heading = diff_hunk_heading(diff, start, end);
  output_printf(STYLE_VALUE, "%s\n", heading);
}

void diff_show_unified(const Diff *diff) {
  g_autoptr(GByteArray) styles = g_byte_array_new();
  Cell cell = {.styles = styles};
  for (guint start = 0, end = 0; diff_next_hunk(diff, &start, &end);) {
    show_heading(diff, start, end);
    for (guint i = start; i < end; i++) {
      const DiffRow *row = diff_row(diff, i);
      output_text(style_of(row), (Span){&(char){diff_row_sign(row)}, 1});
      if (row->counterpart.data && output_is_colored()) {
        cell_fill(&cell, row, diff_row_text(row));
        cell_show(&cell, &(size_t){0}, G_MAXINT);
      } else {
        output_text(style_of(row), clipped(row, diff_row_text(row)));
      }
      end_row(row);
    }
  }
}

static const char *gutter(const DiffRow *left, const DiffRow *right) {
  if (!left)
    return " > ";
  if (!right)
    return " < ";
  if (left->mark != ' ')
    return " | ";
  return diff_row_sign(left) == '~' ? " ~ " : "   ";
}

/// Either row may be null.
static void show_pair(const DiffRow *left, const DiffRow *right, Cell cells[2], int width) {
  static const DiffRow none = {' ', {"", 0}, {"", 0}};
  const char *between = gutter(left, right);
  left = left ?: &none;
  right = right ?: &none;
  cell_fill(&cells[0], left, left->old_text);
  cell_fill(&cells[1], right, right->new_text);
  size_t done[2] = {0, 0};
  for (;;) {
    int shown = cell_show(&cells[0], &done[0], width);
    output_printf(STYLE_FAINT, "%*s%s", width - shown, "", between);
    cell_show(&cells[1], &done[1], width);
    if (done[0] == cells[0].text.length && done[1] == cells[1].text.length)
      break;
    output_text(STYLE_PLAIN, span_of("\n"));
  }
  end_row(left);
}

void diff_show_side_by_side(const Diff *diff) {
  int width = (terminal_size().columns - 3) / 2;
  g_autoptr(GByteArray) left = g_byte_array_new();
  g_autoptr(GByteArray) right = g_byte_array_new();
  Cell cells[2] = {{.styles = left}, {.styles = right}};
  for (guint start = 0, end = 0; diff_next_hunk(diff, &start, &end);) {
    show_heading(diff, start, end);
    for (guint i = start, middle = 0, last = 0; i < end; i = MAX(last, i + 1)) {
      diff_change_extent(diff, i, &middle, &last);
      if (last == i)
        show_pair(diff_row(diff, i), diff_row(diff, i), cells, width);
      // The two sides end together, where their counterparts are.
      for (guint back = MAX(middle - i, last - middle); back > 0; back--)
        show_pair(back <= middle - i ? diff_row(diff, middle - back) : NULL,
                  back <= last - middle ? diff_row(diff, last - back) : NULL, cells, width);
    }
  }
}
