#include "lib/worker/prove/terms.h"

static GArray *nodes;
static GHashTable *known;

TermNode term_node(Term term) {
  return g_array_index(nodes, TermNode, term);
}

int terms_count(void) {
  return (int)nodes->len;
}

GBytes *terms_copy(void) {
  return g_bytes_new(nodes->data, nodes->len * sizeof(TermNode));
}

static guint hash_term(gconstpointer term) {
  TermNode node = term_node(GPOINTER_TO_INT(term));
  guint hash = (guint)(node.number ^ node.number >> 32) * 257 + node.kind * 131 + node.width;
  for (int i = 0; i < 3; i++)
    hash = hash * 1000003 + node.operands[i];
  return hash;
}

static gboolean are_equal(gconstpointer first, gconstpointer second) {
  TermNode a = term_node(GPOINTER_TO_INT(first)), b = term_node(GPOINTER_TO_INT(second));
  return a.number == b.number && a.kind == b.kind && a.width == b.width &&
         memcmp(a.operands, b.operands, sizeof a.operands) == 0;
}

void terms_reset(void) {
  g_clear_pointer(&nodes, g_array_unref);
  g_clear_pointer(&known, g_hash_table_unref);
  nodes = g_array_new(false, true, sizeof(TermNode));
  known = g_hash_table_new(hash_term, are_equal);
  g_array_set_size(nodes, 1);
  term_constant(1, 0); // NEVER
  term_constant(1, 1); // ALWAYS
}

static Bits all_ones(int width) {
  return ~(Bits)0 >> (128 - width);
}

static __int128 as_signed(Bits number, int width) {
  return (__int128)(number << (128 - width)) >> (128 - width);
}

static int bits_needed(const TermNode *node) {
  TermNode left = term_node(node->operands[0]), right = term_node(node->operands[1]);
  switch (node->kind) {
  case TERM_CONSTANT: {
    int bits = 1;
    for (__int128 rest = as_signed(node->number, node->width); rest != 0 && rest != -1; rest >>= 1)
      bits++;
    return bits;
  }
  case TERM_ADD:
  case TERM_SUB:
    return MAX(left.needed, right.needed) + 1;
  case TERM_MUL:
    return left.needed + right.needed;
  case TERM_AND:
  case TERM_OR:
  case TERM_XOR:
    return MAX(left.needed, right.needed);
  case TERM_SDIV:
  case TERM_ZEXT:
    return (node->kind == TERM_ZEXT ? left.width : left.needed) + 1;
  case TERM_SREM:
  case TERM_ASHR:
  case TERM_SEXT:
  case TERM_TRUNC:
    return left.needed;
  case TERM_CHOOSE:
    return MAX(right.needed, term_node(node->operands[2]).needed);
  default:
    return node->width;
  }
}

static Term intern(TermNode node) {
  int needed = bits_needed(&node);
  node.needed = MIN(needed, node.width);
  Term term = terms_count();
  g_array_append_val(nodes, node);
  Term earlier = GPOINTER_TO_INT(g_hash_table_lookup(known, GINT_TO_POINTER(term)));
  if (earlier)
    g_array_set_size(nodes, term);
  else
    g_hash_table_add(known, GINT_TO_POINTER(term));
  return earlier ?: term;
}

/// The result before it is cut to its width. `width` is that of the first operand.
static Bits compute(TermKind kind, int width, Bits left, Bits right, Bits third) {
  __int128 a = as_signed(left, width), b = as_signed(right, width);
  switch (kind) {
  case TERM_ADD:
    return left + right;
  case TERM_MUL:
    return left * right;
  case TERM_AND:
    return left & right;
  case TERM_OR:
    return left | right;
  case TERM_XOR:
    return left ^ right;
  case TERM_EQ:
    return left == right;
  case TERM_ULT:
    return left < right;
  case TERM_SLT:
    return a < b;
  case TERM_SUB:
    return left - right;
  case TERM_UDIV:
    return right ? left / right : ~(Bits)0;
  case TERM_SDIV:
    return (Bits)(b ? a / b : a < 0 ? 1 : -1);
  case TERM_UREM:
    return right ? left % right : left;
  case TERM_SREM:
    return (Bits)(b ? a % b : a);
  case TERM_SHL:
    return right < (Bits)width ? left << right : 0;
  case TERM_LSHR:
    return right < (Bits)width ? left >> right : 0;
  case TERM_ASHR:
    return (Bits)(a >> MIN(right, (Bits)width - 1));
  case TERM_SEXT:
    return (Bits)a;
  case TERM_CHOOSE:
    return left ? right : third;
  default:
    return left;
  }
}

void terms_evaluate(const uint64_t *variables, Bits *values) {
  values[0] = 0;
  for (Term term = 1; term < terms_count(); term++) {
    TermNode node = term_node(term);
    const Term *from = node.operands;
    Bits value = node.kind == TERM_CONSTANT ? node.number
                 : node.kind == TERM_VARIABLE
                     ? variables[node.number]
                     : compute(node.kind, term_width(from[0]), values[from[0]], values[from[1]],
                               values[from[2]]);
    values[term] = value & all_ones(node.width);
  }
}

Term term_constant(int width, Bits number) {
  return intern(
      (TermNode){.kind = TERM_CONSTANT, .width = width, .number = number & all_ones(width)});
}

Term term_variable(int width, int number) {
  return intern((TermNode){.kind = TERM_VARIABLE, .width = width, .number = (Bits)number});
}

bool term_to_int(Term term, int64_t *number) {
  TermNode node = term_node(term);
  *number = (int64_t)as_signed(node.number, node.width);
  return node.kind == TERM_CONSTANT;
}

/// These two give no term if they know of nothing simpler.
static Term simplify_twins(TermKind kind, Term operand) {
  if (kind == TERM_AND || kind == TERM_OR)
    return operand;
  if (kind == TERM_XOR || kind == TERM_SUB)
    return term_like(operand, 0);
  return kind == TERM_EQ ? ALWAYS : kind == TERM_ULT || kind == TERM_SLT ? NEVER : 0;
}

static Term simplify_with_constant(TermKind kind, Term left, Term right) {
  TermNode node = term_node(left);
  Bits number = term_node(right).number, ones = all_ones(node.width);
  if (kind == TERM_SUB)
    return term_binary(TERM_ADD, left, term_constant(node.width, -number));
  if (number == 0 && (kind == TERM_ADD || kind == TERM_OR || kind == TERM_XOR ||
                      (kind >= TERM_SHL && kind <= TERM_ASHR)))
    return left;
  if ((number == 1 && (kind == TERM_MUL || kind == TERM_UDIV)) ||
      (number == ones && kind == TERM_AND))
    return left;
  if ((number == 0 && (kind == TERM_MUL || kind == TERM_AND)) ||
      (number == ones && kind == TERM_OR))
    return right;
  if (kind == TERM_EQ && node.width == 1)
    return number ? left : term_not(left);
  if (kind == TERM_EQ && term_node(right).needed > node.needed)
    return NEVER;
  if (kind < TERM_EQ && node.kind == kind && term_node(node.operands[1]).kind == TERM_CONSTANT)
    return term_binary(kind, node.operands[0], term_binary(kind, node.operands[1], right));
  return 0;
}

Term term_binary(TermKind kind, Term left, Term right) {
  TermNode a = term_node(left), b = term_node(right);
  int width = kind >= TERM_EQ && kind <= TERM_SLT ? 1 : a.width;
  if (a.kind == TERM_CONSTANT && b.kind == TERM_CONSTANT)
    return term_constant(width, compute(kind, a.width, a.number, b.number, 0));
  if (kind <= TERM_EQ && b.kind != TERM_CONSTANT && (a.kind == TERM_CONSTANT || left > right))
    return term_binary(kind, right, left);
  Term simpler = left == right             ? simplify_twins(kind, left)
                 : b.kind == TERM_CONSTANT ? simplify_with_constant(kind, left, right)
                                           : 0;
  return simpler ?: intern((TermNode){.kind = kind, .width = width, .operands = {left, right}});
}

Term term_choose(Term condition, Term then, Term otherwise) {
  TermNode test = term_node(condition);
  if (condition == ALWAYS || then == otherwise)
    return then;
  if (condition == NEVER)
    return otherwise;
  if (test.kind == TERM_XOR && test.operands[1] == ALWAYS)
    return term_choose(test.operands[0], otherwise, then);
  // A minimum or a maximum has one form, whichever way round it compares.
  if ((test.kind == TERM_ULT || test.kind == TERM_SLT) &&
      test.operands[0] == MAX(then, otherwise) && test.operands[1] == MIN(then, otherwise))
    return term_choose(term_binary(test.kind, test.operands[1], test.operands[0]), otherwise, then);
  if (term_width(then) == 1)
    return term_or(term_and(condition, then), term_and(term_not(condition), otherwise));
  return intern((TermNode){
      .kind = TERM_CHOOSE, .width = term_width(then), .operands = {condition, then, otherwise}});
}

Term term_resize(Term term, int width, bool is_signed) {
  TermNode node = term_node(term);
  TermKind kind = width < node.width ? TERM_TRUNC : is_signed ? TERM_SEXT : TERM_ZEXT;
  if (width == node.width)
    return term;
  if (node.kind == TERM_CONSTANT)
    return term_constant(width, compute(kind, node.width, node.number, 0, 0));
  if (node.kind == kind || node.kind == TERM_ZEXT || (node.kind == TERM_SEXT && kind == TERM_TRUNC))
    return term_resize(node.operands[0], width, node.kind == TERM_SEXT);
  return intern((TermNode){.kind = kind, .width = width, .operands = {term}});
}

void terms_rebuild(Span table, Term *made) {
  for (size_t term = 1; term < table.length / sizeof(TermNode); term++) {
    if (made[term])
      continue;
    TermNode node; // A record does not align its bytes for these.
    memcpy(&node, table.data + term * sizeof node, sizeof node);
    Term left = made[node.operands[0]], right = made[node.operands[1]];
    if (!left)
      made[term] = intern(node);
    else if (!right)
      made[term] = term_resize(left, node.width, node.kind == TERM_SEXT);
    else if (node.kind == TERM_CHOOSE)
      made[term] = term_choose(left, right, made[node.operands[2]]);
    else
      made[term] = term_binary(node.kind, left, right);
  }
}

Term term_unless(Term condition, Term term) {
  if (term_node(condition).kind == TERM_CONSTANT)
    return term;
  g_autoptr(GBytes) table = terms_copy();
  g_autofree Term *made = g_new0(Term, terms_count());
  made[condition] = NEVER;
  for (Term part = condition; part > 0; part--) {
    TermNode node = term_node(part);
    if (made[part] && node.kind == TERM_OR)
      made[node.operands[0]] = made[node.operands[1]] = NEVER;
  }
  terms_rebuild(span_of_bytes(table), made);
  return made[term];
}
