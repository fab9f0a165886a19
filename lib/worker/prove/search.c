#include "lib/worker/prove/search.h"

/// How many terms may be evaluated to simplify an input.
enum { SIMPLIFYING_WORK = 2000000 };
enum { SMALL_BITS = 12, FLOAT_ROUNDS = 32 };

static const int64_t plain_numbers[] = {0, 1, 2, -1, 3, -2, 4, 7, 8, 16, 32, 64};

static bool holds(Term condition, Input input) {
  g_autofree Bits *values = g_new(Bits, terms_count());
  terms_evaluate(input.at, values);
  return values[condition];
}

/// The condition, where each variable is a small number. Many of its bits then fall away.
static Term with_small_variables(Term condition) {
  g_autofree Term *made = g_new0(Term, terms_count());
  g_autoptr(GBytes) table = terms_copy();
  for (Term term = 1; term <= condition; term++) {
    TermNode node = term_node(term);
    if (node.kind == TERM_VARIABLE && node.width > SMALL_BITS)
      made[term] = term_resize(term_resize(term, SMALL_BITS, true), node.width, true);
  }
  terms_rebuild(span_of_bytes(table), made);
  return made[condition];
}

static Answer ask_solver(Term condition, Budget *budget, Input input) {
  if (budget->is_brief)
    return solver_find(condition, budget, input.at);
  int64_t kept = budget->effort / 3;
  budget->effort -= kept;
  Answer answer = solver_find(condition, budget, input.at);
  budget->effort += kept;
  if (answer != SOLVER_GAVE_UP ||
      solver_find(with_small_variables(condition), budget, input.at) != SOLVER_FOUND)
    return answer;
  EACH_ITEM (number, input)
    *number = (uint64_t)((int64_t)(*number << (64 - SMALL_BITS)) >> (64 - SMALL_BITS));
  return SOLVER_FOUND;
}

/// Tries numbers that are not far from 1 or -1 as floats of 16, 32 and 64 bits.
static bool holds_for_some_floats(Term condition, Input input) {
  g_autoptr(GRand) chance = g_rand_new_with_seed(1);
  for (int round = 0; round < FLOAT_ROUNDS; round++) {
    EACH_ITEM (number, input)
      for (int part = 0; part < 4; part++)
        *number = *number << 16 | ((g_rand_int(chance) & 0x80ff) + 0x3f80);
    if (holds(condition, input))
      return true;
  }
  return false;
}

Answer search_input(Term condition, Budget *budget, Input input) {
  size_t count = G_N_ELEMENTS(plain_numbers);
  for (size_t round = 0; condition != NEVER && round < 2 * count; round++) {
    for (int i = 0; i < input.count; i++)
      input.at[i] = (uint64_t)plain_numbers[(round + round / count * i) % count];
    if (holds(condition, input))
      return SOLVER_FOUND;
  }
  if (budget->is_brief && condition != NEVER && holds_for_some_floats(condition, input))
    return SOLVER_FOUND;
  Answer answer = ask_solver(condition, budget, input);
  return answer == SOLVER_FOUND && !holds(condition, input) ? SOLVER_GAVE_UP : answer;
}

/// The plain numbers, and then each power of two and the number before it.
static uint64_t candidate(size_t rank) {
  if (rank < G_N_ELEMENTS(plain_numbers))
    return (uint64_t)plain_numbers[rank];
  rank -= G_N_ELEMENTS(plain_numbers);
  return ((uint64_t)1 << rank / 2) - (rank % 2 == 0);
}

void search_simpler_input(Term condition, Input input) {
  size_t candidates = G_N_ELEMENTS(plain_numbers) + 128;
  int tries = SIMPLIFYING_WORK / terms_count();
  // One number may have to shrink before an earlier one can.
  for (int i = 0; i < 2 * input.count; i++) {
    uint64_t *number = &input.at[i % input.count], found = *number;
    bool is_replaced = false;
    for (size_t rank = 0; rank < candidates && !is_replaced && tries-- > 0; rank++) {
      *number = candidate(rank);
      is_replaced = holds(condition, input);
    }
    if (!is_replaced)
      *number = found;
  }
}
