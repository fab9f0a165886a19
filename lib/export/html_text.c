// Users' text and diffs as HTML.
#include "lib/export/html.h"

/// These keep the page of a whole model light enough to open at once.
enum { ROWS_A_DIFF = 2000, BYTES_A_ROW = 600 };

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

void html_append_diff(GString *out, const Comparison *comparison, const char *place,
                      int followed_step) {
  const Diff *diff = comparison->diff;
  const char *note = comparison_note(comparison);
  if (note)
    g_string_append_printf(out, "<p class=note>%c%s.</p>", g_ascii_toupper(*note), note + 1);
  g_string_append(out, note || diff->added + diff->removed ? "<pre>" : "<pre>No change.");
  guint shown = 0, left_out = 0;
  for (guint start = 0, end = 0; diff_next_hunk(diff, &start, &end);) {
    guint room = MIN(end - start, ROWS_A_DIFF - shown);
    g_autofree char *heading = diff_hunk_heading(diff, start, end);
    if (room)
      g_string_append_printf(out, "<i>%s</i>\n", heading);
    for (guint i = start; i < start + room; i++)
      append_row(out, diff_row(diff, i), followed_step);
    shown += room;
    left_out += end - start - room;
  }
  if (left_out)
    g_string_append_printf(out, "<i>%u more lines; `diff %s` in mlirsh shows them all.</i>",
                           left_out, place);
  g_string_append(out, "</pre>\n");
}
