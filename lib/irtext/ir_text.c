#include "lib/irtext/ir_text.h"

#include "lib/irtext/ir_token.h"

size_t ir_text_indent(Span line) {
  size_t indent = 0;
  while (indent < line.length && line.data[indent] == ' ')
    indent++;
  return indent;
}

bool ir_text_is_alias(Span line) {
  return ir_first_token(line).kind == IR_ALIAS;
}

static int brackets_opened(Span line) {
  int opened = 0;
  for (IrToken token; ir_next_token(&line, &token);)
    opened += ir_token_is(token, '[') - ir_token_is(token, ']');
  return opened;
}

/// `rest` is what follows the lines of the alias so far.
static bool alias_goes_on(Span alias, Span rest) {
  return rest.length && (strchr("]>})", *rest.data) ||
                         (*rest.data == ' ' && strchr("[<{(,", span_end(alias)[-1])));
}

bool ir_text_next_entry(Span *rest, Span *entry) {
  if (!span_next_line(rest, entry))
    return false;
  if (!entry->length)
    return true;
  Span line;
  if (*entry->data == '#' || *entry->data == '!') {
    while (alias_goes_on(*entry, *rest) && span_next_line(rest, &line) && line.length)
      *entry = span_between(entry->data, span_end(line));
    return true;
  }
  for (int open = span_end(*entry)[-1] == '[';
       open > 0 && !span_starts_with(*rest, "\n") && span_next_line(rest, &line);
       open += brackets_opened(line))
    *entry = span_between(entry->data, span_end(line));
  return true;
}

bool ir_text_is_module(Span line) {
  Span op = ir_first_token(line).text;
  return span_is(op, "module") || span_is(op, "\"builtin.module\"");
}

/// Block labels and closing braces stand at an op's own indentation; its body is deeper.
static bool continues_op(Span line, size_t op_indent) {
  size_t indent = ir_text_indent(line);
  if (indent < op_indent || indent == line.length)
    return false;
  if (indent > op_indent)
    return true;
  IrToken first = ir_first_token(span_between(line.data + indent, span_end(line)));
  return first.kind == IR_BLOCK || ir_token_is(first, '}');
}

Span ir_text_op_at(Span text) {
  size_t indent = ir_text_indent(text);
  Span rest = text, line;
  ir_text_next_entry(&rest, &line);
  for (Span after = rest; ir_text_next_entry(&after, &line) && continues_op(line, indent);)
    rest = after;
  return span_between(text.data, rest.data);
}

static bool is_among_results(IrToken token) {
  return token.kind == IR_VALUE || token.kind == IR_SPACE || token.kind == IR_NUMBER ||
         ir_token_is(token, ',') || ir_token_is(token, ':');
}

Span ir_text_op_name(Span line, bool *has_results) {
  Span rest = span_trim(line), none = {"", 0};
  IrToken token = ir_first_token(rest);
  if (has_results)
    *has_results = token.kind == IR_VALUE;
  if (token.kind == IR_VALUE) {
    while (ir_next_token(&rest, &token) && is_among_results(token))
      continue;
    if (!ir_token_is(token, '='))
      return none;
    rest = span_trim(rest);
  }
  if (!ir_next_token(&rest, &token))
    return none;
  if (token.kind == IR_STRING)
    return span_starts_with(rest, "(") ? ir_token_name(token) : none;
  return token.kind == IR_WORD && !span_starts_with(rest, " = ") ? token.text : none;
}

/// In generic form, the symbol is the attribute `sym_name`.
static Span generic_symbol(Span rest) {
  static const char equals[] = " = ";
  for (IrToken token; ir_next_token(&rest, &token);)
    if (span_is(token.text, "sym_name") && span_starts_with(rest, equals))
      return ir_token_name(
          ir_first_token(span_between(rest.data + strlen(equals), span_end(rest))));
  return (Span){"", 0};
}

static bool is_keyword_or_setting(IrToken token) {
  return token.kind == IR_WORD || token.kind == IR_NUMBER || token.kind == IR_STRING ||
         token.kind == IR_SPACE;
}

/// In custom form, only keywords and their settings stand between the op's name and its symbol.
static Span custom_symbol(Span rest) {
  int depth = 0;
  for (IrToken token; ir_next_token(&rest, &token);) {
    if (ir_token_is(token, '{') || ir_token_is(token, '('))
      depth++;
    else if (depth)
      depth -= ir_token_is(token, '}') || ir_token_is(token, ')');
    else if (token.kind == IR_SYMBOL) // One with a path is only referred to.
      return span_starts_with(rest, "::") ? (Span){"", 0} : ir_token_name(token);
    else if (ir_token_is(token, '@')) // A name in quotes follows.
      return ir_token_name(ir_first_token(rest));
    else if (!is_keyword_or_setting(token))
      break;
  }
  return (Span){"", 0};
}

/// Whether the symbol after this op's name is one that it refers to.
static bool uses_symbol(Span op) {
  return span_find(op, "call") || span_find(op, "launch") || span_find(op, "include");
}

Span ir_text_defined_symbol(Span line) {
  Span rest = span_trim(line), none = {"", 0};
  IrToken op;
  if (!ir_next_token(&rest, &op))
    return none;
  if (op.kind == IR_STRING)
    return generic_symbol(rest);
  if (op.kind != IR_WORD)
    return none;
  Span symbol = custom_symbol(rest);
  return symbol.length && !uses_symbol(op.text) ? symbol : none;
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

static void append_without_locations(GString *out, Span line) {
  int depth = 0;
  IrToken last = {IR_SPACE, {"", 0}}; // The last that is no space.
  for (IrToken token; ir_next_token(&line, &token);) {
    bool is_value = last.kind == IR_PUNCTUATION && strchr("=[<(,:", *last.text.data);
    if (depth) {
      depth += ir_token_is(token, '(') - ir_token_is(token, ')');
    } else if (token.kind == IR_SPACE && span_starts_with(line, "loc(") && !is_value) {
      line = span_between(line.data + strlen("loc("), span_end(line));
      depth = 1;
    } else {
      text_append(token.text, out);
    }
    last = token.kind == IR_SPACE ? last : token;
  }
}

GBytes *ir_text_without_locations(Span text) {
  GString *out = g_string_sized_new(text.length);
  for (Span line; span_next_line(&text, &line); g_string_append_c(out, '\n'))
    if (span_find(line, " loc("))
      append_without_locations(out, line);
    else
      text_append(line, out);
  return g_string_free_to_bytes(out);
}

void ir_text_write_outdented(Span text, MlirStringCallback write, void *data) {
  size_t indent = ir_text_indent(text);
  for (Span line; span_next_line(&text, &line);) {
    write(span_between(line.data + MIN(indent, ir_text_indent(line)), span_end(line)), data);
    write(span_of("\n"), data);
  }
}
