#include "lib/support/ir_text.h"

size_t ir_text_indent(Span line) {
  size_t indent = 0;
  while (indent < line.length && line.data[indent] == ' ')
    indent++;
  return indent;
}

Span ir_text_op_at(Span text) {
  size_t indent = ir_text_indent(text);
  Span rest = text, line;
  span_next_line(&rest, &line);
  // Block labels and closing braces stand at the op's own indentation; its body is deeper.
  for (Span after = rest; span_next_line(&after, &line); rest = after) {
    size_t own = ir_text_indent(line);
    if (own < indent || own == line.length || (own == indent && !strchr("^}", line.data[own])))
      break;
  }
  return span_between(text.data, rest.data);
}

static Span name_at(const char *start, const char *end) {
  const char *at = start;
  if (at < end && *at == '"')
    return span_between(at + 1, memchr(at + 1, '"', end - at - 1) ?: end);
  while (at < end && (g_ascii_isalnum(*at) || strchr("_.$-", *at)))
    at++;
  return span_between(start, at);
}

Span ir_text_defined_symbol(Span line) {
  line = span_trim(line);
  static const char generic[] = "sym_name = ";
  if (span_starts_with(line, "\"")) {
    const char *found = span_find(line, generic);
    return found ? name_at(found + strlen(generic), span_end(line)) : (Span){"", 0};
  }
  // In custom form only keywords stand between the op's name and the symbol that it defines.
  const char *at = line.data;
  while (at < span_end(line) && (g_ascii_isalnum(*at) || strchr("_. \"", *at)))
    at++;
  Span op = name_at(line.data, span_end(line));
  bool is_use = span_find(op, "call") || span_find(op, "launch") || span_find(op, "include");
  return at < span_end(line) && *at == '@' && !is_use ? name_at(at + 1, span_end(line))
                                                      : (Span){"", 0};
}

Span ir_text_find_symbol(Span text, Span symbol) {
  const char *inner = span_find(symbol, "::@");
  if (inner)
    return ir_text_find_symbol(
        span_lines(ir_text_find_symbol(text, span_between(symbol.data, inner)), 2, G_MAXINT),
        span_between(inner + strlen("::@"), span_end(symbol)));
  Span best = {"", 0};
  for (const char *at = text.data;
       symbol.length && (at = memmem(at, span_end(text) - at, symbol.data, symbol.length));) {
    const char *newline = memrchr(text.data, '\n', at - text.data);
    Span from = span_between(newline ? newline + 1 : text.data, span_end(text)), rest = from, line;
    span_next_line(&rest, &line);
    if (span_equal(ir_text_defined_symbol(line), symbol) &&
        (!best.length || ir_text_indent(line) < ir_text_indent(best)))
      best = from;
    at = rest.data;
  }
  return ir_text_op_at(best);
}

void ir_text_write_outdented(Span text, MlirStringCallback write, void *data) {
  size_t indent = ir_text_indent(text);
  for (Span line; span_next_line(&text, &line);) {
    write(span_between(line.data + MIN(indent, ir_text_indent(line)), span_end(line)), data);
    write(span_of("\n"), data);
  }
}
