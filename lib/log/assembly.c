#include "lib/log/assembly.h"

#include "lib/diff/diff.h"
#include "lib/diff/listing.h"
#include "lib/irtext/ir_text.h"
#include "lib/irtext/ir_token.h"

static void set_text(Assembly *assembly, GBytes *text) {
  g_clear_pointer(&assembly->outline, outline_free);
  g_clear_pointer(&assembly->text, g_bytes_unref);
  assembly->text = text;
}

void assembly_clear(Assembly *assembly) {
  set_text(assembly, NULL);
  g_clear_pointer(&assembly->lost, g_hash_table_unref);
}

void assembly_start(Assembly *assembly, Span module) {
  assembly_clear(assembly);
  *assembly = (Assembly){.text = g_bytes_new_static(module.data, module.length),
                         .is_whole = module.length,
                         .lost = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

static Outline *outline_of(Assembly *assembly) {
  return assembly->outline = assembly->outline ?: outline_new(span_of_bytes(assembly->text));
}

/// Appends `op` with its name spelt as in `model`. What is around an op decides whether MLIR prints
/// its dialect: `module` in one place is `builtin.module` in another.
static void append_named_like(GString *out, Span op, Span model) {
  IrToken own = ir_first_token(op), other = ir_first_token(span_trim(model));
  if (own.kind == IR_WORD && other.kind == IR_WORD) {
    text_append(other.text, out);
    op = span_between(span_end(own.text), span_end(op));
  }
  text_append(op, out);
}

/// An op of the module, in the form of a dump of it.
static GBytes *as_dumped(Assembly *assembly, Span op, const LogDump *dump) {
  g_autoptr(GBytes) cut = outline_cut(outline_of(assembly), op);
  GString *out = g_string_new(NULL);
  append_named_like(out, span_of_bytes(cut), dump->text);
  return g_string_free_to_bytes(out);
}

static bool is_same_op(Assembly *assembly, Span op, const LogDump *dump) {
  g_autoptr(GBytes) cut = as_dumped(assembly, op, dump);
  return diff_is_same(span_of_bytes(cut), dump->text);
}

/// The op that a dump shows a version of; empty if that cannot be told. Among namesakes it is the
/// one that holds the same symbol, or else one that is not `taken` and has not changed.
static Span find_op(Assembly *assembly, const LogDump *dump, GHashTable *taken) {
  g_autofree char *key = outline_key_of(dump->text);
  const GArray *ops = outline_find(outline_of(assembly), key);
  if (!ops || ops->len == 1)
    return ops ? g_array_index(ops, Span, 0) : (Span){"", 0};
  g_autoptr(Outline) inside = outline_new(dump->text);
  EACH (const char, held, inside->keys) {
    const GArray *found = outline_find(assembly->outline, held);
    if (!found || found->len != 1 || g_str_has_suffix(held, "@"))
      continue;
    const char *at = g_array_index(found, Span, 0).data;
    for (guint i = ops->len; i-- > 0;) {
      Span op = g_array_index(ops, Span, i);
      if (op.data < at && at < span_end(op))
        return op;
    }
  }
  for (guint i = 0; i < ops->len; i++) {
    Span op = g_array_index(ops, Span, i);
    if (!g_hash_table_contains(taken, op.data) && is_same_op(assembly, op, dump)) {
      g_hash_table_add(taken, (gpointer)op.data);
      return op;
    }
  }
  return (Span){"", 0};
}

/// Those of a dump's op and of the symbols in it.
static GPtrArray *keys_of(const LogDump *dump) {
  GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
  g_ptr_array_add(keys, outline_key_of(dump->text));
  g_autoptr(Outline) inside = outline_new(dump->text);
  EACH (const char, key, inside->keys)
    if (!g_str_has_suffix(key, "@"))
      g_ptr_array_add(keys, g_strdup(key));
  return keys;
}

static void note_lost(Assembly *assembly, const LogDump *dump) {
  assembly->gap = assembly->gap ?: "a dump does not say which of several like ops it shows";
  g_autoptr(GPtrArray) keys = keys_of(dump);
  EACH (const char, key, keys)
    g_hash_table_add(assembly->lost, g_strdup(key));
}

static bool is_lost(const Assembly *assembly, const LogDump *dump) {
  if (!g_hash_table_size(assembly->lost))
    return false;
  g_autoptr(GPtrArray) keys = keys_of(dump);
  EACH (const char, key, keys)
    if (g_hash_table_contains(assembly->lost, key))
      return true;
  return false;
}

typedef struct {
  Span old;
  Span new;
} Swap;

static int by_position(gconstpointer a, gconstpointer b) {
  const char *left = ((const Swap *)a)->old.data, *right = ((const Swap *)b)->old.data;
  return (left > right) - (left < right);
}

static void append_indented(GString *out, Span text, size_t indent) {
  for (Span line; span_next_line(&text, &line);)
    g_string_append_printf(out, "%*s%.*s\n", (int)indent, "", SPAN_ARGS(line));
}

static void make_swaps(Assembly *assembly, GArray *swaps) {
  Span text = span_of_bytes(assembly->text);
  g_array_sort(swaps, by_position);
  GString *out = g_string_sized_new(text.length);
  const char *done = text.data;
  for (guint i = 0; i < swaps->len; i++) {
    Swap swap = g_array_index(swaps, Swap, i);
    if (swap.old.data < done)
      continue;
    text_append(span_between(done, swap.old.data), out);
    g_autoptr(GString) op = g_string_new(NULL);
    append_named_like(op, swap.new, swap.old);
    append_indented(out, span_of_string(op), swap.old.length ? ir_text_indent(swap.old) : 2);
    done = span_end(swap.old);
  }
  text_append(span_between(done, span_end(text)), out);
  set_text(assembly, g_string_free_to_bytes(out));
  assembly->has_parts = true;
}

void assembly_put(Assembly *assembly, const GPtrArray *dumps) {
  g_autoptr(GArray) swaps = g_array_new(false, false, sizeof(Swap));
  g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
  Span end = {span_end(span_of_bytes(assembly->text)), 0};
  EACH (const LogDump, dump, dumps) {
    g_autofree char *key = outline_key_of(dump->text);
    Span op = find_op(assembly, dump, taken);
    if (!op.length && (assembly->is_whole || outline_find(assembly->outline, key))) {
      note_lost(assembly, dump);
    } else if (!op.length || !is_same_op(assembly, op, dump)) {
      g_array_append_val(swaps, ((Swap){op.length ? op : end, dump->text}));
      assembly->mixes_distinct |= span_find(dump->text, "distinct[") != NULL;
    }
  }
  if (swaps->len)
    make_swaps(assembly, swaps);
}

void assembly_lose(Assembly *assembly, const LogDump *dump) {
  assembly->gap =
      "it has only the IR before each pass, and no later dump shows all that a pass left";
  if (!dump->is_top)
    note_lost(assembly, dump);
}

GBytes *assembly_cut(Assembly *assembly, const LogDump *dump, GHashTable *taken) {
  Span op = is_lost(assembly, dump) ? (Span){"", 0} : find_op(assembly, dump, taken);
  return op.length ? as_dumped(assembly, op, dump) : NULL;
}

GBytes *assembly_text(const Assembly *assembly) {
  Span text = span_of_bytes(assembly->text);
  if (!assembly->has_parts)
    return span_to_bytes(text);
  g_autoptr(Listing) listing = listing_new(text);
  return listing_without_unused(listing);
}

const char *assembly_doubt(const Assembly *assembly) {
  if (!assembly->is_whole)
    return "no pass up to there dumped all of it";
  if (assembly->gap || !assembly->mixes_distinct)
    return assembly->gap;
  return "dumps of its parts each number their distinct attributes anew";
}
