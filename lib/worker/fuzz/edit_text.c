#include "lib/irtext/numbers.h"
#include "lib/protocol/record.h"
#include "lib/support/regex.h"
#include "lib/worker/fuzz/edits.h"

#define INTEGER_TYPE "i\\d+|index"
#define FLOAT_TYPE "b?f(?:16|32|64)"

static const char *any_of(const Editor *editor, const char *const *words) {
  return words[editor_pick(editor, texts_count(words))];
}

/// What the first group of a pattern matches in a text, as Spans. Other matches are passed over.
static GArray *find_all(const char *pattern, Span text) {
  GArray *found = g_array_new(false, false, sizeof(Span));
  EACH_MATCH (match, pattern, text)
    if (match.group[1].data)
      g_array_append_val(found, match.group[1]);
  return found;
}

/// Its data is null if nothing matches.
static Span find_any(const Editor *editor, const char *pattern, Span text) {
  g_autoptr(GArray) found = find_all(pattern, text);
  return found->len ? g_array_index(found, Span, editor_pick(editor, found->len)) : (Span){0};
}

static bool replace(GString *text, Span old, const char *new) {
  if (!old.data || span_is(old, new))
    return false;
  gssize at = old.data - text->str;
  g_string_insert(g_string_erase(text, at, (gssize)old.length), at, new);
  return true;
}

static Span rest_of_line(const char *at) {
  return (Span){at, strcspn(at, "\n")};
}

/// The limits are those of the first integer type after the number.
static char *other_integer(const Editor *editor, Span old, Span another) {
  g_autoptr(GArray) types = find_all("[ x<](" INTEGER_TYPE ")\\b", rest_of_line(old.data));
  guint64 bits =
      types->len ? g_ascii_strtoull(g_array_index(types, Span, 0).data + 1, NULL, 10) : 0;
  guint64 width = bits && bits < 64 ? bits : 64, sign = (guint64)1 << (width - 1),
          value = g_ascii_strtoll(old.data, NULL, 10);
  const guint64 choices[] = {0,         1,         -1,
                             2,         3,         4,
                             -2,        7,         8,
                             value + 1, value - 1, -value,
                             value * 2, value / 2, sign - 1,
                             -sign,     width,     width - 1,
                             sign / 2,  1 - sign,  g_ascii_strtoull(another.data, NULL, 10)};
  return g_strdup_printf("%" G_GINT64_FORMAT,
                         (gint64)choices[editor_pick(editor, G_N_ELEMENTS(choices))]);
}

/// Sizes are left alone, since other ones only give programs that are undefined.
static bool edit_number(const Editor *editor, GString *text) {
  static const char *const FLOATS[] = {"0.0", "-0.0", "1.0",  "-1.0",   "2.0",     "0.5",
                                       "3.0", "-0.5", "-2.0", "1.0e30", "1.0e-30", NULL};
  g_autoptr(GArray) all = numbers_find(span_of_string(text));
  g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(PrintedNumber));
  for (guint i = 0; i < all->len; i++) {
    PrintedNumber number = g_array_index(all, PrintedNumber, i);
    if (number.kind == NUMBER_ELEMENTS) {
      g_autoptr(GArray) elements = numbers_find(number.text);
      if (elements->len)
        g_array_append_val(
            numbers, g_array_index(elements, PrintedNumber, editor_pick(editor, elements->len)));
    } else if (number.kind != NUMBER_SIZE) {
      g_array_append_val(numbers, number);
    }
  }
  if (!numbers->len)
    return false;
  PrintedNumber number = g_array_index(numbers, PrintedNumber, editor_pick(editor, numbers->len));
  Span another = g_array_index(numbers, PrintedNumber, editor_pick(editor, numbers->len)).text;
  bool is_negative = number.text.data > text->str && number.text.data[-1] == '-';
  Span old = span_between(number.text.data - is_negative, span_end(number.text));
  g_autofree char *new = number.kind == NUMBER_FLOAT ? g_strdup(any_of(editor, FLOATS))
                                                     : other_integer(editor, old, another);
  return replace(text, old, new);
}

/// Everywhere, but for the types that attributes are merely stored in.
static bool edit_type(const Editor *editor, GString *text) {
  g_autoptr(GArray) types =
      find_all("\"[^\"]*\"|array<\\w+|\\b(?!value\\b)\\w+ = -?\\d+ : \\w+|(?<=[ x<(])(" INTEGER_TYPE
               "|" FLOAT_TYPE ")\\b",
               span_of_string(text));
  if (!types->len)
    return false;
  g_autofree char *old = span_copy(g_array_index(types, Span, editor_pick(editor, types->len)));
  const char *new =
      any_of(editor, *old == 'i' ? STRINGS("i1", "i4", "i8", "i16", "i32", "i64", "index")
                                 : STRINGS("f16", "bf16", "f32", "f64"));
  g_autoptr(GString) edited = g_string_new(NULL);
  const char *copied = text->str;
  for (guint i = 0; i < types->len; i++) {
    Span type = g_array_index(types, Span, i);
    text_append(span_between(copied, type.data), edited);
    text_append(span_is(type, old) ? span_of(new) : type, edited);
    copied = span_end(type);
  }
  g_string_assign(text, g_string_append(edited, copied)->str);
  return strcmp(old, new) != 0;
}

static bool edit_keyword(const Editor *editor, GString *text) {
  const struct {
    const char *pattern;
    const char *const *words;
  } families[] = {
      {" (floordiv|ceildiv|mod) ", STRINGS("floordiv", "ceildiv", "mod")},
      {"[\\w)] ([-+]) ", STRINGS("+", "-")},
      {" ([>=]=) 0", STRINGS(">=", "==")},
      {"affine_\\w+<[^-:>]*|\\b([ds]\\d)\\b", STRINGS("d0", "d1", "d2", "s0", "s1", "1", "2")},
      {"\\b(true|false)\\b", STRINGS("true", "false")},
      {"overflow<([\\w, ]+)>", STRINGS("none", "nsw", "nuw", "nsw, nuw")},
      {"fastmath<([\\w,]+)>", STRINGS("none", "nnan", "ninf", "nsz")},
      {"predicate = (\\d+)", STRINGS("0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "11", "14")},
  };
  for (int i = 0, first = editor_pick(editor, G_N_ELEMENTS(families));
       i < (int)G_N_ELEMENTS(families); i++) {
    size_t family = (size_t)(first + i) % G_N_ELEMENTS(families);
    Span old = find_any(editor, families[family].pattern, span_of_string(text));
    if (old.data)
      return replace(text, old, any_of(editor, families[family].words));
  }
  return false;
}

/// An attribute such as #vector.kind<add> gets a value that it has elsewhere in the module.
static bool edit_enumeration(const Editor *editor, GString *text) {
  Span old = find_any(editor, "(#[\\w.]+<[\\w ]+>)", span_of_string(text));
  if (!old.data)
    return false;
  g_autofree char *pattern =
      g_strdup_printf("(\\Q%.*s\\E<[\\w ]+>)", (int)strcspn(old.data, "<"), old.data);
  g_autofree char *new = span_copy(find_any(editor, pattern, span_of(editor->whole)));
  return *new && replace(text, old, new);
}

/// Ops that can stand for each other mostly start or end alike, as addi, addf and subi do.
static int likeness(Span a, Span b) {
  size_t start = 0, end = 0, length = MIN(a.length, b.length);
  while (start < length && a.data[start] == b.data[start])
    start++;
  while (end < length && a.data[a.length - 1 - end] == b.data[b.length - 1 - end])
    end++;
  return span_equal(a, b) ? 0 : (int)(start + end);
}

static bool edit_op(const Editor *editor, GString *text) {
  Span old = find_any(editor, "= \"(\\w+\\.[\\w.]+)\"\\(%", span_of_string(text));
  g_autoptr(GPtrArray) siblings = g_ptr_array_new();
  EACH (const char, name, editor->ops)
    if (old.data && strncmp(name, old.data, strcspn(old.data, ".") + 1) == 0)
      g_ptr_array_add(siblings, (gpointer)name);
  const char *best = NULL;
  for (int draws = 1 + editor_pick(editor, 6); siblings->len && draws > 0; draws--) {
    const char *name = siblings->pdata[editor_pick(editor, siblings->len)];
    best = !best || likeness(span_of(name), old) > likeness(span_of(best), old) ? name : best;
  }
  if (best && editor_pick(editor, 2)) // Its sibling may have other properties.
    replace(text, find_any(editor, "( <\\{.*\\}>)", rest_of_line(old.data)), "");
  return best && replace(text, old, best);
}

void edit_text(const Editor *editor, GString *text) {
  enum { TRIES = 6 };
  static bool (*const edits[])(const Editor *, GString *) = {
      edit_number,  edit_number,      edit_number, edit_type, edit_keyword,
      edit_keyword, edit_enumeration, edit_op,     edit_op};
  for (int i = 0; i < TRIES; i++)
    if (edits[editor_pick(editor, G_N_ELEMENTS(edits))](editor, text))
      return;
}
