#include "lib/irtext/ir_token.h"

static bool is_name_byte(char byte) {
  return g_ascii_isalnum(byte) || byte == '_' || byte == '.' || byte == '$' || (guchar)byte >= 0x80;
}

static const char *skip_name(const char *at, const char *end, bool with_dashes) {
  while (at < end && (is_name_byte(*at) || (with_dashes && *at == '-')))
    at++;
  return at;
}

/// A string may hold megabytes of a constant, so this goes from quote to quote.
static const char *skip_string(const char *open, const char *end) {
  for (const char *quote = open; (quote = memchr(quote + 1, '"', end - quote - 1));) {
    const char *backslashes = quote;
    while (backslashes[-1] == '\\')
      backslashes--;
    if ((quote - backslashes) % 2 == 0)
      return quote + 1;
  }
  return end;
}

bool ir_next_token(Span *rest, IrToken *token) {
  if (!rest->length)
    return false;
  const char *start = rest->data, *end = span_end(*rest), *at = start + 1;
  bool named = at < end && is_name_byte(*at);
  IrTokenKind kind = IR_PUNCTUATION;
  if (*start == ' ' || *start == '\n') {
    kind = IR_SPACE;
    while (at < end && *at == ' ')
      at++;
  } else if (is_name_byte(*start)) {
    kind = g_ascii_isdigit(*start) ? IR_NUMBER : IR_WORD;
    at = skip_name(at, end, false);
  } else if (named && (*start == '%' || *start == '^')) {
    kind = *start == '%' ? IR_VALUE : IR_BLOCK;
    at = skip_name(at, end, !g_ascii_isdigit(*at)); // As in %c-1.
  } else if (named && !g_ascii_isdigit(*at) && (*start == '#' || *start == '!' || *start == '@')) {
    kind = *start == '@' ? IR_SYMBOL : IR_ALIAS;
    at = skip_name(at, end, false);
  } else if (*start == '"') {
    kind = IR_STRING;
    at = skip_string(start, end);
  } else if (*start == '/' && at < end && *at == '/') {
    kind = IR_COMMENT;
    at = end;
  }
  *token = (IrToken){kind, span_between(start, at)};
  *rest = span_between(at, end);
  return true;
}

IrToken ir_first_token(Span line) {
  IrToken token = {IR_SPACE, line};
  ir_next_token(&line, &token);
  return token;
}

Span ir_token_name(IrToken token) {
  if (token.kind != IR_STRING && token.kind != IR_SYMBOL)
    return token.text;
  Span name = span_between(token.text.data + 1, span_end(token.text));
  if (token.kind == IR_STRING && name.length && span_end(name)[-1] == '"')
    name.length--;
  return name;
}
