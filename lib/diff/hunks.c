// Cutting a diff into hunks, and finding the words that changed in a line.
#include "lib/diff/diff.h"
#include "lib/irtext/ir_token.h"

bool diff_next_hunk(const Diff *diff, guint *start, guint *end) {
  guint count = diff->rows->len, first = *end;
  while (first < count && diff_row(diff, first)->mark == ' ')
    first++;
  if (first == count)
    return false;
  guint last = first;
  for (guint i = first; i < count && i <= last + 2 * DIFF_CONTEXT + 1; i++)
    if (diff_row(diff, i)->mark != ' ')
      last = i;
  *start = first - MIN(first - *end, DIFF_CONTEXT);
  *end = MIN(last + DIFF_CONTEXT + 1, count);
  return true;
}

char *diff_hunk_heading(const Diff *diff, guint start, guint end) {
  int old_count = 0, new_count = 0;
  for (guint i = start; i < end; i++) {
    old_count += diff_row(diff, i)->mark != '+';
    new_count += diff_row(diff, i)->mark != '-';
  }
  return g_strdup_printf("@@ -%d,%d +%d,%d @@", diff_row(diff, start)->old_line - !old_count,
                         old_count, diff_row(diff, start)->new_line - !new_count, new_count);
}

static GArray *tokens_of(Span line) {
  GArray *tokens = g_array_new(false, false, sizeof(IrToken));
  for (IrToken token; ir_next_token(&line, &token);)
    g_array_append_val(tokens, token);
  return tokens;
}

static const IrToken *token_at(const GArray *tokens, guint index) {
  return &g_array_index(tokens, IrToken, index);
}

static bool alike(const IrToken *a, const IrToken *b, bool any_name) {
  bool is_name = a->kind == IR_VALUE || a->kind == IR_BLOCK;
  return span_equal(a->text, b->text) ||
         (a->kind == b->kind && (a->kind == IR_SPACE || (any_name && is_name)));
}

void diff_mark_words(Span line, Span other, void (*write)(Span piece, bool changed, void *data),
                     void *data) {
  enum { LOOK_AHEAD = 12 };
  g_autoptr(GArray) own = tokens_of(line);
  g_autoptr(GArray) theirs = tokens_of(other);
  // Names count only where nothing else tells the lines apart, since most were merely renumbered.
  bool any_name = own->len != theirs->len;
  for (guint i = 0; !any_name && i < own->len; i++)
    any_name = !alike(token_at(own, i), token_at(theirs, i), true);
  guint tail = 0;
  while (
      tail < MIN(own->len, theirs->len) &&
      alike(token_at(own, own->len - 1 - tail), token_at(theirs, theirs->len - 1 - tail), any_name))
    tail++;
  const char *run = line.data;
  bool run_changed = false;
  for (guint i = 0, k = 0; i < own->len; i++) {
    const IrToken *token = token_at(own, i);
    // Spaces and punctuation match only in step; a word may be found a little further on.
    guint reach = token->kind == IR_SPACE || token->kind == IR_PUNCTUATION ? 2
                  : any_name                                               ? LOOK_AHEAD
                                                                           : 1;
    guint found = k, limit = MIN(k + reach, theirs->len - tail);
    while (found < limit && !alike(token, token_at(theirs, found), any_name))
      found++;
    k = found < limit ? found + 1 : k + !any_name;
    bool changed =
        i < own->len - tail && found >= limit && (token->kind != IR_SPACE || run_changed);
    if (changed != run_changed) {
      write(span_between(run, token->text.data), run_changed, data);
      run = token->text.data;
      run_changed = changed;
    }
  }
  write(span_between(run, span_end(line)), run_changed, data);
}
