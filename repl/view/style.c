#include "repl/view/style.h"

#include "lib/irtext/ir_token.h"

static const char *const codes[] = {
    [STYLE_STRONG] = "1",        [STYLE_FAINT] = "2",   [STYLE_ERROR] = "1;31",
    [STYLE_WARNING] = "1;35",    [STYLE_NOTE] = "1;36", [STYLE_GOOD] = "32",
    [STYLE_REMOVED] = "31",      [STYLE_ADDED] = "32",  [STYLE_REMOVED_WORD] = "7;31",
    [STYLE_ADDED_WORD] = "7;32", [STYLE_OP] = "1;34",   [STYLE_VALUE] = "36",
    [STYLE_SYMBOL] = "35",       [STYLE_TYPE] = "32",   [STYLE_LITERAL] = "33",
};

void style_append(GString *out, Span text, Style style, bool color) {
  bool styled = color && codes[style] && text.length;
  if (styled)
    g_string_append_c(g_string_append(g_string_append(out, "\x1b["), codes[style]), 'm');
  bool ends_line = styled && span_end(text)[-1] == '\n';
  text_append_visible(out, (Span){text.data, text.length - ends_line});
  if (styled)
    g_string_append(out, ends_line ? "\x1b[0m\n" : "\x1b[0m");
}

static bool is_type(Span word) {
  size_t letters = 0;
  while (letters < word.length && strchr("bfisu", word.data[letters]))
    letters++;
  bool sized = letters && letters < word.length && g_ascii_isdigit(word.data[letters]);
  EACH_STRING (name, STRINGS("index", "tensor", "memref", "vector", "complex", "tuple", "none"))
    sized |= span_is(word, name);
  return sized;
}

/// `seeking_op` is true until the op's name on this line has gone by.
static Style style_of(IrToken token, bool *seeking_op) {
  switch (token.kind) {
  case IR_VALUE:
  case IR_BLOCK:
    *seeking_op &= token.kind == IR_VALUE;
    return STYLE_VALUE;
  case IR_ALIAS:
    *seeking_op = false;
    return token.text.data[0] == '!' ? STYLE_TYPE : STYLE_SYMBOL;
  case IR_SYMBOL:
    return STYLE_SYMBOL;
  case IR_COMMENT:
    return STYLE_FAINT;
  case IR_NUMBER:
    return STYLE_LITERAL;
  case IR_STRING:
  case IR_WORD:
    if (*seeking_op) {
      *seeking_op = false;
      return STYLE_OP;
    }
    return token.kind == IR_STRING ? STYLE_LITERAL : is_type(token.text) ? STYLE_TYPE : STYLE_PLAIN;
  default:
    *seeking_op &= token.text.data[0] != '}';
    return STYLE_PLAIN;
  }
}

void style_append_ir(GString *out, Span ir) {
  for (Span line; span_next_line(&ir, &line); g_string_append_c(out, '\n')) {
    bool seeking_op = true;
    for (IrToken token; ir_next_token(&line, &token);)
      style_append(out, token.text, style_of(token, &seeking_op), true);
  }
}
