#include "lib/irtext/disguise.h"

#include "lib/irtext/ir_token.h"

#define DISGUISE "!mlirsh_opaque."
#define ATTRIBUTE_DISGUISE "#mlirsh_opaque."

/// A memref or vector type whose closing '>' is still to come.
typedef struct {
  const char *keyword;
  int depth; ///< How many '<' were open before its own.
} Holder;

typedef struct {
  Span text;
  GString *out;
  const char *copied; ///< How far `text` has been copied to `out`.
  GArray *holders;    ///< Those that have no prefix yet, outermost first.
  int depth;
} Disguiser;

void disguise_remove(GString *text) {
  g_string_replace(text, DISGUISE, "", 0);
  g_string_replace(text, ATTRIBUTE_DISGUISE, "", 0);
}

/// Where `memref` or `vector` starts in the token before a '<', or null. A shape runs into its
/// element type, so the token may be `4xvector`, or the `xvector` of `?xvector`.
static const char *holder_keyword(Span text, IrToken token) {
  const size_t length = strlen("memref");
  if ((token.kind != IR_WORD && token.kind != IR_NUMBER) || token.text.length < length)
    return NULL;
  Span keyword = {span_end(token.text) - length, length};
  if (!span_is(keyword, "memref") && !span_is(keyword, "vector"))
    return NULL;
  const char *start = keyword.data;
  if (start == token.text.data)
    return start;
  bool follows_size = start - text.data >= 2 && start[-1] == 'x' &&
                      (g_ascii_isdigit(start[-2]) || start[-2] == '?');
  return follows_size ? start : NULL;
}

static void insert(Disguiser *disguiser, const char *place, const char *prefix) {
  text_append(span_between(disguiser->copied, place), disguiser->out);
  g_string_append(disguiser->out, prefix);
  disguiser->copied = place;
}

static void open_angle(Disguiser *disguiser, IrToken previous) {
  // Each parse into one context would give a resource a new name.
  if (span_is(previous.text, "dense_resource") && !disguiser->holders->len)
    insert(disguiser, previous.text.data, ATTRIBUTE_DISGUISE);
  Holder holder = {holder_keyword(disguiser->text, previous), disguiser->depth++};
  if (holder.keyword)
    g_array_append_val(disguiser->holders, holder);
}

static void close_angle(Disguiser *disguiser) {
  GArray *holders = disguiser->holders;
  disguiser->depth--;
  if (holders->len && g_array_index(holders, Holder, holders->len - 1).depth == disguiser->depth)
    g_array_set_size(holders, holders->len - 1);
}

static void prefix_holders(Disguiser *disguiser) {
  for (guint i = 0; i < disguiser->holders->len; i++)
    insert(disguiser, g_array_index(disguiser->holders, Holder, i).keyword, DISGUISE);
  g_array_set_size(disguiser->holders, 0);
}

static void read_line(Disguiser *disguiser, Span line) {
  IrToken previous = {IR_SPACE, {"", 0}};
  for (IrToken token; ir_next_token(&line, &token); previous = token) {
    if (token.kind == IR_COMMENT) // Inside a dialect's own attribute, `//` starts no comment.
      line = span_between(token.text.data + strlen("//"), span_end(token.text));
    else if (token.kind == IR_ALIAS && !span_starts_with(token.text, "#map"))
      prefix_holders(disguiser);
    else if (ir_token_is(token, '<'))
      open_angle(disguiser, previous);
    else if (ir_token_is(token, '>') && !ir_token_is(previous, '-'))
      close_angle(disguiser);
  }
}

GBytes *disguise_types(Span generic) {
  g_autoptr(GArray) holders = g_array_new(false, false, sizeof(Holder));
  Disguiser disguiser = {.text = generic,
                         .out = g_string_sized_new(generic.length),
                         .copied = generic.data,
                         .holders = holders};
  for (Span rest = generic, line; span_next_line(&rest, &line);)
    if (holders->len || span_find(line, "memref<") || span_find(line, "vector<") ||
        span_find(line, "dense_resource<"))
      read_line(&disguiser, line);
  text_append(span_between(disguiser.copied, span_end(generic)), disguiser.out);
  return g_string_free_to_bytes(disguiser.out);
}
