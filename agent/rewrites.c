// The events inside a pass. They are those that lib/worker/mlir has hooks for in mlirsh's own MLIR.
#include <string.h>

#include "agent/agent.h"

/// Enough of what a caller may have put on the stack, such as a driver's configuration.
typedef struct {
  Word words[24];
} Stacked;

#define PARAMETERS Word a, Word b, Word c, Word d, Word e, Word f, Stacked rest
#define PASS_ON(function)                                                                          \
  ((Word (*)(Word, Word, Word, Word, Word, Word, Stacked))(function))(a, b, c, d, e, f, rest)

typedef struct {
  const void *target; // Of the conversion that is under way.
  Op *const *roots;
  size_t root_count;
  bool is_fresh; // Nothing has happened since it began.
} Driver;

static Driver driver;

static bool is_watched(void) {
  return watch & WATCH_REWRITES;
}

/// mlirsh can hear later of an event that `is_idle`, since it need not look at the IR then.
static void tell(AgentMessage message, Op *op, Text text, bool is_idle) {
  driver.is_fresh = false;
  message.waits = !is_idle || !(resumption & RESUME_IN_BULK);
  message.nanoseconds = nanoseconds();
  if (op)
    message.op = ir_describe(op);
  say(message, text);
}

static void tell_plainly(AgentSay kind, bool flag, Op *op) {
  if (is_watched())
    tell((AgentMessage){kind, flag}, op, (Text){0}, false);
}

// ---- A listener that goes before the rewriter's own

/// Places in the virtual table of RewriterBase::Listener, and the first that OpBuilder's lacks.
enum { INSERTED = 2, FOR_REWRITERS = 4, MODIFIED = 5, ERASED = 8, MATCH_FAILURE = 11, METHODS };

typedef struct Listener {
  void *const *table;
  int is_for_rewriters;
  struct Listener *next;
  void *location;
} Listener;

typedef struct {
  void *table, *context;
  Listener *listener;
} Rewriter;

static void tell_refusal(void *location, Callback explain) {
  Storage in_flight, text; // The diagnostic follows its engine, and is never reported.
  CALL(void, NEW_DIAGNOSTIC, Storage *, void *)(&in_flight, location);
  ((void (*)(void *, Word *))explain.call)(explain.data, in_flight.words + 1);
  CALL(void, DIAGNOSTIC_TEXT, Storage *, Word *)(&text, in_flight.words + 1);
  tell((AgentMessage){SAY_REFUSED}, NULL, (Text){(const char *)text.words[0], text.words[1]}, true);
}

static void hear(int method, PARAMETERS) {
  const Listener *self = (const Listener *)a;
  bool is_new = method == INSERTED && !c;
  if (is_watched() && (is_new || method == MODIFIED || method == ERASED))
    tell((AgentMessage){is_new             ? SAY_CREATED
                        : method == ERASED ? SAY_ERASED
                                           : SAY_MODIFIED},
         (Op *)b, (Text){0}, true);
  if (method == MATCH_FAILURE && watch & WATCH_REFUSALS)
    tell_refusal(self->location, (Callback){(void *)c, (void *)d});
  a = (Word)self->next;
  if (self->next && (self->next->is_for_rewriters || method < FOR_REWRITERS))
    PASS_ON(self->next->table[method]);
}

#define METHOD(number)                                                                             \
  static void method_##number(PARAMETERS) {                                                        \
    hear(number, a, b, c, d, e, f, rest);                                                          \
  }
// clang-format off
METHOD(2) METHOD(3) METHOD(4) METHOD(5) METHOD(6) METHOD(7) METHOD(8) METHOD(9) METHOD(10) METHOD(11)
static void *const LISTENER[METHODS] = {
    NULL, NULL, method_2, method_3, method_4, method_5, method_6, method_7, method_8, method_9, method_10, method_11};
// clang-format on

// ---- Patterns and folds

/// mlir::Pattern. In a RewritePattern it follows the virtual table.
typedef struct {
  Word root;
  enum { ROOT_IS_NAME = 1 } root_kind;
  Word context, generated_ops[4];
  Text debug_name;
  Word labels[2];
  Word function; // Of one that was made from a function.
} Pattern;

typedef struct {
  Op *op;
  Callback can_apply, on_failure, on_success;
} Application;

static bool call_back(Callback callback, const Pattern *pattern) {
  return !callback.call ||
         ((bool (*)(void *, const Pattern *))callback.call)(callback.data, pattern);
}

static bool begin_pattern(const Application *self, const Pattern *pattern) {
  if (!call_back(self->can_apply, pattern))
    return false;
  tell((AgentMessage){SAY_PATTERN_BEGIN, driver.target && self->on_success.call,
                      .words = {((const Word *)pattern)[-1],
                                pattern->root_kind == ROOT_IS_NAME ? pattern->root : 0,
                                pattern->function}},
       self->op, pattern->debug_name, true);
  return true;
}

static void fail_pattern(const Application *self, const Pattern *pattern) {
  tell((AgentMessage){SAY_PATTERN_END}, NULL, (Text){0}, true);
  call_back(self->on_failure, pattern);
}

static bool finish_pattern(const Application *self, const Pattern *pattern) {
  if (!call_back(self->on_success, pattern))
    return false;
  tell_plainly(SAY_PATTERN_END, true, NULL);
  return true;
}

static bool name_pattern(const Application *self, const Pattern *pattern) {
  suspect_pattern(pattern->debug_name);
  return call_back(self->can_apply, pattern);
}

static bool apply_patterns(void *applicator, Op *op, Rewriter *rewriter, Callback can_apply,
                           Callback on_failure, Callback on_success) {
  bool (*apply)(void *, Op *, Rewriter *, Callback, Callback, Callback) =
      functions[SYMBOL_APPLY_PATTERNS];
  Application self = {op, can_apply, on_failure, on_success};
  if (!is_watched()) {
    Text outer = suspect_pattern((Text){0});
    bool applied =
        apply(applicator, op, rewriter, (Callback){name_pattern, &self}, on_failure, on_success);
    suspect_pattern(outer);
    return applied;
  }
  Listener listener = {LISTENER, true, rewriter->listener, op->location};
  if (!listener.next || listener.next->table != LISTENER) // A nested legalization has one.
    rewriter->listener = &listener;
  bool applied = apply(applicator, op, rewriter, (Callback){begin_pattern, &self},
                       (Callback){fail_pattern, &self}, (Callback){finish_pattern, &self});
  rewriter->listener = listener.next;
  return applied;
}

typedef struct {
  void *at;
  unsigned count;
} FoldResults;

/// MLIR reads a constant's value with the other overload, which has no hook.
static bool fold(Op *op, FoldResults *results) {
  uint32_t watched = watch;
  watch &= ~WATCH_REWRITES;
  bool folded = CALL(bool, FOLD, Op *, FoldResults *)(op, results);
  watch = watched;
  if (folded)
    tell_plainly(SAY_FOLDED, !results->count, op);
  return folded;
}

// ---- Drivers

static bool tell_deadness(Op *op, bool dead) {
  if (is_watched())
    tell((AgentMessage){SAY_CHECKED_DEAD, dead}, op, (Text){0}, !dead);
  return dead;
}

static bool is_dead(Op *op) {
  return tell_deadness(op, CALL(bool, IS_DEAD, Op *)(op));
}

static bool is_dead_cached(void *cache, Op *op) {
  return tell_deadness(op, CALL(bool, IS_DEAD_CACHED, void *, Op *)(cache, op));
}

static bool simplify_with(SymbolKey key, PARAMETERS) {
  tell_plainly(SAY_SIMPLIFY_BEGIN, false, NULL);
  bool changed = (uint8_t)PASS_ON(functions[key]);
  tell_plainly(SAY_SIMPLIFY_END, changed, NULL);
  return changed;
}

static Word transform(PARAMETERS) {
  tell_plainly(SAY_TRANSFORM_BEGIN, false, (Op *)c);
  Word result = PASS_ON(functions[SYMBOL_TRANSFORM]);
  tell_plainly(SAY_TRANSFORM_END, false, (Op *)c);
  return result;
}

static Word legalize(PARAMETERS) {
  return (is_watched() && resumption & RESUME_ENDING) ||
         (uint8_t)PASS_ON(functions[SYMBOL_LEGALIZE]);
}

static Word drive(SymbolKey key, PARAMETERS) {
  bool has_list = key == SYMBOL_CONVERT_OPS_PARTLY || key == SYMBOL_CONVERT_OPS_FULLY;
  const void *target =
      key == SYMBOL_GREEDY || key == SYMBOL_GREEDY_OPS ? NULL : (void *)(has_list ? c : b);
  // One overload may call another.
  if (!is_watched() || (target && target == driver.target && driver.is_fresh))
    return PASS_ON(functions[key]);
  Driver outer = driver;
  driver.target = target;
  driver.roots = has_list ? (Op **)a : (Op **)&a;
  driver.root_count = has_list ? b : 1;
  tell_plainly(SAY_DRIVER_BEGIN, target, NULL);
  driver.is_fresh = true;
  Word result = PASS_ON(functions[key]);
  driver = outer;
  tell_plainly(SAY_DRIVER_END, false, NULL);
  return result;
}

#define HOOK_THAT(action, key)                                                                     \
  static Word hook_##key(PARAMETERS) {                                                             \
    return action(SYMBOL_##key, a, b, c, d, e, f, rest);                                           \
  }
HOOK_THAT(simplify_with, SIMPLIFY)
HOOK_THAT(simplify_with, ERASE_ALL_DEAD)
HOOK_THAT(drive, GREEDY)
HOOK_THAT(drive, GREEDY_OPS)
HOOK_THAT(drive, CONVERT_PARTLY)
HOOK_THAT(drive, CONVERT_OPS_PARTLY)
HOOK_THAT(drive, CONVERT_FULLY)
HOOK_THAT(drive, CONVERT_OPS_FULLY)

void rewrites_follow_patterns(void) {
  hook(SYMBOL_APPLY_PATTERNS, apply_patterns);
}

void rewrites_start(void) {
  memset(&driver, 0, sizeof driver);
  rewrites_follow_patterns();
  hook(SYMBOL_FOLD, fold);
  hook(SYMBOL_IS_DEAD, is_dead);
  hook(SYMBOL_IS_DEAD_CACHED, is_dead_cached);
  hook(SYMBOL_SIMPLIFY, hook_SIMPLIFY);
  hook(SYMBOL_ERASE_ALL_DEAD, hook_ERASE_ALL_DEAD);
  hook(SYMBOL_TRANSFORM, transform);
  hook(SYMBOL_LEGALIZE, legalize);
  hook(SYMBOL_GREEDY, hook_GREEDY);
  hook(SYMBOL_GREEDY_OPS, hook_GREEDY_OPS);
  hook(SYMBOL_CONVERT_PARTLY, hook_CONVERT_PARTLY);
  hook(SYMBOL_CONVERT_OPS_PARTLY, hook_CONVERT_OPS_PARTLY);
  hook(SYMBOL_CONVERT_FULLY, hook_CONVERT_FULLY);
  hook(SYMBOL_CONVERT_OPS_FULLY, hook_CONVERT_OPS_FULLY);
}

static bool say_legal(Op *op, unsigned depth __attribute__((unused))) {
  say((AgentMessage){SAY_OP, .words = {OP_LEGAL}, .op = ir_describe(op)}, (Text){0});
  return true;
}

static bool say_legality(Op *op, unsigned depth) {
  typedef struct {
    bool is_recursive, is_legal;
  } Verdict;
  Verdict verdict = CALL(Verdict, IS_LEGAL, const void *, Op *)(driver.target, op);
  if (verdict.is_legal && verdict.is_recursive) {
    ir_walk(op, depth, say_legal);
    return false;
  }
  Legality otherwise =
      CALL(bool, IS_ILLEGAL, const void *, Op *)(driver.target, op) ? OP_ILLEGAL : OP_UNDECIDED;
  say((AgentMessage){SAY_OP, .words = {verdict.is_legal ? OP_LEGAL : otherwise},
                     .op = ir_describe(op)},
      (Text){0});
  return true;
}

void rewrites_list_legality(void) {
  for (size_t i = 0; i < driver.root_count; i++)
    ir_walk(driver.roots[i], 0, say_legality);
}
