// Users' text and diffs as HTML.
#include "lib/export/html/page.h"

#include <zlib.h>

/// These keep the page of a whole model light enough to open at once.
enum { ROWS_A_DIFF = 2000, ROWS_A_PAGE = 20000, BYTES_A_ROW = 600, STORED_BYTES = 64 << 20 };

void html_append_text(GString *out, Span text) {
  g_autoptr(GString) visible = g_string_new(NULL);
  text_append_visible(visible, text);
  g_autofree char *escaped = g_markup_escape_text(visible->str, (gssize)visible->len);
  g_string_append(out, escaped);
}

static void append_piece(Span piece, bool changed, void *out) {
  html_append_text(g_string_append(out, changed ? "<b>" : ""), piece);
  g_string_append(out, changed ? "</b>" : "");
}

static Span cut_short(Span line) {
  return (Span){line.data, MIN(line.length, BYTES_A_ROW)};
}

static void append_row(GString *out, const DiffRow *row, int followed_step) {
  Span text = diff_row_text(row), other = row->counterpart;
  const char *tag = row->mark == '+' ? "ins" : row->mark == '-' ? "del" : "span";
  g_string_append_printf(out, "<%s", tag);
  if (followed_step && row->mark == '-')
    g_string_append_printf(out, " data-at=%d:%d", followed_step - 1, row->old_line);
  else if (followed_step)
    g_string_append_printf(out, " data-at=%d:%d", followed_step, row->new_line);
  g_string_append_printf(out, ">%c", diff_row_sign(row));
  if (other.data)
    diff_mark_words(cut_short(text), cut_short(other), append_piece, out);
  else
    html_append_text(out, cut_short(text));
  g_string_append(out, text.length > BYTES_A_ROW ? " <i>...</i>" : "");
  g_string_append_printf(out, "</%s>", tag);
}

static int count_rows(const Diff *diff) {
  guint count = 0;
  for (guint start = 0, end = 0; diff_next_hunk(diff, &start, &end);)
    count += end - start;
  return (int)count;
}

void html_append_diff(Page *page, const Comparison *comparison, const char *place,
                      int followed_step) {
  GString *out = page->out;
  const Diff *diff = comparison->diff;
  const char *note = comparison_note(comparison);
  if (note)
    g_string_append_printf(out, "<p class=note>%c%s.</p>", g_ascii_toupper(*note), note + 1);
  int count = count_rows(diff);
  bool is_step = !strchr(place, '.');
  if (is_step && count && (count > ROWS_A_DIFF || page->rows_shown > ROWS_A_PAGE)) {
    g_string_append_printf(
        out, "<p class=long><a href='#changes-%s'>Open the %d lines of this diff</a></p>", place,
        count);
    return;
  }
  page->rows_shown += is_step ? count : 0;
  if (!count && is_step)
    return;
  g_string_append(out, note || count ? "<pre>" : "<pre>No change.");
  for (guint start = 0, end = 0; diff_next_hunk(diff, &start, &end);) {
    g_autofree char *heading = diff_hunk_heading(diff, start, end);
    g_string_append_printf(out, "<i>%s</i>\n", heading);
    for (guint i = start; i < end; i++)
      append_row(out, diff_row(diff, i), followed_step);
  }
  g_string_append(out, "</pre>\n");
}

void html_store(const Page *page, const char *name, Span text) {
  enum { LEVEL = 4 };
  uLongf size = compressBound(text.length);
  g_autofree Bytef *packed = g_malloc(size);
  if (page->stored->len > STORED_BYTES ||
      compress2(packed, &size, (const Bytef *)text.data, text.length, LEVEL) != Z_OK)
    return;
  g_autofree char *letters = g_base64_encode(packed, size);
  g_string_append_printf(page->stored, "<data id=text-%s value='%s'></data>\n", name, letters);
}

void html_store_step(const Page *page, int step, const Diff *diff) {
  int before = place_step_before(page->session->plan, step);
  if (row_of(page->rows, step)->state == STEP_UNCHANGED && before < step) {
    g_string_append_printf(page->stored, "<data id=text-%d data-as=%d></data>\n", step, before);
    return;
  }
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 0; i < diff->rows->len; i++) {
    const DiffRow *row = diff_row(diff, i);
    text_append(diff_row_text(row), g_string_append_c(text, diff_row_sign(row)));
    g_string_append_c(text, '\n');
  }
  g_autofree char *name = g_strdup_printf("%d", step);
  html_store(page, name, span_of_string(text));
}
