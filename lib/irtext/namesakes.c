#include "lib/irtext/namesakes.h"

#include "lib/irtext/ir_text.h"
#include "lib/irtext/ir_token.h"

static void note_resources(Span line, GHashTable *names) {
  static const char start[] = "dense_resource<";
  for (const char *at; (at = span_find(line, start));) {
    line = span_between(at + strlen(start), span_end(line));
    g_hash_table_add(names, span_copy(ir_first_token(line).text));
  }
}

/// The comma after an entry depends on the others.
static void write_if_used(Span entry, GHashTable *names, MlirStringCallback write, void *data) {
  g_autofree char *name = span_copy(ir_first_token(span_trim(entry)).text);
  if (!g_hash_table_contains(names, name) || !span_find(entry, ": \"0x"))
    return;
  write((Span){entry.data, entry.length - (span_end(entry)[-1] == ',')}, data);
  write(span_of("\n"), data);
}

void namesakes_write(Span text, const GArray *ops, MlirStringCallback write, void *data) {
  g_autoptr(GHashTable) resources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  guint next = 0;
  bool is_in_resources = false;
  for (Span line; ops->len && ir_text_next_entry(&text, &line);) {
    while (next < ops->len && line.data >= span_end(g_array_index(ops, Span, next)))
      next++;
    is_in_resources |= span_is(line, "{-#");
    bool is_in_op = next < ops->len && line.data >= g_array_index(ops, Span, next).data;
    if (is_in_op)
      note_resources(line, resources);
    if (is_in_resources)
      write_if_used(line, resources, write, data);
    else if (is_in_op || ir_text_is_alias(line))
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
