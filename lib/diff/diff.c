// Lines are matched by their shape, which leaves the names out. A matched pair then counts as the
// same only if each name in it leads to definitions that are matched too, so no change of operand
// is hidden however the lines were matched.
#include "lib/diff/diff.h"

#include <xxhash.h>

#include "lib/diff/align.h"
#include "lib/diff/listing.h"
#include "lib/irtext/ir_text.h"

/// The second way of matching seldom wins on a large change, so past this many lines it is skipped.
enum { SECOND_TRY_LIMIT = 20000 };

typedef enum {
  KEY_TEXT,
  KEY_SHAPE,
  KEY_FLOW, // The shape, what the operands were computed from, and what uses the results.
} KeyKind;

typedef struct {
  const Listing *a;
  const Listing *b;
  int *partners; // For each line of a, its line in b or -1.
  int *twins;    // For each definition in a, its definition in b or -1.
} Matching;

static uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 31;
}

static bool is_definition(const Listing *listing, int name) {
  return listing->names[name].definition == name;
}

static uint64_t *flow_keys(const Listing *listing) {
  uint64_t *keys = g_new(uint64_t, listing->count);
  g_autofree uint64_t *users = g_new0(uint64_t, listing->count);
  for (int line = 0; line < listing->count; line++) {
    keys[line] = listing->lines[line].shape;
    for (int i = listing->lines[line].first_name; i < listing->lines[line + 1].first_name; i++) {
      int definition = listing->names[i].definition;
      int from = definition < 0 ? -1 : listing->names[definition].line;
      if (from < 0 || from >= line)
        continue;
      keys[line] = mix(mix(keys[line], keys[from]), definition - listing->lines[from].first_name);
      users[from] = 1;
    }
  }
  for (int line = 0; line < listing->count; line++)
    keys[line] = mix(keys[line], users[line]);
  return keys;
}

/// The lines that are not matched yet, keyed so that only those in the same gap can be.
static GArray *open_items(const Listing *listing, KeyKind kind, const bool *matched) {
  GArray *items = g_array_sized_new(false, false, sizeof(AlignItem), listing->count);
  g_autofree uint64_t *flow = kind == KEY_FLOW ? flow_keys(listing) : NULL;
  uint64_t gap = 0;
  for (int line = 0; line < listing->count; line++) {
    const ListingLine *own = &listing->lines[line];
    uint64_t key = kind == KEY_TEXT ? XXH3_64bits(own->text.data, own->text.length)
                   : flow           ? flow[line]
                                    : own->shape;
    if (matched[line])
      gap++;
    else
      g_array_append_val(items, ((AlignItem){mix(key, gap), line}));
  }
  return items;
}

static bool match_lines(const Matching *matching, KeyKind kind, GError **error) {
  g_autofree bool *in_a = g_new0(bool, matching->a->count + 1);
  g_autofree bool *in_b = g_new0(bool, matching->b->count + 1);
  for (int line = 0; line < matching->a->count; line++)
    if (matching->partners[line] >= 0)
      in_a[line] = in_b[matching->partners[line]] = true;
  g_autoptr(GArray) a = open_items(matching->a, kind, in_a);
  g_autoptr(GArray) b = open_items(matching->b, kind, in_b);
  return align(a, b, matching->partners, error);
}

static GArray *definitions_between(const Listing *listing, int first_line, int end_line) {
  GArray *found = g_array_new(false, false, sizeof(int));
  for (int i = listing->lines[first_line].first_name; i < listing->lines[end_line].first_name; i++)
    if (is_definition(listing, i))
      g_array_append_val(found, i);
  return found;
}

/// A value whose defining line changed is still the same value to its users: each in turn if the
/// change has as many definitions on both sides, and else the last, which is what a lowering
/// yields.
static void twin_gap(const Matching *matching, int a_first, int a_end, int b_first, int b_end) {
  if (a_first == a_end || b_first == b_end)
    return;
  g_autoptr(GArray) a = definitions_between(matching->a, a_first, a_end);
  g_autoptr(GArray) b = definitions_between(matching->b, b_first, b_end);
  guint count = a->len == b->len ? a->len : MIN(MIN(a->len, b->len), 1);
  for (guint i = 1; i <= count; i++)
    matching->twins[g_array_index(a, int, a->len - i)] = g_array_index(b, int, b->len - i);
}

static void find_twins(const Matching *matching) {
  const Listing *a = matching->a, *b = matching->b;
  memset(matching->twins, -1, sizeof(int) * a->name_count);
  int a_gap = 0, b_gap = 0;
  for (int line = 0; line < a->count; line++) {
    int partner = matching->partners[line];
    if (partner < 0)
      continue;
    twin_gap(matching, a_gap, line, b_gap, partner);
    int shift = b->lines[partner].first_name - a->lines[line].first_name;
    for (int i = a->lines[line].first_name; i < a->lines[line + 1].first_name; i++)
      matching->twins[i] = i + shift;
    a_gap = line + 1;
    b_gap = partner + 1;
  }
  twin_gap(matching, a_gap, a->count, b_gap, b->count);
}

/// A name without the number that MLIR gave it: `%cst` of `%cst_3`, and `%` of `%3`; but all of
/// `%c3`.
static Span stem_of(Span name) {
  Span stem = name;
  while (g_ascii_isdigit(span_end(stem)[-1]))
    stem.length--;
  if (span_end(stem)[-1] == '_')
    return (Span){stem.data, stem.length - 1};
  return span_is(stem, "%") || span_is(stem, "%arg") || span_is(stem, "^bb") ? stem : name;
}

/// A new name for a twin is no change only if the op that defines it was kept or merely adjusted.
/// Where another op has taken its place, a use that reads differently is different.
static bool is_only_renamed(const Matching *matching, int old, int new) {
  const ListingName *a = &matching->a->names[old], *b = &matching->b->names[new];
  const ListingLine *from = &matching->a->lines[a->line], *to = &matching->b->lines[b->line];
  return from->shape == to->shape || span_equal(a->text, b->text) ||
         (span_equal(stem_of(a->text), stem_of(b->text)) &&
          span_equal(ir_text_op_name(from->text, NULL), ir_text_op_name(to->text, NULL)));
}

static bool names_agree(const Matching *matching, int line) {
  const Listing *a = matching->a, *b = matching->b;
  int partner = matching->partners[line], k = b->lines[partner].first_name;
  if (!listing_lines_agree(&a->lines[line], &b->lines[partner]) ||
      a->lines[line + 1].first_name - a->lines[line].first_name !=
          b->lines[partner + 1].first_name - k)
    return false;
  for (int i = a->lines[line].first_name; i < a->lines[line + 1].first_name; i++, k++) {
    int old = a->names[i].definition, new = b->names[k].definition;
    if (old < 0 || new < 0 ? old != new || !span_equal(a->names[i].text, b->names[k].text)
                           : matching->twins[old] != new || !is_only_renamed(matching, old, new))
      return false;
  }
  return true;
}

/// Unmatches the pairs whose names disagree, and counts the pairs that are left.
static int check_names(const Matching *matching) {
  find_twins(matching);
  int kept = 0;
  for (int line = 0; line < matching->a->count; line++) {
    if (matching->partners[line] >= 0 && !names_agree(matching, line))
      matching->partners[line] = -1;
    kept += matching->partners[line] >= 0;
  }
  return kept;
}

/// Of neighbours with one shape, the one whose text is its partner's is the likelier survivor.
static void prefer_same_text(const Matching *matching) {
  const ListingLine *a = matching->a->lines;
  int *partners = matching->partners;
  for (int line = matching->a->count - 1; line > 0; line--) {
    if (partners[line] < 0 || partners[line - 1] >= 0 || a[line - 1].shape != a[line].shape)
      continue;
    Span wanted = matching->b->lines[partners[line]].text;
    if (span_equal(a[line - 1].text, wanted) && !span_equal(a[line].text, wanted)) {
      partners[line - 1] = partners[line];
      partners[line] = -1;
    }
  }
}

static int *partners_new(const Listing *listing) {
  return memset(g_new(int, listing->count + 1), -1, sizeof(int) * (listing->count + 1));
}

/// Shapes alone match the most lines, but among lines of one shape they may pick the wrong ones.
/// Data flow tells those apart, but one change alters all that follows from it. The better one
/// wins.
static int *best_partners(const Listing *a, const Listing *b, bool exact, GError **error) {
  g_autofree int *by_shape = partners_new(a);
  g_autofree int *twins = g_new(int, a->name_count + 1);
  Matching matching = {.a = a, .b = b, .partners = by_shape, .twins = twins};
  if (!match_lines(&matching, exact ? KEY_TEXT : KEY_SHAPE, error))
    return NULL;
  prefer_same_text(&matching);
  int matched = 0;
  for (int line = 0; line < a->count; line++)
    matched += by_shape[line] >= 0;
  int kept = exact ? matched : check_names(&matching);
  if (kept == matched || a->count + b->count - 2 * matched > SECOND_TRY_LIMIT)
    return g_steal_pointer(&by_shape);
  g_autofree int *by_flow = matching.partners = partners_new(a);
  if (!match_lines(&matching, KEY_FLOW, error) || !match_lines(&matching, KEY_SHAPE, error))
    return NULL;
  return check_names(&matching) > kept ? g_steal_pointer(&by_flow) : g_steal_pointer(&by_shape);
}

/// A first matching, in which distinct attributes are all alike, shows which stand for each other.
static bool identify_distinct(Listing *a, Listing *b, GError **error) {
  if (!listing_has_distinct(a) || !listing_has_distinct(b))
    return true;
  g_autofree int *in_a = best_partners(a, b, false, error);
  if (!in_a)
    return false;
  g_autofree int *in_b = partners_new(b);
  for (int line = 0; line < a->count; line++)
    if (in_a[line] >= 0)
      in_b[in_a[line]] = in_a[line];
  listing_identify_distinct(a, in_a);
  listing_identify_distinct(b, in_b);
  return true;
}

static gpointer alias_key(const ListingLine *line) {
  return GSIZE_TO_POINTER(mix(line->shape, line->mnemonics.hash));
}

static GHashTable *alias_shapes(const Listing *listing) {
  GHashTable *shapes = g_hash_table_new(NULL, NULL);
  for (int line = 0; line < listing->count; line++)
    if (listing->lines[line].is_alias)
      g_hash_table_add(shapes, alias_key(&listing->lines[line]));
  return shapes;
}

/// Aliases are printed in the order of their first use, so one that only moved has not changed. One
/// that is not used says nothing about the IR. `others` is null in an exact diff.
static bool is_left_out(const ListingLine *line, char mark, GHashTable *others) {
  return others && line->is_alias &&
         (line->is_unused || (mark != ' ' && g_hash_table_contains(others, alias_key(line))));
}

/// Adds a row for each line of the entry that the mark shows.
static void add_rows(Diff *diff, char mark, const ListingLine *old, const ListingLine *new) {
  DiffRow row = {.mark = mark,
                 .old_line = old->number,
                 .new_line = new->number,
                 .is_alias = (mark == '-' ? old : new)->is_alias};
  Span before = old->text, after = new->text;
  do {
    row.old_text = row.new_text = (Span){"", 0};
    span_next_line(&before, &row.old_text);
    span_next_line(&after, &row.new_text);
    g_array_append_val(diff->rows, row);
    diff->removed += mark == '-';
    diff->added += mark == '+';
    row.old_line += mark != '+';
    row.new_line += mark != '-';
  } while ((mark == '-' ? before : after).length);
}

void diff_change_extent(const Diff *diff, guint start, guint *middle, guint *end) {
  for (*middle = start; *middle < diff->rows->len && diff_row(diff, *middle)->mark == '-';)
    ++*middle;
  for (*end = *middle; *end < diff->rows->len && diff_row(diff, *end)->mark == '+';)
    ++*end;
}

/// Lines are set against each other in a change that keeps their number. In any other, only the
/// last are, since a lowering ends with the op that stands for the old one.
static void pair_counterparts(Diff *diff) {
  DiffRow *rows = (DiffRow *)diff->rows->data;
  for (guint start = 0, middle = 0, end = 0; start < diff->rows->len; start = MAX(end, start + 1)) {
    diff_change_extent(diff, start, &middle, &end);
    guint pairs = middle - start == end - middle ? end - middle : middle > start && end > middle;
    for (guint i = 1; i <= pairs; i++) {
      rows[middle - i].counterpart = rows[end - i].new_text;
      rows[end - i].counterpart = rows[middle - i].old_text;
    }
  }
}

Diff *diff_new(Span before, Span after, bool exact, GError **error) {
  g_autoptr(Listing) a = listing_new(before);
  g_autoptr(Listing) b = listing_new(after);
  if (!exact && !identify_distinct(a, b, error))
    return NULL;
  g_autofree int *partners = best_partners(a, b, exact, error);
  if (!partners)
    return NULL;
  g_autoptr(GHashTable) old_aliases = exact ? NULL : alias_shapes(a);
  g_autoptr(GHashTable) new_aliases = exact ? NULL : alias_shapes(b);
  Diff *diff = g_new0(Diff, 1);
  diff->rows = g_array_sized_new(false, false, sizeof(DiffRow), b->count);
  partners[a->count] = b->count;
  for (int i = 0, k = 0; i < a->count || k < b->count;) {
    char mark = (char)(partners[i] < 0 ? '-' : k < partners[i] ? '+' : ' ');
    if (mark == '-' ? !is_left_out(&a->lines[i], mark, new_aliases)
                    : !is_left_out(&b->lines[k], mark, old_aliases))
      add_rows(diff, mark, &a->lines[i], &b->lines[k]);
    i += mark != '+';
    k += mark != '-';
  }
  pair_counterparts(diff);
  return diff;
}

void diff_free(Diff *diff) {
  g_array_unref(diff->rows);
  g_free(diff);
}

bool diff_is_same(Span before, Span after) {
  if (span_equal(before, after))
    return true;
  // Only aliases can make the same IR take another number of lines.
  if (!span_starts_with(before, "#") && !span_starts_with(after, "#") &&
      !span_starts_with(before, "!") && !span_starts_with(after, "!") &&
      span_count_lines(span_trim(before)) != span_count_lines(span_trim(after)))
    return false;
  g_autoptr(Listing) a = listing_new(before);
  g_autoptr(Listing) b = listing_new(after);
  if (a->name_count != b->name_count)
    return false;
  for (int i = 0; i < a->name_count; i++)
    if (a->names[i].definition != b->names[i].definition)
      return false;
  listing_identify_distinct(a, NULL);
  listing_identify_distinct(b, NULL);
  for (int i = 0, k = 0;; i++, k++) {
    while (a->lines[i].is_alias)
      i++;
    while (b->lines[k].is_alias)
      k++;
    if (i == a->count || k == b->count || !listing_lines_agree(&a->lines[i], &b->lines[k]))
      return i == a->count && k == b->count;
  }
}
