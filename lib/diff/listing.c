#include "lib/diff/listing.h"

#include <xxhash.h>

#include "lib/irtext/ir_text.h"
#include "lib/irtext/ir_token.h"

/// Text is hashed as a polynomial, so that an alias and its expansion in place give the same value.
typedef struct {
  uint64_t value;
  uint64_t power;
  Mnemonics mnemonics;
} Hash;

typedef struct {
  Span body;
  Hash hash;
  bool hashed;
} Alias;

/// A region, as the indentation shows it.
typedef struct {
  size_t indent;
  guint first_binding;
  guint first_pending;
} Scope;

typedef struct {
  gpointer key;
  int shadowed; // The definition that had this name before, plus one.
} Binding;

/// What each `distinct[N]` is known by.
typedef struct {
  GHashTable *by_number;
  uint64_t next;
} Identities;

typedef struct {
  GArray *lines;
  GArray *names;
  GHashTable *aliases;
  GHashTable *visible; // Definitions, plus one, by the hash of their name.
  GArray *scopes;
  GArray *bindings;
  GArray *pending; // Uses that came before any definition.
  Span text;
  Identities *identities; // Null while distinct attributes are all alike.
} Builder;

static gpointer key_of(Span name) {
  return GSIZE_TO_POINTER(XXH3_64bits(name.data, name.length) | 1);
}

static ListingName *name_at(const Builder *builder, int index) {
  return &g_array_index(builder->names, ListingName, index);
}

static void hash_append(Hash *hash, Hash more) {
  hash->value = hash->value * more.power + more.value;
  hash->power *= more.power;
  hash->mnemonics.hash = hash->mnemonics.hash * more.power + more.mnemonics.hash;
  hash->mnemonics.count += more.mnemonics.count;
}

static void hash_token(const Builder *builder, Hash *hash, IrToken token, int depth);

static Hash hash_alias(const Builder *builder, Alias *alias, int depth) {
  if (!alias->hashed) {
    alias->hashed = true;
    Hash hash = {0, 1};
    Span rest = alias->body;
    if (span_starts_with(rest, "loc(")) // A location's alias is used inside another loc(...).
      rest = span_between(rest.data + strlen("loc("),
                          MAX(span_end(rest) - 1, rest.data + strlen("loc(")));
    for (IrToken token; ir_next_token(&rest, &token);)
      hash_token(builder, &hash, token, depth + 1);
    alias->hash = hash;
  }
  return alias->hash;
}

#define DISTINCT "distinct["

static bool is_distinct_number(const Builder *builder, IrToken token) {
  size_t length = strlen(DISTINCT);
  return token.kind == IR_NUMBER && (size_t)(token.text.data - builder->text.data) >= length &&
         memcmp(token.text.data - length, DISTINCT, length) == 0;
}

static uint64_t identify(Identities *identities, Span number) {
  if (!identities)
    return 1;
  gpointer known = g_hash_table_lookup(identities->by_number, key_of(number));
  if (!known) {
    identities->next++;
    known = key_of((Span){(const char *)&identities->next, sizeof identities->next});
    g_hash_table_insert(identities->by_number, key_of(number), known);
  }
  return GPOINTER_TO_SIZE(known);
}

static void hash_token(const Builder *builder, Hash *hash, IrToken token, int depth) {
  if (token.kind == IR_SPACE || token.kind == IR_COMMENT)
    return;
  Alias *alias = token.kind == IR_ALIAS && depth < 1000
                     ? g_hash_table_lookup(builder->aliases, key_of(token.text))
                     : NULL;
  size_t length = token.kind == IR_VALUE || token.kind == IR_BLOCK ? 1 : token.text.length;
  uint64_t value = is_distinct_number(builder, token) ? identify(builder->identities, token.text)
                                                      : XXH3_64bits(token.text.data, length);
  bool has_parameters =
      span_end(token.text) < span_end(builder->text) && *span_end(token.text) == '<';
  if (token.kind == IR_ALIAS && !alias && has_parameters)
    hash_append(hash, (Hash){.power = 1, .mnemonics = {.count = 1, .hash = value}});
  else
    hash_append(hash,
                alias ? hash_alias(builder, alias, depth) : (Hash){value, 0x9e3779b97f4a7c15});
}

static bool read_alias(Span line, Span *name, Span *body) {
  IrToken token;
  if (span_starts_with(line, " ") || !ir_next_token(&line, &token) || token.kind != IR_ALIAS ||
      !span_starts_with(line, " = "))
    return false;
  *name = token.text;
  *body = span_between(line.data + 3, span_end(line));
  return true;
}

static int lookup(const Builder *builder, Span name) {
  return GPOINTER_TO_INT(g_hash_table_lookup(builder->visible, key_of(name))) - 1;
}

static void define(const Builder *builder, int index) {
  ListingName *name = name_at(builder, index);
  Binding binding = {key_of(name->text), lookup(builder, name->text) + 1};
  g_array_append_val(builder->bindings, binding);
  g_hash_table_insert(builder->visible, binding.key, GINT_TO_POINTER(index + 1));
  name->definition = index;
}

static void open_scope(const Builder *builder, size_t indent) {
  g_array_append_val(builder->scopes,
                     ((Scope){indent, builder->bindings->len, builder->pending->len}));
}

static const Scope *innermost(const Builder *builder) {
  return &g_array_index(builder->scopes, Scope, builder->scopes->len - 1);
}

/// Ties the scope's early uses to what it went on to define, and forgets its names.
static void close_scope(const Builder *builder) {
  Scope scope = *innermost(builder);
  guint kept = scope.first_pending;
  for (guint i = kept; i < builder->pending->len; i++) {
    int index = g_array_index(builder->pending, int, i);
    ListingName *name = name_at(builder, index);
    name->definition = lookup(builder, name->text);
    if (name->definition < 0)
      g_array_index(builder->pending, int, kept++) = index;
  }
  g_array_set_size(builder->pending, kept);
  for (guint i = builder->bindings->len; i-- > scope.first_binding;) {
    const Binding *binding = &g_array_index(builder->bindings, Binding, i);
    g_hash_table_insert(builder->visible, binding->key, GINT_TO_POINTER(binding->shadowed));
  }
  g_array_set_size(builder->bindings, scope.first_binding);
  g_array_set_size(builder->scopes, builder->scopes->len - 1);
}

/// A name in the line that opens a region is one of the region's arguments if the op declares it:
/// it is new, or it is followed by its type or its first value where a use cannot be.
static bool declares(const Builder *builder, const ListingName *name, Span line) {
  Span after = span_between(span_end(name->text), span_end(line));
  if (*name->text.data == '^')
    return false;
  if (lookup(builder, name->text) < 0)
    return span_starts_with(name->text, "%arg") || !g_ascii_isdigit(name->text.data[1]);
  return span_starts_with(name->text, "%arg") && span_starts_with(after, ": ");
}

static void resolve_names(const Builder *builder, Span line, int first, int results,
                          bool is_label) {
  size_t indent = ir_text_indent(line);
  Span content = span_trim(line);
  bool opens = !is_label && ir_text_opens_region(content);
  // A label stands out by one level from the ops of its region.
  while (content.length && innermost(builder)->indent > indent + is_label)
    close_scope(builder);
  int end = (int)builder->names->len;
  for (int i = first; i < first + results; i++)
    define(builder, i);
  if (opens)
    open_scope(builder, indent + 1);
  for (int i = first + results; i < end; i++) {
    ListingName *name = name_at(builder, i);
    if (is_label || (opens && declares(builder, name, line)))
      define(builder, i);
    else if (*name->text.data == '^' || (name->definition = lookup(builder, name->text)) < 0)
      g_array_append_val(builder->pending, i); // Blocks are numbered anew in each region.
  }
}

static void reshape(const Builder *builder, ListingLine *line) {
  Hash hash = {1, 1};
  Span rest = line->text;
  for (IrToken token; ir_next_token(&rest, &token);)
    hash_token(builder, &hash, token, 0);
  line->shape = hash.value;
  line->mnemonics = hash.mnemonics;
}

/// Only now are the lines of aliases hashed, so until now an alias was hashed only if an op led to
/// it.
static void shape_aliases(const Builder *builder) {
  ListingLine *lines = (ListingLine *)builder->lines->data;
  for (guint i = 0; i < builder->lines->len; i++)
    if (lines[i].is_alias) {
      const Alias *alias =
          g_hash_table_lookup(builder->aliases, key_of(ir_first_token(lines[i].text).text));
      lines[i].is_unused = !alias->hashed;
    }
  for (guint i = 0; i < builder->lines->len; i++)
    if (lines[i].is_alias)
      reshape(builder, &lines[i]);
}

static void add_line(const Builder *builder, Span text, int number) {
  ListingLine line = {.text = text, .number = number, .first_name = (int)builder->names->len};
  Span rest = text, name, body;
  line.is_alias = read_alias(text, &name, &body);
  Hash hash = {1, 1};
  int results = 0;
  bool leading = true;
  for (IrToken token; !line.is_alias && ir_next_token(&rest, &token);) {
    hash_token(builder, &hash, token, 0);
    if (token.kind == IR_VALUE || token.kind == IR_BLOCK)
      g_array_append_val(builder->names, ((ListingName){token.text, (int)builder->lines->len, -1}));
    if (leading && span_is(token.text, "="))
      results = (int)builder->names->len - line.first_name;
    leading &= token.kind == IR_VALUE || token.kind == IR_SPACE || token.kind == IR_NUMBER ||
               span_is(token.text, ",") || span_is(token.text, ":");
  }
  line.shape = hash.value;
  line.mnemonics = hash.mnemonics;
  g_array_append_val(builder->lines, line);
  resolve_names(builder, text, line.first_name, results, span_starts_with(span_trim(text), "^"));
}

Listing *listing_new(Span text) {
  g_autoptr(GHashTable) aliases = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) visible = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) scopes = g_array_new(false, false, sizeof(Scope));
  g_autoptr(GArray) bindings = g_array_new(false, false, sizeof(Binding));
  g_autoptr(GArray) pending = g_array_new(false, false, sizeof(int));
  Builder builder = {.lines = g_array_new(false, false, sizeof(ListingLine)),
                     .names = g_array_new(false, false, sizeof(ListingName)),
                     .aliases = aliases,
                     .visible = visible,
                     .scopes = scopes,
                     .bindings = bindings,
                     .pending = pending,
                     .text = text};
  Span line, name, body;
  for (Span rest = text;
       ir_text_next_entry(&rest, &line);) // Locations are defined after their uses.
    if (read_alias(line, &name, &body))
      g_hash_table_insert(aliases, key_of(name), g_memdup2(&(Alias){.body = body}, sizeof(Alias)));
  open_scope(&builder, 0);
  while (text.length && span_end(text)[-1] == '\n')
    text.length--;
  int number = 1;
  for (; ir_text_next_entry(&text, &line); number += MAX(span_count_lines(line), 1))
    add_line(&builder, line, number);
  shape_aliases(&builder);
  while (scopes->len)
    close_scope(&builder);

  Listing *listing = g_new(Listing, 1);
  listing->text = builder.text;
  listing->aliases = g_steal_pointer(&aliases);
  listing->count = (int)builder.lines->len;
  listing->name_count = (int)builder.names->len;
  g_array_append_val(builder.lines,
                     ((ListingLine){.number = number, .first_name = listing->name_count}));
  listing->lines = (ListingLine *)g_array_free(builder.lines, false);
  listing->names = (ListingName *)g_array_free(builder.names, false);
  return listing;
}

GBytes *listing_without_unused(const Listing *listing) {
  GString *out = g_string_sized_new(listing->text.length);
  const char *done = listing->text.data;
  for (int i = 0; i < listing->count; i++) {
    Span line = listing->lines[i].text;
    if (!listing->lines[i].is_unused)
      continue;
    text_append(span_between(done, line.data), out);
    done = MIN(span_end(line) + 1, span_end(listing->text));
  }
  text_append(span_between(done, span_end(listing->text)), out);
  return g_string_free_to_bytes(out);
}

bool listing_has_distinct(const Listing *listing) {
  return listing->text.length && span_find(listing->text, DISTINCT);
}

void listing_identify_distinct(Listing *listing, const int *pairs) {
  if (!listing_has_distinct(listing))
    return;
  g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);
  Identities identities = {by_number};
  Builder builder = {.aliases = listing->aliases, .text = listing->text, .identities = &identities};
  g_autoptr(GList) aliases = g_hash_table_get_values(listing->aliases);
  for (const GList *alias = aliases; alias; alias = alias->next)
    ((Alias *)alias->data)->hashed = false;
  // Paired ops come first, so that an op which only one side has shifts nothing.
  for (int i = 0; i < listing->count; i++)
    if (!listing->lines[i].is_alias && pairs && pairs[i] >= 0) {
      identities.next = (uint64_t)(pairs[i] + 1) << 32;
      reshape(&builder, &listing->lines[i]);
    }
  identities.next = 0;
  for (int i = 0; i < listing->count; i++)
    if (!listing->lines[i].is_alias && (!pairs || pairs[i] < 0))
      reshape(&builder, &listing->lines[i]);
  for (int i = 0; i < listing->count; i++)
    if (listing->lines[i].is_alias)
      reshape(&builder, &listing->lines[i]);
}

void listing_free(Listing *listing) {
  g_hash_table_unref(listing->aliases);
  g_free(listing->lines);
  g_free(listing->names);
  g_free(listing);
}
