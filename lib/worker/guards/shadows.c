// Following marks from the instructions that make them, through calls and memory, to those that
// may not get poison. Only the values that one can reach get a shadow.
#include "lib/worker/guards/parts.h"

typedef struct {
  const Emitter *emitter;
  const Rounding *rounding;
  const GPtrArray *instructions;
  GHashTable *own;  // For an instruction, the shadow of the poison that it makes itself.
  GHashTable *next; // For an instruction, the one that followed it before any was added.
  /// The instructions and parameters that can have a mark, and the functions whose results can.
  GHashTable *suspects;
  GHashTable *shadows;
  GHashTable *slots; // For a parameter or a function, the memory through which a call hands it on.
  bool memory_has_marks;
} Tracker;

/// The function with a body that an instruction calls, or null.
static LLVMValueRef target_of(LLVMValueRef instruction) {
  LLVMValueRef callee =
      LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
  return callee && !LLVMIsDeclaration(callee) &&
                 LLVMGetCalledFunctionType(instruction) == LLVMGlobalGetValueType(callee)
             ? callee
             : NULL;
}

static bool is_masked(LLVMValueRef instruction) {
  return g_str_has_prefix(code_callee(instruction), "llvm.masked.");
}

static bool loads(LLVMValueRef instruction) {
  return type_has_shadow(LLVMTypeOf(instruction)) &&
         (LLVMIsALoadInst(instruction) || is_masked(instruction));
}

static bool stores(LLVMValueRef instruction) {
  return LLVMIsAStoreInst(instruction) ||
         (is_masked(instruction) && LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMVoidTypeKind);
}

/// Whether an instruction only hands the marks of its operands on to its result.
static bool hands_on(LLVMValueRef instruction) {
  if (!type_has_shadow(LLVMTypeOf(instruction)))
    return false;
  if (LLVMIsACallInst(instruction))
    return LLVMIsAIntrinsicInst(instruction) ? !is_masked(instruction)
                                             : rounding_is_function(instruction);
  return LLVMIsABinaryOperator(instruction) || LLVMIsAUnaryOperator(instruction) ||
         LLVMIsACastInst(instruction) || LLVMIsACmpInst(instruction) ||
         LLVMIsASelectInst(instruction) || LLVMIsAPHINode(instruction) ||
         LLVMIsAExtractElementInst(instruction) || LLVMIsAInsertElementInst(instruction) ||
         LLVMIsAShuffleVectorInst(instruction) || LLVMIsAExtractValueInst(instruction) ||
         LLVMIsAInsertValueInst(instruction) || LLVMIsAFreezeInst(instruction);
}

/// Vectors and structures are built up from poison, and padded with it, so theirs only counts where
/// it is returned. A store of it leaves the memory unwritten.
static bool is_constant_poison(LLVMValueRef value, LLVMValueRef user) {
  LLVMTypeRef type = LLVMTypeOf(value);
  if (!LLVMIsAReturnInst(user))
    return LLVMIsUndef(value) && type_has_shadow(type) && !type_lanes(type) &&
           !type_part_count(type) && !LLVMIsAStoreInst(user);
  for (int i = 0; (LLVMIsAConstantStruct(value) || LLVMIsAConstantArray(value)) &&
                  i < LLVMGetNumOperands(value);
       i++)
    if (is_constant_poison(LLVMGetOperand(value, i), user))
      return true;
  return LLVMIsUndef(value);
}

// ---- Finding the suspects

/// Adds what can get the mark of `value` from its user to `waiting`.
static void pass_suspicion(Tracker *tracker, LLVMValueRef value, LLVMValueRef user,
                           GPtrArray *waiting) {
  if (!g_hash_table_contains(tracker->next, user))
    return;
  LLVMValueRef target = target_of(user);
  if (LLVMIsAFunction(value) ? target == value : hands_on(user) || (loads(user) && is_masked(user)))
    g_ptr_array_add(waiting, user);
  if (LLVMIsAFunction(value))
    return;
  if (LLVMIsAReturnInst(user) && type_has_shadow(LLVMTypeOf(value)))
    g_ptr_array_add(waiting, code_function_of(user));
  for (unsigned i = 0; target && i < LLVMCountParams(target); i++)
    if (LLVMGetOperand(user, i) == value)
      g_ptr_array_add(waiting, LLVMGetParam(target, i));
  if (!stores(user) || tracker->memory_has_marks || function_is_wrapper(code_function_of(user)))
    return;
  tracker->memory_has_marks = true;
  EACH (struct LLVMOpaqueValue, each, tracker->instructions)
    if (loads(each) && !function_is_wrapper(code_function_of(each)))
      g_ptr_array_add(waiting, each);
}

static LLVMValueRef clean(const Tracker *tracker, LLVMValueRef value) {
  return LLVMConstNull(shadow_type(tracker->emitter, LLVMTypeOf(value)));
}

static LLVMValueRef shadow_of_hazards(const Tracker *tracker, LLVMValueRef instruction,
                                      const Hazards *hazards) {
  const Emitter *emitter = tracker->emitter;
  LLVMValueRef none = clean(tracker, instruction), shadow = none;
  for (const Hazard *hazard = hazards->at; hazard < hazards->at + hazards->count; hazard++) {
    LLVMValueRef cause =
        shadow_filled(emitter, none, mark_of_poison(site_of(instruction), hazard->problem));
    shadow = shadow_merge(emitter, shadow,
                          LLVMBuildSelect(emitter->builder, hazard->happens, cause, none, ""));
  }
  return shadow;
}

static void position_after(const Tracker *tracker, LLVMValueRef instruction) {
  LLVMPositionBuilderBefore(tracker->emitter->builder,
                            g_hash_table_lookup(tracker->next, instruction));
}

/// Emits the shadow of the poison that an instruction makes itself. False if it makes none.
static bool makes_poison(const Tracker *tracker, LLVMValueRef instruction) {
  if (LLVMIsAPHINode(instruction) || type_part_count(LLVMTypeOf(instruction)))
    return false;
  position_after(tracker, instruction);
  Hazards hazards = hazards_of_poison(tracker->emitter, instruction);
  return hazards.count && g_hash_table_insert(tracker->own, instruction,
                                              shadow_of_hazards(tracker, instruction, &hazards));
}

static void find_suspects(Tracker *tracker) {
  g_autoptr(GPtrArray) waiting = g_ptr_array_new();
  EACH (struct LLVMOpaqueValue, each, tracker->instructions) {
    for (int i = 0; i < LLVMGetNumOperands(each); i++)
      if (is_constant_poison(LLVMGetOperand(each, i), each))
        pass_suspicion(tracker, LLVMGetOperand(each, i), each, waiting);
    if (hands_on(each) && (makes_poison(tracker, each) ||
                           (tracker->rounding && rounding_starts_at(tracker->rounding, each))))
      g_ptr_array_add(waiting, each);
  }
  while (waiting->len) {
    LLVMValueRef value = g_ptr_array_steal_index(waiting, waiting->len - 1);
    if (g_hash_table_add(tracker->suspects, value))
      for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        pass_suspicion(tracker, value, LLVMGetUser(use), waiting);
  }
}

// ---- Emitting the shadows

static void *slot_of(const Tracker *tracker, LLVMValueRef owner, LLVMValueRef shadow) {
  if (!g_hash_table_contains(tracker->slots, owner))
    g_hash_table_insert(tracker->slots, owner,
                        g_malloc0(LLVMABISizeOfType(tracker->emitter->layout, LLVMTypeOf(shadow))));
  return g_hash_table_lookup(tracker->slots, owner);
}

/// The slot is left clean, for a caller that does not fill it.
static LLVMValueRef take_from_slot(const Tracker *tracker, LLVMValueRef owner, LLVMValueRef none) {
  LLVMValueRef shadow =
      emit_load_at(tracker->emitter, LLVMTypeOf(none), slot_of(tracker, owner, none));
  emit_store_at(tracker->emitter, none, slot_of(tracker, owner, none));
  return shadow;
}

static LLVMValueRef shadow_of(const Tracker *tracker, LLVMValueRef value);

/// It moves the builder, unless the operand is a constant.
static LLVMValueRef shadow_of_operand(const Tracker *tracker, LLVMValueRef user, unsigned index) {
  LLVMValueRef operand = LLVMGetOperand(user, index);
  if (!is_constant_poison(operand, user))
    return LLVMIsAFunction(operand) ? clean(tracker, operand) : shadow_of(tracker, operand);
  Mark mark = mark_of_poison(site_of(user), "uses a value that is poison");
  return shadow_merge(tracker->emitter, clean(tracker, operand),
                      LLVMConstInt(LLVMInt32TypeInContext(tracker->emitter->context), mark, false));
}

static LLVMValueRef derive(const Tracker *tracker, LLVMValueRef instruction) {
  const Emitter *emitter = tracker->emitter;
  g_autofree LLVMValueRef *shadows = g_new0(LLVMValueRef, MAX(LLVMGetNumOperands(instruction), 3));
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
    shadows[i] = shadow_of_operand(tracker, instruction, i);
  position_after(tracker, instruction);
  if (target_of(instruction))
    return take_from_slot(tracker, target_of(instruction), clean(tracker, instruction));
  if (loads(instruction))
    return shadow_load(emitter, instruction, shadows);
  if (g_str_has_prefix(code_callee(instruction), "llvm.vp.reduce."))
    shadows[1] = LLVMBuildSelect(emitter->builder, LLVMGetOperand(instruction, 2), shadows[1],
                                 LLVMConstNull(LLVMTypeOf(shadows[1])), "");
  // Where rounding decides between two floats that are close, the result is close too.
  bool is_choice = tracker->rounding && LLVMIsASelectInst(instruction) &&
                   type_is_float(LLVMTypeOf(instruction)) && !code_is_zero(shadows[0]);
  LLVMValueRef shadow = is_choice ? NULL : shadow_of_move(emitter, instruction, shadows);
  if (!shadow)
    shadow = tracker->rounding && !type_part_count(LLVMTypeOf(instruction))
                 ? rounding_shadow(emitter, tracker->rounding, instruction, shadows)
                 : shadow_of_all(emitter, instruction, shadows);
  LLVMValueRef own = g_hash_table_lookup(tracker->own, instruction);
  if (!own)
    return shadow;
  // With a position outside the vector, the lane that is picked from a shadow means nothing.
  return LLVMIsAExtractElementInst(instruction) || LLVMIsAInsertElementInst(instruction)
             ? LLVMBuildSelect(emitter->builder, LLVMBuildIsNull(emitter->builder, own, ""), shadow,
                               own, "")
             : shadow_merge(emitter, shadow, own);
}

/// It moves the builder. A phi's shadow gets its operands later.
static LLVMValueRef shadow_of(const Tracker *tracker, LLVMValueRef value) {
  LLVMBuilderRef builder = tracker->emitter->builder;
  if (!g_hash_table_contains(tracker->suspects, value))
    return clean(tracker, value);
  LLVMValueRef shadow = g_hash_table_lookup(tracker->shadows, value);
  if (shadow)
    return shadow;
  if (LLVMIsAPHINode(value)) {
    LLVMPositionBuilderBefore(builder, value);
    shadow = LLVMBuildPhi(builder, LLVMTypeOf(clean(tracker, value)), "");
  } else if (LLVMIsAArgument(value)) {
    LLVMPositionBuilderBefore(
        builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(LLVMGetParamParent(value))));
    shadow = take_from_slot(tracker, value, clean(tracker, value));
  } else {
    shadow = derive(tracker, value);
  }
  g_hash_table_insert(tracker->shadows, value, shadow);
  return shadow;
}

static void report(const Tracker *tracker, void (*receiver)(Mark), LLVMValueRef shadow) {
  const Emitter *emitter = tracker->emitter;
  if (!code_is_zero(shadow))
    EMIT_CALL(emitter, emitter->nothing, receiver, shadow_worst(emitter, shadow));
}

static bool is_only_called(LLVMValueRef function) {
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
    if (target_of(LLVMGetUser(use)) != function)
      return false;
  return true;
}

static bool calls_library(LLVMValueRef instruction) {
  return *code_callee(instruction) && !LLVMIsAIntrinsicInst(instruction);
}

static void guard_store(const Tracker *tracker, LLVMValueRef store, LLVMValueRef shadow) {
  const Emitter *emitter = tracker->emitter;
  position_after(tracker, store);
  if (function_is_wrapper(code_function_of(store)))
    EMIT_CALL(emitter, emitter->nothing, marks_open_results, LLVMGetOperand(store, 1),
              LLVMSizeOf(LLVMTypeOf(LLVMGetOperand(store, 0))));
  shadow_store(emitter, store, shadow);
}

/// For an instruction that does more than to hand marks on.
static void guard_operand(const Tracker *tracker, LLVMValueRef user, unsigned index) {
  LLVMValueRef shadow = shadow_of_operand(tracker, user, index), target = target_of(user);
  if (code_is_zero(shadow) ||
      (loads(user) && is_masked(user) && LLVMGetOperand(user, index) != code_mask(user)))
    return;
  LLVMPositionBuilderBefore(tracker->emitter->builder, user);
  LLVMValueRef heir = LLVMIsAReturnInst(user)                     ? code_function_of(user)
                      : target && index < LLVMCountParams(target) ? LLVMGetParam(target, index)
                                                                  : NULL;
  if (g_hash_table_contains(tracker->suspects, heir) && (target || is_only_called(heir)))
    emit_store_at(tracker->emitter, shadow, slot_of(tracker, heir, shadow));
  else if (stores(user) && !index)
    guard_store(tracker, user, shadow);
  else if (calls_library(user) && !LLVMGetFirstUse(user))
    report(tracker, marks_print, shadow);
  else
    report(tracker,
           type_is_float(LLVMTypeOf(LLVMGetOperand(user, index))) ? marks_let_go : marks_decide,
           shadow);
}

static void guard_uses(const Tracker *tracker, LLVMValueRef user) {
  const Emitter *emitter = tracker->emitter;
  LLVMPositionBuilderBefore(emitter->builder, user);
  Hazards hazards = hazards_at_once(emitter, user);
  if (hazards.count)
    report(tracker, marks_decide, shadow_of_hazards(tracker, user, &hazards));
  if (tracker->rounding && calls_library(user) && !hands_on(user))
    EMIT_CALL(emitter, emitter->nothing, marks_print, clean(tracker, LLVMGetCalledValue(user)));
  if (tracker->rounding && LLVMIsAAtomicRMWInst(user) && type_is_float(LLVMTypeOf(user)))
    report(tracker, marks_let_go, shadow_filled(emitter, user, MARK_UNKNOWN));
  shadow_of(tracker, user); // In this order, the recursion stays shallow.
  bool is_sink = !hands_on(user) && !LLVMIsAExtractValueInst(user);
  for (int i = 0; is_sink && i < LLVMGetNumOperands(user); i++)
    guard_operand(tracker, user, i);
  // To divide by poison is undefined at once.
  if (hazards.count && LLVMIsABinaryOperator(user))
    guard_operand(tracker, user, 1);
}

static void complete_phi(const Tracker *tracker, LLVMValueRef phi) {
  g_autoptr(GHashTable) by_block = g_hash_table_new(NULL, NULL); // A block may come twice.
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
    LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, i);
    LLVMValueRef shadow =
        g_hash_table_lookup(by_block, block) ?: shadow_of_operand(tracker, phi, i);
    g_hash_table_insert(by_block, block, shadow);
    LLVMAddIncoming(shadow_of(tracker, phi), &shadow, &block, 1);
  }
}

void guard_values(const Emitter *emitter, const Rounding *rounding, const GPtrArray *instructions) {
  g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) next = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) suspects = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) shadows = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);
  Tracker tracker = {.emitter = emitter,
                     .rounding = rounding,
                     .instructions = instructions,
                     .own = own,
                     .next = next,
                     .suspects = suspects,
                     .shadows = shadows,
                     .slots = slots};
  EACH (struct LLVMOpaqueValue, each, instructions)
    g_hash_table_insert(next, each, LLVMGetNextInstruction(each));
  find_suspects(&tracker);
  EACH (struct LLVMOpaqueValue, each, instructions)
    guard_uses(&tracker, each);
  EACH (struct LLVMOpaqueValue, each, instructions)
    if (LLVMIsAPHINode(each) && g_hash_table_contains(suspects, each))
      complete_phi(&tracker, each);
}
