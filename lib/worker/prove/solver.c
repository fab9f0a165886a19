#include "lib/worker/prove/solver.h"

#include <dlfcn.h>
#include <signal.h>
#include <time.h>
#include <z3.h>

// clang-format off
#define EACH_Z3_FUNCTION(X)                                                                        \
  X(mk_context) X(set_error_handler) X(mk_string_symbol) X(mk_int_symbol) X(mk_bv_sort)            \
  X(mk_const) X(mk_unsigned_int64) X(mk_concat) X(mk_extract) X(mk_sign_ext) X(mk_zero_ext)        \
  X(mk_ite) X(mk_eq) X(mk_and) X(mk_or) X(mk_xor) X(mk_bvadd) X(mk_bvsub) X(mk_bvmul) X(mk_bvand)  \
  X(mk_bvor) X(mk_bvxor) X(mk_bvult) X(mk_bvslt) X(mk_bvudiv) X(mk_bvsdiv) X(mk_bvurem)            \
  X(mk_bvsrem) X(mk_bvshl) X(mk_bvlshr) X(mk_bvashr) X(mk_params) X(params_inc_ref)                \
  X(params_set_uint) X(mk_solver_for_logic) X(solver_inc_ref) X(solver_set_params)                 \
  X(solver_assert) X(interrupt)                                                                    \
  X(solver_check) X(solver_get_model) X(model_inc_ref) X(model_eval) X(get_numeral_uint64)         \
  X(solver_get_statistics) X(stats_inc_ref) X(stats_size) X(stats_get_key) X(stats_get_uint_value)
// clang-format on

static struct {
#define DECLARE(name) __typeof__(Z3_##name) *name; // NOLINT(bugprone-macro-parentheses)
  EACH_Z3_FUNCTION(DECLARE)
} z3;
static Z3_context context;

static bool load(void) {
  void *library = context ? NULL : dlopen(MLIRSH_Z3_LIBRARY, RTLD_LAZY);
  if (!library)
    return context;
  bool is_whole = true;
#define FIND(name) is_whole &= (z3.name = dlsym(library, "Z3_" #name)) != NULL;
  EACH_Z3_FUNCTION(FIND)
  context = is_whole ? z3.mk_context(NULL) : NULL;
  if (context)
    z3.set_error_handler(context, NULL);
  return context;
}

/// A term for Z3, which keeps truth values apart from bit-vectors.
typedef struct {
  Z3_ast bits;
  Z3_ast truth; // For a term of one bit.
} Translation;

static Z3_ast constant(int width, Bits number) {
  Z3_ast low =
      z3.mk_unsigned_int64(context, (uint64_t)number, z3.mk_bv_sort(context, MIN(width, 64)));
  return width > 64 ? z3.mk_concat(context, constant(width - 64, number >> 64), low) : low;
}

static Z3_ast binary(TermKind kind, Z3_ast left, Z3_ast right) {
  Z3_ast (*const makers[])(Z3_context, Z3_ast, Z3_ast) = {
      [TERM_ADD] = z3.mk_bvadd,   [TERM_MUL] = z3.mk_bvmul,   [TERM_AND] = z3.mk_bvand,
      [TERM_OR] = z3.mk_bvor,     [TERM_XOR] = z3.mk_bvxor,   [TERM_EQ] = z3.mk_eq,
      [TERM_ULT] = z3.mk_bvult,   [TERM_SLT] = z3.mk_bvslt,   [TERM_SUB] = z3.mk_bvsub,
      [TERM_UDIV] = z3.mk_bvudiv, [TERM_SDIV] = z3.mk_bvsdiv, [TERM_UREM] = z3.mk_bvurem,
      [TERM_SREM] = z3.mk_bvsrem, [TERM_SHL] = z3.mk_bvshl,   [TERM_LSHR] = z3.mk_bvlshr,
      [TERM_ASHR] = z3.mk_bvashr};
  return makers[kind](context, left, right);
}

/// Null unless the term is best made as a truth value.
static Z3_ast make_truth(const TermNode *node, Translation left, Translation right) {
  if (node->kind >= TERM_EQ && node->kind <= TERM_SLT)
    return binary(node->kind, left.bits, right.bits);
  if (node->width > 1 || node->kind < TERM_AND || node->kind > TERM_XOR)
    return NULL;
  if (node->kind == TERM_XOR)
    return z3.mk_xor(context, left.truth, right.truth);
  return (node->kind == TERM_AND ? z3.mk_and : z3.mk_or)(context, 2,
                                                         (Z3_ast[]){left.truth, right.truth});
}

/// A divider's size is the square of its width, so it gets no more than its operands need.
static Z3_ast make_signed_division(const TermNode *node, Z3_ast left, Z3_ast right) {
  int needed = MAX(term_node(node->operands[0]).needed, term_node(node->operands[1]).needed) + 1;
  if (needed >= node->width)
    return binary(node->kind, left, right);
  return z3.mk_sign_ext(context, node->width - needed,
                        binary(node->kind, z3.mk_extract(context, needed - 1, 0, left),
                               z3.mk_extract(context, needed - 1, 0, right)));
}

static Z3_ast make_bits(const TermNode *node, const Translation *done) {
  Translation left = done[node->operands[0]], right = done[node->operands[1]];
  switch (node->kind) {
  case TERM_CONSTANT:
    return constant(node->width, node->number);
  case TERM_VARIABLE:
    return z3.mk_const(context, z3.mk_int_symbol(context, (int)node->number),
                       z3.mk_bv_sort(context, node->width));
  case TERM_ZEXT:
    return z3.mk_zero_ext(context, node->width - term_width(node->operands[0]), left.bits);
  case TERM_SEXT:
    return z3.mk_sign_ext(context, node->width - term_width(node->operands[0]), left.bits);
  case TERM_TRUNC:
    return z3.mk_extract(context, node->width - 1, 0, left.bits);
  case TERM_CHOOSE:
    return z3.mk_ite(context, left.truth, right.bits, done[node->operands[2]].bits);
  case TERM_SDIV:
  case TERM_SREM:
    return make_signed_division(node, left.bits, right.bits);
  default:
    return binary(node->kind, left.bits, right.bits);
  }
}

/// Gives the translation of each term that `root` is made of.
static Translation *translate(Term root) {
  g_autofree bool *is_used = g_new0(bool, root + 1);
  is_used[root] = true;
  for (Term term = root; term > 0; term--)
    for (int i = 0; is_used[term] && i < 3; i++)
      is_used[term_node(term).operands[i]] = true;
  Translation *done = g_new0(Translation, root + 1);
  for (Term term = 1; term <= root; term++) {
    if (!is_used[term])
      continue;
    TermNode node = term_node(term);
    Z3_ast truth = make_truth(&node, done[node.operands[0]], done[node.operands[1]]);
    Z3_ast bits =
        truth ? z3.mk_ite(context, truth, constant(1, 1), constant(1, 0)) : make_bits(&node, done);
    if (!truth && node.width == 1)
      truth = z3.mk_eq(context, bits, constant(1, 1));
    done[term] = (Translation){.bits = bits, .truth = truth};
  }
  return done;
}

/// The effort since the last call. Z3 counts that of the whole context.
static int64_t effort_spent(Z3_solver solver) {
  static int64_t counted;
  int64_t before = counted;
  Z3_stats statistics = z3.solver_get_statistics(context, solver);
  z3.stats_inc_ref(context, statistics);
  for (unsigned i = 0; i < z3.stats_size(context, statistics); i++)
    if (strcmp(z3.stats_get_key(context, statistics, i), "rlimit count") == 0)
      counted = z3.stats_get_uint_value(context, statistics, i);
  return counted - before;
}

static Z3_solver solver_new(int64_t effort) {
  Z3_solver solver = z3.mk_solver_for_logic(context, z3.mk_string_symbol(context, "QF_BV"));
  z3.solver_inc_ref(context, solver);
  Z3_params limits = z3.mk_params(context);
  z3.params_inc_ref(context, limits);
  z3.params_set_uint(context, limits, z3.mk_string_symbol(context, "rlimit"), (unsigned)effort);
  z3.solver_set_params(context, solver, limits);
  return solver;
}

double solver_clock(void) {
  return (double)clock() / CLOCKS_PER_SEC;
}

static void on_deadline(union sigval unused G_GNUC_UNUSED) {
  z3.interrupt(context);
}

/// Z3's own timeout goes by the wall clock, which would make a verdict depend on the machine's
/// load.
static Z3_lbool check_within(Z3_solver solver, double seconds) {
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_deadline};
  if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) != 0)
    return Z3_L_UNDEF;
  long micros = (long)(seconds * G_USEC_PER_SEC) + 1;
  struct timespec left = {.tv_sec = micros / G_USEC_PER_SEC,
                          .tv_nsec = micros % G_USEC_PER_SEC * 1000};
  timer_settime(timer, 0, &(struct itimerspec){.it_value = left}, NULL);
  Z3_lbool outcome = z3.solver_check(context, solver);
  timer_delete(timer);
  return outcome;
}

Answer solver_find(Term condition, Budget *budget, uint64_t *variables) {
  if (condition == NEVER)
    return SOLVER_IMPOSSIBLE;
  if (!load())
    return SOLVER_MISSING;
  double seconds = budget->deadline - solver_clock();
  if (budget->effort <= 0 || seconds <= 0)
    return SOLVER_GAVE_UP;
  g_autofree Translation *done = translate(condition);
  Z3_solver solver = solver_new(budget->effort);
  z3.solver_assert(context, solver, done[condition].truth);
  Z3_lbool outcome = check_within(solver, seconds);
  budget->effort -= effort_spent(solver);
  if (outcome != Z3_L_TRUE)
    return outcome == Z3_L_FALSE ? SOLVER_IMPOSSIBLE : SOLVER_GAVE_UP;
  Z3_model model = z3.solver_get_model(context, solver);
  if (!model)
    return SOLVER_GAVE_UP;
  z3.model_inc_ref(context, model);
  for (Term term = 1; term <= condition; term++) {
    Z3_ast value = NULL;
    if (done[term].bits && term_node(term).kind == TERM_VARIABLE &&
        z3.model_eval(context, model, done[term].bits, true, &value))
      z3.get_numeral_uint64(context, value, &variables[term_node(term).number]);
  }
  return SOLVER_FOUND;
}
