// The ops that a pass may have run on, in printed IR: those with a symbol or a region.
#ifndef MLIRSH_IRTEXT_OUTLINE_H
#define MLIRSH_IRTEXT_OUTLINE_H

#include "lib/support/text.h"

/// It points into the text. An op's key is its kind and symbol, such as "func@main", which a pass
/// that runs on the op leaves as they are.
typedef struct {
  Span text;
  GPtrArray *keys;     ///< In the order of the text, each once.
  GHashTable *ops;     ///< By key, an array of the Spans of the ops.
  GHashTable *aliases; ///< Their definitions by name, once they are needed.
} Outline;

/// Of the ops inside the op that `text` shows.
Outline *outline_new(Span text);
void outline_free(Outline *outline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outline, outline_free)

/// Null if no op has the key.
static inline const GArray *outline_find(const Outline *outline, const char *key) {
  return g_hash_table_lookup(outline->ops, key);
}

size_t outline_least_indent(const GArray *ops);

/// An op of the text as MLIR would dump it alone: not indented, and with aliases spelt out.
GBytes *outline_cut(Outline *outline, Span op);

/// The text from its op's first line on, after any aliases.
Span outline_first_op(Span text);

char *outline_key(Span op_name, Span symbol);
/// Of the op that `text` shows.
char *outline_key_of(Span text);

/// The key of the first symbol inside the op that `text` shows, or null. It tells namesakes apart.
char *outline_first_symbol(Span text);

#endif
