#include "lib/irtext/ir_token.h"

static bool is_name_byte(char byte) {
  return g_ascii_isalnum(byte) || byte == '_' || byte == '.' || byte == '$' || (guchar)byte >= 0x80;
}

static const char *skip_name(const char *at, const char *end, bool with_dashes) {
  while (at < end && (is_name_byte(*at) || (with_dashes && *at == '-')))
    at++;
  return at;
}

static const char *skip_string(const char *at, const char *end) {
  for (at++; at < end && *at != '"'; at++)
    at += *at == '\\' && at + 1 < end;
  return MIN(at + 1, end);
}

bool ir_next_token(Span *rest, IrToken *token) {
  if (!rest->length)
    return false;
  const char *start = rest->data, *end = span_end(*rest), *at = start + 1;
  bool named = at < end && is_name_byte(*at);
  IrTokenKind kind = IR_PUNCTUATION;
  if (*start == ' ') {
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
