// A heading and its IR are written one after the other, and a thread may be held up between the
// two. Its IR then comes after some later dump, with no heading.
#include "lib/log/split.h"

#include "lib/irtext/ir_text.h"
#include "lib/irtext/outline.h"
#include "lib/log/clean.h"

/// What follows the op that starts `text`. Only a brace in the first column can close it.
static Span after_op(Span text) {
  Span rest = text, line = {"", 0};
  ir_text_next_entry(&rest, &line);
  while (ir_text_opens_region(line)) {
    const char *closer = span_find(span_between(rest.data - 1, span_end(text)), "\n}");
    if (!closer)
      break;
    rest = span_between(closer + 1, span_end(text));
    ir_text_next_entry(&rest, &line);
  }
  return rest;
}

/// The aliases of locations, which MLIR prints after the op, at the start of `text`.
static Span location_aliases(Span text) {
  const char *end = text.data;
  for (Span rest = text, line;
       ir_text_next_entry(&rest, &line) && span_starts_with(line, "#") && ir_text_is_alias(line);)
    end = rest.data;
  return span_between(text.data, end);
}

/// The end of the `{-# ... #-}` that `text` starts with, after any blank lines; or null.
static const char *resources_end(Span text) {
  Span trimmed = span_trim(text);
  const char *closer = span_starts_with(trimmed, "{-#") ? span_find(trimmed, "\n#-}") : NULL;
  return closer ? span_end(span_lines(span_between(closer + 1, span_end(text)), 1, 1)) : NULL;
}

/// A dump is an op with its aliases and resources. Diagnostics and other output may follow it.
static Span trim_to_ir(Span text) {
  const char *end = span_end(location_aliases(after_op(outline_first_op(text))));
  return span_between(text.data, resources_end(span_between(end, span_end(text))) ?: end);
}

/// The whole lines of `rest` before the one that holds the heading `next`; all if that is null.
static Span lines_before(Span rest, const char *next) {
  if (!next)
    return rest;
  const char *newline = memrchr(rest.data, '\n', next - rest.data);
  return span_between(rest.data, newline ? newline + 1 : rest.data);
}

static LogPiece *piece_at(const GArray *pieces, guint index) {
  return &g_array_index(pieces, LogPiece, index);
}

static Span op_name_of(Span text) {
  return ir_text_op_name(span_lines(outline_first_op(text), 1, 1), NULL);
}

/// Gives the ops in `rest`, which follows a dump, to the headings that wait for theirs.
static void take_strays(GArray *pieces, GQueue *waiting, Span rest) {
  while (waiting->length) {
    while (span_starts_with(rest, "\n"))
      rest = span_between(rest.data + 1, span_end(rest));
    Span name = op_name_of(rest);
    if (ir_text_indent(rest) || !(span_find(name, ".") || span_is(name, "module")))
      return;
    Span text = trim_to_ir(rest);
    piece_at(pieces, GPOINTER_TO_UINT(g_queue_pop_head(waiting)))->text = text;
    rest = span_between(span_end(text), span_end(rest));
  }
}

/// Whether the pass of a heading has such an op elsewhere than in the piece `late` and the next.
static bool runs_on(const GArray *pieces, guint late, Span heading, Span text) {
  for (guint i = 0; i < pieces->len; i++)
    if (i != late && i != late + 1 && span_equal(piece_at(pieces, i)->heading, heading) &&
        span_equal(op_name_of(piece_at(pieces, i)->text), op_name_of(text)))
      return true;
  return false;
}

/// The IR after two headings may be that of either.
static void untangle(const GArray *pieces, guint late) {
  LogPiece *a = piece_at(pieces, late), *b = a + 1;
  if (runs_on(pieces, late, a->heading, b->text) + runs_on(pieces, late, b->heading, a->text) >
      runs_on(pieces, late, a->heading, a->text) + runs_on(pieces, late, b->heading, b->text)) {
    Span text = a->text;
    a->text = b->text;
    b->text = text;
  }
}

GArray *log_split(Span log) {
  GArray *pieces = g_array_new(false, false, sizeof(LogPiece));
  g_auto(GQueue) waiting = G_QUEUE_INIT;
  for (const char *at = log_next_heading(log), *next = NULL; at; at = next) {
    Span rest = span_between(at + strlen(LOG_HEADING), span_end(log));
    LogPiece piece = {0};
    span_next_line(&rest, &piece.heading);
    next = log_next_heading(rest);
    rest = lines_before(rest, next);
    piece.text = trim_to_ir(rest);
    g_array_append_val(pieces, piece);
    if (rest.length)
      take_strays(pieces, &waiting, span_between(span_end(piece.text), span_end(rest)));
    else
      g_queue_push_tail(&waiting, GUINT_TO_POINTER(pieces->len - 1));
  }
  for (guint i = 0; i + 1 < pieces->len; i++)
    if (piece_at(pieces, i)->text.data > piece_at(pieces, i + 1)->heading.data)
      untangle(pieces, i);
  return pieces;
}
