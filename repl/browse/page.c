#include "repl/browse/page.h"

#include "lib/protocol/diagnostics.h"
#include "repl/view/output.h"
#include "repl/view/views.h"

enum { NARROWEST_NOTE = 36 };
enum { MARKED_BYTES = 1 << 14 }; // In a longer line, the words that changed are not looked for.

Page *page_new(int width) {
  Page *page = g_new0(Page, 1);
  page->lines = g_array_new(false, false, sizeof(Line));
  page->notes = g_string_chunk_new(BUFSIZ);
  page->width = MAX(width - 1, NARROWEST_NOTE);
  page->found = -1;
  return page;
}

void page_free(Page *page) {
  g_array_unref(page->lines);
  g_string_chunk_free(page->notes);
  comparison_clear(&page->comparison);
  g_free(page);
}

/// `plain` and `styled` are the same lines, without and with their styles.
static void add_notes(Page *page, Span plain, Span styled) {
  for (Span text, shown; span_next_line(&plain, &text) && span_next_line(&styled, &shown);) {
    Line line = {
        LINE_NOTE,
        {g_string_chunk_insert_len(page->notes, text.data, (gssize)text.length), text.length},
        g_string_chunk_insert_len(page->notes, shown.data, (gssize)shown.length)};
    g_array_append_val(page->lines, line);
  }
}

static void break_lines(char *text, int width) {
  for (char *at = text, *start = text, *space = NULL; *at; at++) {
    if (*at == ' ')
      space = at;
    if (*at == '\n') {
      start = at + 1;
      space = NULL;
    } else if (at - start >= width && space) {
      *space = '\n';
      start = space + 1;
      space = NULL;
    }
  }
}

void page_note(Page *page, Style style, const char *format, ...) {
  FORMATTED(text, format);
  break_lines(text, page->width);
  g_autoptr(GString) styled = g_string_new(NULL);
  for (Span rest = span_of(text), line; span_next_line(&rest, &line);) {
    style_append(styled, line, style, output_is_colored());
    g_string_append_c(styled, '\n');
  }
  add_notes(page, span_of(text), span_of_string(styled));
}

void page_add_log(Page *page, Span log, const Source *source) {
  g_autoptr(GString) plain = g_string_new(NULL);
  g_autoptr(GString) styled = g_string_new(NULL);
  json_t *record = NULL;
  for (Span text; diagnostics_next(&log, &text, &record); json_decref(record)) {
    text_append_visible(plain, text);
    text_append_visible(styled, text);
    if (record) {
      diagnostic_append(plain, record, source, false);
      diagnostic_append(styled, record, source, output_is_colored());
    }
  }
  add_notes(page, span_of_string(plain), span_of_string(styled));
}

void page_add_diff(Page *page) {
  const Diff *diff = page->comparison.diff;
  for (guint start = 0, end = 0; diff_next_hunk(diff, &start, &end);) {
    g_autofree char *heading = diff_hunk_heading(diff, start, end);
    page_note(page, STYLE_VALUE, "%s", heading);
    page_line(page, (int)page->lines->len - 1)->starts_change = true;
    for (guint i = start; i < end; i++) {
      Line line = {LINE_DIFF, diff_row_text(diff_row(diff, i)), .row = diff_row(diff, i)};
      g_array_append_val(page->lines, line);
    }
  }
}

void page_add_ir(Page *page) {
  int first = (int)page->lines->len;
  for (Span rest = span_of_bytes(page->comparison.texts[1]), text; span_next_line(&rest, &text);)
    g_array_append_vals(page->lines, &(Line){LINE_IR, text}, 1);
  const Diff *diff = page->comparison.diff;
  for (guint i = 0; diff && i < diff->rows->len; i++) {
    const DiffRow *row = diff_row(diff, i);
    int index = first + row->new_line - 1;
    if (row->mark == ' ' || index >= (int)page->lines->len)
      continue;
    page_line(page, index)->is_new |= row->mark == '+';
    page_line(page, index)->starts_change |= i == 0 || diff_row(diff, i - 1)->mark == ' ';
  }
}

typedef struct {
  GString *out;
  const char *end; // Of what is wanted.
  Style plain;
  Style marked;
} Brush;

static void paint(Span piece, bool changed, void *data) {
  const Brush *brush = data;
  if (piece.data < brush->end)
    style_append(brush->out, span_between(piece.data, MIN(span_end(piece), brush->end)),
                 changed ? brush->marked : brush->plain, output_is_colored());
}

static void append_row(GString *out, const DiffRow *row, Span text) {
  Brush brush = {out, span_end(text), STYLE_PLAIN};
  if (row->mark != ' ') {
    brush.plain = row->mark == '-' ? STYLE_REMOVED : STYLE_ADDED;
    brush.marked = row->mark == '-' ? STYLE_REMOVED_WORD : STYLE_ADDED_WORD;
  }
  style_append(out, (Span){&(char){diff_row_sign(row)}, 1}, brush.plain, output_is_colored());
  if (row->counterpart.data && diff_row_text(row).length + row->counterpart.length < MARKED_BYTES)
    diff_mark_words(diff_row_text(row), row->counterpart, paint, &brush);
  else
    paint(text, false, &brush);
}

char *line_styled(const Line *line, size_t length) {
  if (line->kind == LINE_NOTE)
    return g_strconcat(" ", line->styled, NULL);
  GString *out = g_string_new(NULL);
  Span text = {line->text.data, MIN(line->text.length, length)};
  if (line->kind == LINE_DIFF) {
    append_row(out, line->row, text);
    return g_string_free(out, false);
  }
  style_append(out, span_of(line->is_new ? "+" : " "), STYLE_ADDED, output_is_colored());
  if (output_is_colored())
    style_append_ir(out, text);
  else
    text_append_visible(out, text);
  return g_string_free(out, false);
}
