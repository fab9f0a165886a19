#include "lib/irtext/ir_text.h"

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
  // In custom form only keywords and their settings stand between the op's name and its symbol.
  const char *at = line.data;
  for (int depth = 0; at < span_end(line); at++) {
    if (*at == '{' || *at == '(')
      depth++;
    else if (depth && (*at == '}' || *at == ')'))
      depth--;
    else if (!depth && !g_ascii_isalnum(*at) && !strchr("_. \"", *at))
      break;
  }
  Span op = name_at(line.data, span_end(line));
  bool is_use = span_find(op, "call") || span_find(op, "launch") || span_find(op, "include");
  return at < span_end(line) && *at == '@' && !is_use ? name_at(at + 1, span_end(line))
                                                      : (Span){"", 0};
}

char *ir_text_unescape(const char *name) {
  GString *bytes = g_string_new(NULL);
  for (const char *at = name; *at; at++) {
    char byte = *at;
    if (byte == '\\' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])) {
      byte = (char)(g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2]));
      at += 2;
    } else if (byte == '\\' && at[1] && strchr("\\\"nt", at[1])) {
      at++;
      byte = (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
    }
    g_string_append_c(bytes, byte);
  }
  return g_string_free(bytes, false);
}

/// A name as MLIR prints it between quotes.
static char *escape(Span name) {
  GString *text = g_string_new(NULL);
  for (const char *at = name.data; at < span_end(name); at++)
    if (*at == '\\')
      g_string_append(text, "\\\\");
    else
      g_string_append_printf(text, g_ascii_isprint(*at) && *at != '"' ? "%c" : "\\%02X",
                             (guchar)*at);
  return g_string_free(text, false);
}

static Span find_as_printed(Span text, Span symbol) {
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

Span ir_text_find_symbol(Span text, Span symbol) {
  const char *inner = span_find(symbol, "::@");
  if (inner)
    return ir_text_find_symbol(
        span_lines(ir_text_find_symbol(text, span_between(symbol.data, inner)), 2, G_MAXINT),
        span_between(inner + strlen("::@"), span_end(symbol)));
  Span op = find_as_printed(text, symbol);
  if (op.length)
    return op;
  g_autofree char *escaped = escape(symbol);
  return span_is(symbol, escaped) ? op : find_as_printed(text, span_of(escaped));
}

void ir_text_write_outdented(Span text, MlirStringCallback write, void *data) {
  size_t indent = ir_text_indent(text);
  for (Span line; span_next_line(&text, &line);) {
    write(span_between(line.data + MIN(indent, ir_text_indent(line)), span_end(line)), data);
    write(span_of("\n"), data);
  }
}
