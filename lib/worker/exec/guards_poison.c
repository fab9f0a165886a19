// A value that can be poison has a shadow: for each lane, the number of the cause, or 0.
#include "lib/worker/exec/guards_poison.h"

#include "lib/worker/exec/guards_arithmetic.h"
#include "lib/worker/exec/guards_sites.h"
#include "lib/worker/exec/trap.h"

typedef struct {
  const Site *site; // Null for a constant, which has no place of its own.
  const char *problem;
} Cause;

enum { CONSTANT_POISON = 1 };
static GArray *causes;

static void stop_for_cause(uint32_t number, const Site *user) {
  if (!number)
    return;
  const Cause *cause = &g_array_index(causes, Cause, CLAMP(number, 1, causes->len) - 1);
  trap_stop(RUN_UNDEFINED, site_describe(cause->site ?: user, cause->problem));
}

typedef struct {
  const Emitter *emitter;
  LLVMTypeRef number;
  GHashTable *own;      // For an instruction, the shadow of the poison that it makes itself.
  GHashTable *next;     // For an instruction, the one that followed it before any was added.
  GHashTable *suspects; // The instructions that can be poison.
  GHashTable *shadows;
} Tracker;

static bool is_number(LLVMTypeRef type) {
  return type_is_float(type) || LLVMGetTypeKind(type_element(type)) == LLVMIntegerTypeKind;
}

/// Whether an instruction only hands poison on to its result.
static bool hands_on(LLVMValueRef instruction) {
  if (!is_number(LLVMTypeOf(instruction)))
    return false;
  if (LLVMIsACallInst(instruction))
    return LLVMIsAIntrinsicInst(instruction) && !strstr(code_callee(instruction), ".masked.");
  return LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction) ||
         LLVMIsACastInst(instruction) || LLVMIsACmpInst(instruction) ||
         LLVMIsASelectInst(instruction) || LLVMIsAPHINode(instruction) ||
         LLVMIsAExtractElementInst(instruction) || LLVMIsAInsertElementInst(instruction) ||
         LLVMIsAShuffleVectorInst(instruction);
}

/// Vectors are built up from poison, and padded with it, so theirs does not count.
static bool is_poison_scalar(LLVMValueRef value) {
  return LLVMIsUndef(value) && is_number(LLVMTypeOf(value)) && !type_lanes(LLVMTypeOf(value));
}

static bool holds_poison(LLVMValueRef value) {
  for (int i = 0; (LLVMIsAConstantStruct(value) || LLVMIsAConstantArray(value)) &&
                  i < LLVMGetNumOperands(value);
       i++)
    if (holds_poison(LLVMGetOperand(value, i)))
      return true;
  return LLVMIsUndef(value);
}

static LLVMValueRef clean(const Tracker *tracker, LLVMValueRef value) {
  return LLVMConstNull(type_like(LLVMTypeOf(value), tracker->number));
}

/// Either may be clean in another shape. Where both have a cause, it is the first's.
static LLVMValueRef merge(const Tracker *tracker, LLVMValueRef first, LLVMValueRef second) {
  LLVMBuilderRef builder = tracker->emitter->builder;
  if (code_is_zero(second))
    return first;
  second = emit_spread(tracker->emitter, second, LLVMTypeOf(first));
  if (code_is_zero(first))
    return second;
  return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, first, ""), second, first, "");
}

static LLVMValueRef shadow_of_hazards(const Tracker *tracker, LLVMValueRef instruction,
                                      const Hazards *hazards) {
  LLVMValueRef none = clean(tracker, instruction), shadow = none;
  for (const Hazard *hazard = hazards->at; hazard < hazards->at + hazards->count; hazard++) {
    g_array_append_vals(causes, &(Cause){site_of(instruction), hazard->problem}, 1);
    LLVMValueRef cause = emit_splat(
        tracker->emitter, LLVMConstInt(tracker->number, causes->len, false), LLVMTypeOf(none));
    shadow = merge(tracker, shadow,
                   LLVMBuildSelect(tracker->emitter->builder, hazard->happens, cause, none, ""));
  }
  return shadow;
}

static LLVMValueRef shuffle_like(const Tracker *tracker, LLVMValueRef shuffle,
                                 const LLVMValueRef *shadows) {
  unsigned lanes = LLVMGetNumMaskElements(shuffle);
  g_autofree LLVMValueRef *mask = g_new(LLVMValueRef, lanes);
  for (unsigned i = 0; i < lanes; i++)
    mask[i] = LLVMConstInt(tracker->number, MAX(LLVMGetMaskValue(shuffle, i), 0), false);
  return LLVMBuildShuffleVector(tracker->emitter->builder, shadows[0], shadows[1],
                                LLVMConstVector(mask, lanes), "");
}

/// What an instruction gets from the `shadows` of its operands.
static LLVMValueRef inherit(const Tracker *tracker, LLVMValueRef instruction,
                            const LLVMValueRef *shadows) {
  LLVMBuilderRef builder = tracker->emitter->builder;
  LLVMValueRef shadow = clean(tracker, instruction);
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMSelect:
    return merge(
        tracker, merge(tracker, shadow, shadows[0]),
        LLVMBuildSelect(builder, LLVMGetOperand(instruction, 0), shadows[1], shadows[2], ""));
  case LLVMExtractElement:
    return merge(tracker, shadows[1],
                 LLVMBuildExtractElement(builder, shadows[0], LLVMGetOperand(instruction, 1), ""));
  case LLVMInsertElement:
    return merge(tracker, merge(tracker, shadow, shadows[2]),
                 LLVMBuildInsertElement(builder, shadows[0], shadows[1],
                                        LLVMGetOperand(instruction, 2), ""));
  case LLVMShuffleVector:
    return shuffle_like(tracker, instruction, shadows);
  default:
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
      shadow = merge(tracker, shadow, shadows[i]);
    return shadow;
  }
}

/// It moves the builder. A phi's shadow gets its operands later.
static LLVMValueRef shadow_of(const Tracker *tracker, LLVMValueRef value) {
  LLVMBuilderRef builder = tracker->emitter->builder;
  if (is_poison_scalar(value))
    return LLVMConstInt(tracker->number, CONSTANT_POISON, false);
  if (!g_hash_table_contains(tracker->suspects, value))
    return clean(tracker, value);
  LLVMValueRef shadow = g_hash_table_lookup(tracker->shadows, value);
  if (shadow)
    return shadow;
  if (LLVMIsAPHINode(value)) {
    LLVMPositionBuilderBefore(builder, value);
    shadow = LLVMBuildPhi(builder, LLVMTypeOf(clean(tracker, value)), "");
  } else {
    g_autofree LLVMValueRef *shadows = g_new0(LLVMValueRef, MAX(LLVMGetNumOperands(value), 3));
    for (int i = 0; i < LLVMGetNumOperands(value); i++)
      shadows[i] = shadow_of(tracker, LLVMGetOperand(value, i));
    LLVMPositionBuilderBefore(builder, g_hash_table_lookup(tracker->next, value));
    LLVMValueRef own = g_hash_table_lookup(tracker->own, value) ?: clean(tracker, value);
    // With a position outside the vector, the lane that is picked from a shadow means nothing.
    shadow = LLVMIsAExtractElementInst(value) || LLVMIsAInsertElementInst(value)
                 ? merge(tracker, own, inherit(tracker, value, shadows))
                 : merge(tracker, inherit(tracker, value, shadows), own);
  }
  g_hash_table_insert(tracker->shadows, value, shadow);
  return shadow;
}

static void suspect(const Tracker *tracker, LLVMValueRef instruction) {
  g_autoptr(GPtrArray) waiting = g_ptr_array_new();
  g_ptr_array_add(waiting, instruction);
  while (waiting->len) {
    LLVMValueRef value = g_ptr_array_steal_index(waiting, waiting->len - 1);
    if (g_hash_table_contains(tracker->next, value) && g_hash_table_add(tracker->suspects, value))
      for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        g_ptr_array_add(waiting, LLVMGetUser(use));
  }
}

static void find_own_poison(const Tracker *tracker, LLVMValueRef instruction, LLVMValueRef next) {
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
    if (is_poison_scalar(LLVMGetOperand(instruction, i)))
      suspect(tracker, instruction);
  if (LLVMIsAPHINode(instruction))
    return;
  LLVMPositionBuilderBefore(tracker->emitter->builder, next);
  Hazards hazards = hazards_of_poison(tracker->emitter, instruction);
  if (!hazards.count)
    return;
  g_hash_table_insert(tracker->own, instruction, shadow_of_hazards(tracker, instruction, &hazards));
  suspect(tracker, instruction);
}

static void stop_if_poison(const Tracker *tracker, LLVMValueRef user, LLVMValueRef shadow) {
  const Emitter *emitter = tracker->emitter;
  if (code_is_zero(shadow))
    return;
  LLVMPositionBuilderBefore(emitter->builder, user);
  if (g_str_has_prefix(code_callee(user), "llvm.masked.") && LLVMTypeOf(user) == emitter->nothing &&
      shadow == g_hash_table_lookup(tracker->shadows, LLVMGetOperand(user, 0)))
    shadow = LLVMBuildSelect(emitter->builder, code_mask(user), shadow,
                             LLVMConstNull(LLVMTypeOf(shadow)), "");
  EMIT_CALL(emitter, emitter->nothing, stop_for_cause,
            emit_spread(emitter, shadow, tracker->number), emit_address(emitter, site_of(user)));
}

static void guard_uses(const Tracker *tracker, LLVMValueRef user) {
  LLVMPositionBuilderBefore(tracker->emitter->builder, user);
  Hazards hazards = hazards_at_once(tracker->emitter, user);
  if (hazards.count)
    stop_if_poison(tracker, user, shadow_of_hazards(tracker, user, &hazards));
  if (hands_on(user) || LLVMIsAPHINode(user)) {
    shadow_of(tracker, user); // In this order, the recursion stays shallow.
    return;
  }
  for (int i = 0; i < LLVMGetNumOperands(user); i++) {
    LLVMValueRef operand = LLVMGetOperand(user, i);
    if (LLVMIsAReturnInst(user) && holds_poison(operand))
      stop_if_poison(tracker, user, LLVMConstInt(tracker->number, CONSTANT_POISON, false));
    else if (!LLVMIsAStoreInst(user) || !LLVMIsUndef(operand)) // That leaves memory unwritten.
      stop_if_poison(tracker, user, shadow_of(tracker, operand));
  }
}

static void complete_phi(const Tracker *tracker, LLVMValueRef phi) {
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
    LLVMValueRef shadow = shadow_of(tracker, LLVMGetIncomingValue(phi, i));
    LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, i);
    LLVMAddIncoming(shadow_of(tracker, phi), &shadow, &block, 1);
  }
}

void guard_arithmetic(const Emitter *emitter, const GPtrArray *instructions) {
  if (!causes)
    causes = g_array_append_vals(g_array_new(false, false, sizeof(Cause)),
                                 &(Cause){NULL, "uses a value that is poison"}, 1);
  g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) next = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) suspects = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) shadows = g_hash_table_new(NULL, NULL);
  Tracker tracker = {emitter, LLVMInt32TypeInContext(emitter->context), own, next, suspects,
                     shadows};
  EACH (struct LLVMOpaqueValue, each, instructions)
    if (hands_on(each))
      g_hash_table_insert(next, each, LLVMGetNextInstruction(each));
  EACH (struct LLVMOpaqueValue, each, instructions)
    if (hands_on(each))
      find_own_poison(&tracker, each, g_hash_table_lookup(next, each));
  EACH (struct LLVMOpaqueValue, each, instructions)
    guard_uses(&tracker, each);
  EACH (struct LLVMOpaqueValue, each, instructions)
    if (LLVMIsAPHINode(each) && g_hash_table_contains(suspects, each))
      complete_phi(&tracker, each);
}
