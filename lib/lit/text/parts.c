#include "lib/lit/text/parts.h"

#include "lib/lit/text/directives.h"
#include "lib/support/error.h"

#define MARKER "// -----"

/// Takes the first part and its marker off `rest`, whose data is null after the last part. As in
/// MLIR, a marker counts wherever it stands, unless a 0 or the end of the text follows it.
static bool next_part(Span *rest, Span *part) {
  if (!rest->data)
    return false;
  const char *end = span_end(*rest);
  for (const char *at = rest->data; (at = span_find(span_between(at, end), MARKER));) {
    at += strlen(MARKER);
    if (at < end && *at != '0') {
      *part = span_between(rest->data, at - strlen(MARKER));
      *rest = span_between(at, end);
      return true;
    }
  }
  *part = *rest;
  *rest = (Span){0};
  return true;
}

static int count_newlines(Span text) {
  int count = 0;
  for (size_t i = 0; i < text.length; i++)
    count += text.data[i] == '\n';
  return count;
}

int lit_part_count(Span text) {
  int count = 0;
  for (Span part; next_part(&text, &part);)
    count++;
  return MAX(count, 1);
}

int lit_part_of_line(Span text, int line) {
  int number = 0, last_line = 1;
  for (Span part; next_part(&text, &part);) {
    number++;
    last_line += count_newlines(part);
    const char *newline = memrchr(part.data, '\n', part.length);
    bool has_last_line = span_trim(span_between(newline ?: part.data, span_end(part))).length;
    if (line < last_line + has_last_line)
      break;
  }
  return MAX(number, 1);
}

Span lit_part_text(Span text, int number) {
  Span part = {text.data, 0};
  while (number > 0 && next_part(&text, &part))
    number--;
  return part;
}

GBytes *lit_part(Span text, const char *name, SourceChoice *choice, GError **error) {
  int wanted = choice->chunk ?: choice->line,
      count = choice->chunk ? lit_part_count(text) : span_count_lines(text);
  if (wanted > count) {
    fail(error, FAILURE_USAGE, "%s has only %d %s%s", name, count, choice->chunk ? "part" : "line",
         PLURAL(count));
    return NULL;
  }
  choice->chunk = choice->chunk ?: lit_part_of_line(text, choice->line);
  choice->line = 0;
  Span part = lit_part_text(text, choice->chunk);
  g_autofree char *padding = g_strnfill(count_newlines(span_between(text.data, part.data)), '\n');
  return g_string_free_to_bytes(
      g_string_append_len(g_string_new(padding), part.data, (gssize)part.length));
}

GBytes *lit_replace_part(Span text, int number, Span ir) {
  Span part = lit_part_text(text, number);
  GString *whole = g_string_new_len(text.data, part.data - text.data);
  g_string_append(whole, number > 1 ? "\n" : "");
  for (Span rest = part, line; span_next_line(&rest, &line);)
    if (lit_is_directive(line))
      g_string_append_printf(whole, "%.*s\n", SPAN_ARGS(line));
  text_append(ir, whole);
  text_append(span_between(span_end(part), span_end(text)), whole);
  return g_string_free_to_bytes(whole);
}
