#include "lib/irtext/namesakes.h"

#include "lib/irtext/ir_text.h"

void namesakes_write(Span text, const GArray *ops, MlirStringCallback write, void *data) {
  guint next = 0;
  for (Span line; ops->len && span_next_line(&text, &line);) {
    while (next < ops->len && line.data >= span_end(g_array_index(ops, Span, next)))
      next++;
    if (is_alias_line(line) ||
        (next < ops->len && line.data >= g_array_index(ops, Span, next).data))
      write(span_between(line.data, text.data), data);
  }
}

GBytes *namesakes_of(Span text, const char *symbol) {
  g_autoptr(GArray) ops = g_array_new(false, false, sizeof(Span));
  for (Span op = ir_text_find_symbol(text, span_of(symbol)); op.length;
       op = ir_text_find_symbol(span_between(span_end(op), span_end(text)), span_of(symbol)))
    g_array_append_val(ops, op);
  GString *kept = g_string_new(NULL);
  namesakes_write(text, ops, text_append, kept);
  return g_string_free_to_bytes(kept);
}
