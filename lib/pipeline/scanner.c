#include "lib/pipeline/scanner.h"

/// Moves past the string that `quote` opens. In finished text, a lone quote is an ordinary byte.
static void skip_quoted(Scanner *scanner, const char *quote) {
  const char *end = span_end(scanner->rest);
  const char *close = memchr(scanner->rest.data, *quote, scanner->rest.length);
  if (close) {
    scanner->rest = span_between(close + 1, end);
  } else if (scanner->rules & SCAN_UNFINISHED) {
    scanner->rest = span_between(end, end);
    scanner->in_quote = true;
  }
}

static void count_bracket(Scanner *scanner, char bracket) {
  bool is_square = bracket == '[' || bracket == ']';
  if (scanner->braces > 0 || (is_square && !(scanner->rules & SCAN_SQUARE_BRACKETS)))
    return;
  scanner->brackets += bracket == '(' || bracket == '[' ? 1 : -1;
}

const char *scanner_next(Scanner *scanner) {
  if (!scanner->rest.length)
    return NULL;
  const char *at = scanner->rest.data;
  scanner->rest = span_between(at + 1, span_end(scanner->rest));
  switch (*at) {
  case '"':
  case '\'':
    if (scanner->rules & SCAN_QUOTES)
      skip_quoted(scanner, at);
    break;
  case '{':
    scanner->braces++;
    break;
  case '}':
    if (scanner->braces > 0 || !(scanner->rules & SCAN_UNFINISHED))
      scanner->braces--;
    break;
  case '(':
  case ')':
  case '[':
  case ']':
    count_bracket(scanner, *at);
    break;
  default:
    break;
  }
  return at;
}

void scanner_finish(Scanner *scanner) {
  while (scanner->rest.length)
    scanner_next(scanner);
}

bool scanner_is_complete(const Scanner *scanner) {
  return scanner->braces <= 0 && scanner->brackets <= 0 && !scanner->in_quote;
}

const char *scanner_next_space(Scanner *scanner) {
  for (const char *at; (at = scanner_next(scanner));)
    if (scanner->braces <= 0 && g_ascii_isspace(*at))
      return at;
  return NULL;
}

const char *scanner_find_closer(Span text) {
  Scanner scanner = {.rest = text, .rules = SCAN_PIPELINE};
  for (const char *at; (at = scanner_next(&scanner));)
    if (scanner_is_complete(&scanner))
      return at;
  return NULL;
}
