// Whether functions refine their references. One job encodes the references, and another, which
// holds the step's IR, compares.
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/ir/query.h"
#include "lib/worker/prove/behaviour.h"
#include "lib/worker/prove/search.h"
#include "lib/worker/values/values.h"

/// For all functions together. The effort takes about half of the time.
enum { EFFORT = 3000000, MOST_SHARES = 4, MOST_TERMS = 400000 };
/// For a function that cannot be refuted, such as one with floats. Testing has to follow a failure.
enum { BRIEF_EFFORT = 150000 };
static const double SECONDS = 0.95;

static const char UNDEFINED[] = "it is undefined on every input";

static Formula formula_of(const Module *module, const char *name, const char *const *literals) {
  terms_reset();
  Behaviour behaviour = behaviour_of(module, name, literals, INDICES_ANY, true);
  Formula formula = {
      .name = name, .obstacle = behaviour.encoder.obstacle, .indices = behaviour.encoder.indices};
  if (formula.obstacle)
    return formula;
  EACH_ITEM (result, behaviour.results)
    EACH_ITEM (lane, *result) {
      LIST_APPEND(formula.results, lane->value);
      LIST_APPEND(formula.poisons, lane->poison);
    }
  formula.terms = span_of_bytes(terms_copy());
  formula.type = type_text(behaviour.type);
  formula.variables = behaviour.variables;
  formula.undefined = behaviour.encoder.undefined;
  formula.disputed = behaviour.encoder.disputed;
  return formula;
}

HANDLE_QUERY(encode) {
  int terms = 0;
  EACH_STRING (name, request->functions) {
    Formula formula = {.name = name, .obstacle = "the module is too large for the solver"};
    if (terms < MOST_TERMS) {
      formula = formula_of(module, name, request->literals);
      terms += terms_count();
    }
    LIST_APPEND(reply->each, formula);
  }
  return true;
}

/// A function and its reference, over the same variables.
typedef struct {
  const Formula *formula;
  Behaviour now;
  IntList results, poisons; // Of the reference's lanes.
  Term undefined;           // When the reference has undefined behaviour;
  Term spoilt;              // when it has that or returns any poison;
  Term has_value;           // and when it returns something else too.
  Term disputed;            // When either is.
} Pair;

static void add_reference(Pair *pair) {
  const Formula *formula = pair->formula;
  g_autofree Term *made = g_new0(Term, formula->terms.length / sizeof(TermNode));
  for (int i = 0; i < formula->variables.count; i++)
    made[formula->variables.at[i]] = pair->now.variables.at[i];
  terms_rebuild(formula->terms, made);
  EACH_ITEM (result, formula->results)
    LIST_APPEND(pair->results, made[*result]);
  pair->spoilt = pair->undefined = made[formula->undefined];
  pair->has_value = NEVER;
  EACH_ITEM (poison, formula->poisons) {
    LIST_APPEND(pair->poisons, made[*poison]);
    pair->spoilt = term_or(pair->spoilt, made[*poison]);
    pair->has_value = term_or(pair->has_value, term_not(made[*poison]));
  }
  pair->has_value = term_and(pair->has_value, term_not(pair->undefined));
  pair->disputed = term_or(made[formula->disputed], pair->now.encoder.disputed);
}

/// When `excuse` does not hold, and the function has undefined behaviour or loses a number that the
/// reference returns.
static Term goes_wrong(const Pair *pair, Term excuse) {
  Term differs = pair->now.encoder.undefined;
  int next = 0;
  EACH_ITEM (result, pair->now.results)
    for (int i = 0; i < result->count && next < pair->results.count; i++, next++) {
      Lane lane = result->at[i];
      Term is_lost = term_or(lane.poison, term_differs(lane.value, pair->results.at[next]));
      Term counts = excuse == pair->spoilt ? ALWAYS : term_not(pair->poisons.at[next]);
      differs = term_or(differs, term_and(counts, is_lost));
    }
  return term_and(term_not(excuse), term_unless(excuse, differs));
}

static void *allocate(size_t size) {
  return g_aligned_alloc0(1, MAX(size, 1), 64);
}

/// A value of a type that the encoder knows, which holds these constants.
static Value value_of(MlirType type, Lanes lanes) {
  Value value;
  value_init(&value, type, NULL);
  if (value.rank >= 0)
    value_allocate(&value, allocate, NULL);
  g_autofree uint64_t *array = g_new0(uint64_t, lanes.count);
  for (int i = 0; i < lanes.count; i++)
    array_set(array, element_width(&value.element), i, term_node(lanes.at[i].value).number);
  value_write(&value, array);
  return value;
}

static Difference undefined_by(Culprit culprit) {
  g_autofree char *place = location_text(mlirOperationGetLocation(culprit.op));
  return (Difference){
      .kind = NOW_UNDEFINED,
      .now = g_strconcat(op_name(culprit.op), " at ", place, " ", culprit.problem, NULL)};
}

/// `run` is on constants, and `values` are those of the pair's terms on the same. False if they
/// agree.
static bool find_difference(const Pair *pair, const Behaviour *run, const Bits *values,
                            Difference *difference) {
  if (run->encoder.undefined == ALWAYS) {
    *difference = undefined_by(run->encoder.culprit);
    return true;
  }
  for (int position = 0, next = 0; position < run->results.count; position++) {
    Lanes result = run->results.at[position];
    for (int i = 0; i < result.count && next < pair->results.count; i++) {
      uint64_t was = values[pair->results.at[next++]], now = term_node(result.at[i].value).number;
      if (result.at[i].poison == ALWAYS) {
        *difference = undefined_by(result.at[i].culprit);
        return true;
      }
      if (was == now)
        continue;
      Value value = value_of(mlirFunctionTypeGetResult(run->type, position), result);
      *difference = (Difference){.kind = DIFFERENT_NUMBER,
                                 .position = position,
                                 .place = value_cell_name(&value, i),
                                 .was = element_text(&value.element, was),
                                 .now = element_text(&value.element, now)};
      return true;
    }
  }
  return false;
}

static Proof unknown(const char *reason) {
  return (Proof){.outcome = PROOF_UNKNOWN, .reason = reason};
}

static Proof unanswered(Answer answer) {
  return unknown(answer == SOLVER_MISSING ? "the solver, libz3, is not installed"
                                          : "the solver reached its limit");
}

/// Encodes the function again on the input, which tells the op that is to blame.
static Proof refute(const Pair *pair, Input input) {
  g_autofree Bits *values = g_new(Bits, terms_count());
  terms_evaluate(input.at, values);
  GString *literals = g_string_new(NULL);
  LanesList arguments = {0};
  EACH_ITEM (argument, pair->now.arguments) {
    Lanes lanes = {0};
    EACH_ITEM (lane, *argument)
      LIST_APPEND(lanes, lane_of(term_constant(term_width(lane->value), values[lane->value])));
    Value value = value_of(mlirFunctionTypeGetInput(pair->now.type, arguments.count), lanes);
    g_autofree char *text = value_text(&value, true);
    g_string_append_printf(literals, " %s", text);
    LIST_APPEND(arguments, lanes);
  }
  Behaviour run = behaviour_on(pair->now.encoder.module, pair->formula->name, arguments);
  Difference difference;
  if (run.encoder.obstacle || !find_difference(pair, &run, values, &difference))
    return unknown("the solver's counterexample did not hold");
  return (Proof){.outcome = PROOF_REFUTED,
                 .arguments = g_string_free(literals, false),
                 .difference = g_memdup2(&difference, sizeof difference)};
}

static const char *limit_of_proof(const Pair *pair, bool has_value) {
  if (!has_value)
    return "it has no result that is defined, so all that is proved is that it adds no undefined "
           "behaviour";
  if (!pair->now.narrows)
    return NULL;
  return pair->formula->indices == INDICES_SMALL ? "for indices between -2^20 and 2^20"
                                                 : "for indices from 0 to 2^20";
}

/// Where the reference returns some poison, a proof must still keep its other numbers. Testing sets
/// those inputs aside, so they refute nothing.
static Proof decide_with_poison(const Pair *pair, Budget *budget, Input input) {
  Answer answer =
      search_input(term_and(pair->spoilt, goes_wrong(pair, pair->undefined)), budget, input);
  if (answer != SOLVER_IMPOSSIBLE)
    return answer == SOLVER_FOUND ? unknown("it differs only where the reference returns poison")
                                  : unanswered(answer);
  answer = search_input(pair->has_value, budget, input);
  bool has_value = answer == SOLVER_FOUND;
  if (answer == SOLVER_IMPOSSIBLE)
    answer = search_input(term_not(pair->undefined), budget, input);
  if (answer != SOLVER_FOUND)
    return answer == SOLVER_IMPOSSIBLE ? unknown(UNDEFINED) : unanswered(answer);
  return (Proof){
      .outcome = PROOF_HOLDS, .reason = limit_of_proof(pair, has_value), .is_empty = !has_value};
}

static Proof decide(const Pair *pair, Budget *budget) {
  g_autofree uint64_t *numbers = g_new0(uint64_t, pair->now.variables.count + 1);
  Input input = {numbers, pair->now.variables.count + 1}; // The last holds the free choices.
  Term wrong = goes_wrong(pair, pair->spoilt);
  Answer answer = search_input(wrong, budget, input);
  if (answer == SOLVER_IMPOSSIBLE)
    return decide_with_poison(pair, budget, input);
  if (answer == SOLVER_FOUND && pair->disputed == ALWAYS)
    return unknown("it may differ, in a way that the solver cannot judge");
  Term plainly_wrong = term_and(wrong, term_not(pair->disputed));
  if (answer == SOLVER_FOUND && plainly_wrong != wrong)
    answer = search_input(plainly_wrong, budget, input);
  if (answer == SOLVER_IMPOSSIBLE)
    return unknown("it differs only on inputs that passes may assume do not occur");
  if (answer != SOLVER_FOUND)
    return unanswered(answer);
  search_simpler_input(plainly_wrong, input);
  return refute(pair, input);
}

static Proof prove(const Module *module, const Formula *formula, const char *const *literals,
                   Budget *budget) {
  if (formula->obstacle)
    return unknown(formula->obstacle);
  if (solver_clock() > budget->deadline)
    return unanswered(SOLVER_GAVE_UP);
  terms_reset();
  Pair pair = {.formula = formula,
               .now = behaviour_of(module, formula->name, literals, formula->indices, false)};
  if (pair.now.encoder.obstacle)
    return unknown(pair.now.encoder.obstacle);
  g_autofree char *type = type_text(pair.now.type);
  if (strcmp(type, formula->type) != 0)
    return unknown("the function has other arguments or results now");
  add_reference(&pair);
  if (texts_count(literals) && pair.spoilt == ALWAYS) // Testing says what is wrong with them.
    return unknown(UNDEFINED);
  if (pair.disputed != ALWAYS)
    return decide(&pair, budget);
  int64_t effort = MIN(budget->effort, BRIEF_EFFORT);
  Budget brief = {.effort = effort, .deadline = budget->deadline, .is_brief = true};
  Proof proof = decide(&pair, &brief);
  budget->effort -= effort - brief.effort;
  return proof;
}

HANDLE_QUERY(prove) {
  double deadline = solver_clock() + SECONDS;
  int64_t effort = EFFORT;
  int left = 0;
  EACH_ITEM (formula, request->references.each)
    left += !formula->obstacle;
  EACH_ITEM (formula, request->references.each) {
    // Most functions need next to nothing, so one may take more than an equal share.
    int64_t share = effort / CLAMP(left, 1, MOST_SHARES);
    Budget budget = {.effort = share, .deadline = deadline};
    Proof proof = prove(module, formula, request->literals, &budget);
    LIST_APPEND(reply->each, proof);
    effort -= share - budget.effort;
    left -= !formula->obstacle;
  }
  return true;
}
