// The shadows of values that are taken apart, put together, loaded or stored.
#include "lib/worker/guards/parts.h"

bool type_has_shadow(LLVMTypeRef type) {
  if (!type_part_count(type))
    return type_is_float(type) || LLVMGetTypeKind(type_element(type)) == LLVMIntegerTypeKind;
  if (LLVMGetTypeKind(type_part(type, 0)) == LLVMPointerTypeKind)
    return false;
  unsigned count = LLVMGetTypeKind(type) == LLVMArrayTypeKind ? 1 : type_part_count(type);
  for (unsigned i = 0; i < count; i++)
    if (type_has_shadow(type_part(type, i)))
      return true;
  return false;
}

LLVMTypeRef shadow_type(const Emitter *emitter, LLVMTypeRef type) {
  LLVMTypeRef mark = LLVMInt32TypeInContext(emitter->context);
  unsigned count = type_part_count(type);
  if (!type_has_shadow(type))
    return mark;
  if (!count)
    return type_like(type, mark);
  if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
    return LLVMArrayType2(shadow_type(emitter, type_part(type, 0)), count);
  g_autofree LLVMTypeRef *parts = g_new(LLVMTypeRef, count);
  for (unsigned i = 0; i < count; i++)
    parts[i] = shadow_type(emitter, type_part(type, i));
  return LLVMStructTypeInContext(emitter->context, parts, count, false);
}

LLVMValueRef shadow_filled(const Emitter *emitter, LLVMValueRef like, Mark mark) {
  return emit_splat(emitter, LLVMConstInt(LLVMInt32TypeInContext(emitter->context), mark, false),
                    LLVMTypeOf(like));
}

LLVMValueRef shadow_worst(const Emitter *emitter, LLVMValueRef shadow) {
  LLVMValueRef worst = LLVMConstNull(LLVMInt32TypeInContext(emitter->context));
  unsigned count = type_part_count(LLVMTypeOf(shadow));
  if (code_is_zero(shadow))
    return worst;
  for (unsigned i = 0; i < count; i++)
    worst = shadow_merge(emitter, worst, LLVMBuildExtractValue(emitter->builder, shadow, i, ""));
  return count ? worst : emit_spread(emitter, shadow, LLVMTypeOf(worst));
}

LLVMValueRef shadow_merge(const Emitter *emitter, LLVMValueRef first, LLVMValueRef second) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMTypeRef type = LLVMTypeOf(first);
  if (code_is_zero(second))
    return first;
  if (type_part_count(type) || type_part_count(LLVMTypeOf(second)))
    second = shadow_worst(emitter, second);
  for (unsigned i = 0; i < type_part_count(type); i++)
    first = LLVMBuildInsertValue(
        builder, first, shadow_merge(emitter, LLVMBuildExtractValue(builder, first, i, ""), second),
        i, "");
  if (type_part_count(type))
    return first;
  second = emit_spread(emitter, second, type);
  if (code_is_zero(first))
    return second;
  return LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntUGT, first, second, ""), first,
                         second, "");
}

static LLVMValueRef clean(const Emitter *emitter, LLVMValueRef value) {
  return LLVMConstNull(shadow_type(emitter, LLVMTypeOf(value)));
}

LLVMValueRef shadow_of_all(const Emitter *emitter, LLVMValueRef instruction,
                           const LLVMValueRef *shadows) {
  LLVMValueRef shadow = clean(emitter, instruction);
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
    shadow = shadow_merge(emitter, shadow, shadows[i]);
  return shadow;
}

static LLVMValueRef shuffle_like(const Emitter *emitter, LLVMValueRef shuffle,
                                 const LLVMValueRef *shadows) {
  unsigned lanes = LLVMGetNumMaskElements(shuffle);
  g_autofree LLVMValueRef *mask = g_new(LLVMValueRef, lanes);
  for (unsigned i = 0; i < lanes; i++)
    mask[i] = LLVMConstInt(LLVMInt32TypeInContext(emitter->context),
                           MAX(LLVMGetMaskValue(shuffle, i), 0), false);
  return LLVMBuildShuffleVector(emitter->builder, shadows[0], shadows[1],
                                LLVMConstVector(mask, lanes), "");
}

/// The part of a shadow at `path`; or with `part`, the shadow with that in its place.
static LLVMValueRef follow(const Emitter *emitter, LLVMValueRef shadow, const unsigned *path,
                           unsigned length, LLVMValueRef part) {
  if (!length)
    return part ?: shadow;
  LLVMValueRef inner =
      length > 1 || !part
          ? follow(emitter, LLVMBuildExtractValue(emitter->builder, shadow, *path, ""), path + 1,
                   length - 1, part)
          : part;
  return part ? LLVMBuildInsertValue(emitter->builder, shadow, inner, *path, "") : inner;
}

static LLVMValueRef shadow_of_part(const Emitter *emitter, LLVMValueRef instruction,
                                   const LLVMValueRef *shadows) {
  bool inserts = LLVMIsAInsertValueInst(instruction);
  const unsigned *path = LLVMGetIndices(instruction);
  unsigned length = LLVMGetNumIndices(instruction);
  LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, 0));
  for (unsigned i = 0; i < length; type = type_part(type, path[i++]))
    if (!type_has_shadow(type))
      return inserts ? shadows[0] : clean(emitter, instruction);
  return follow(emitter, shadows[0], path, length, inserts ? shadows[1] : NULL);
}

LLVMValueRef shadow_of_move(const Emitter *emitter, LLVMValueRef instruction,
                            const LLVMValueRef *shadows) {
  LLVMBuilderRef builder = emitter->builder;
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMSelect:
    return shadow_merge(
        emitter,
        LLVMBuildSelect(builder, LLVMGetOperand(instruction, 0), shadows[1], shadows[2], ""),
        shadows[0]);
  case LLVMExtractElement:
    return shadow_merge(
        emitter, LLVMBuildExtractElement(builder, shadows[0], LLVMGetOperand(instruction, 1), ""),
        shadows[1]);
  case LLVMInsertElement:
    return shadow_merge(
        emitter,
        LLVMBuildInsertElement(builder, shadows[0], shadows[1], LLVMGetOperand(instruction, 2), ""),
        shadows[2]);
  case LLVMShuffleVector:
    return shuffle_like(emitter, instruction, shadows);
  case LLVMExtractValue:
  case LLVMInsertValue:
    return shadow_of_part(emitter, instruction, shadows);
  case LLVMFreeze: // It makes poison some number.
    return type_part_count(LLVMTypeOf(instruction))
               ? shadows[0]
               : EMIT_INTRINSIC(emitter, "llvm.umin", shadows[0],
                                shadow_filled(emitter, shadows[0], MARK_UNKNOWN));
  default:
    return NULL;
  }
}

/// Loads the shadow of the value of a type at a pointer; or with `stored`, stores that.
static LLVMValueRef transfer(const Emitter *emitter, LLVMValueRef pointer, LLVMTypeRef type,
                             LLVMValueRef stored) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMTypeRef form = shadow_type(emitter, type);
  LLVMValueRef shadow = LLVMConstNull(form);
  if (!type_has_shadow(type))
    return shadow;
  for (unsigned i = 0; i < type_part_count(type); i++) {
    LLVMValueRef part =
        transfer(emitter, emit_part_address(emitter, pointer, type, i), type_part(type, i),
                 stored ? LLVMBuildExtractValue(builder, stored, i, "") : NULL);
    shadow = stored ? shadow : LLVMBuildInsertValue(builder, shadow, part, i, "");
  }
  if (type_part_count(type))
    return shadow;
  // Lanes that share bytes share a mark.
  unsigned lanes =
      LLVMSizeOfTypeInBits(emitter->layout, type_element(type)) % 8 ? 0 : type_lanes(type);
  LLVMValueRef size =
      emit_word(emitter, LLVMStoreSizeOfType(emitter->layout, lanes ? type_element(type) : type));
  if (!lanes && stored)
    return EMIT_CALL(emitter, emitter->nothing, marks_set, pointer, size,
                     shadow_worst(emitter, stored));
  if (!lanes)
    return emit_splat(emitter, EMIT_CALL(emitter, type_element(form), marks_at, pointer, size),
                      form);
  Mark *room = g_new(Mark, lanes);
  if (stored)
    emit_store_at(emitter, stored, room);
  EMIT_CALL(emitter, emitter->nothing, stored ? (void *)marks_store : (void *)marks_load, pointer,
            size, emit_word(emitter, lanes), emit_address(emitter, room));
  return stored ?: emit_load_at(emitter, form, room);
}

/// `shadow` is that of what is stored, or of what a load gives where it is masked off.
static LLVMValueRef transfer_masked(const Emitter *emitter, LLVMValueRef call, LLVMTypeRef type,
                                    LLVMValueRef shadow) {
  bool writes = LLVMTypeOf(call) == emitter->nothing;
  LLVMValueRef addresses = emit_lane_addresses(emitter, call);
  if (!addresses) {
    LLVMValueRef lost =
        writes ? shadow_worst(emitter, LLVMBuildSelect(emitter->builder, code_mask(call), shadow,
                                                       LLVMConstNull(LLVMTypeOf(shadow)), ""))
               : EMIT_CALL(emitter, type_element(LLVMTypeOf(shadow)), marks_at,
                           LLVMGetOperand(call, 0), emit_word(emitter, 1));
    EMIT_CALL(emitter, emitter->nothing, marks_let_go, lost);
    return shadow;
  }
  Mark *room = g_new(Mark, type_lanes(type));
  emit_store_at(emitter, shadow, room);
  EMIT_CALL(emitter, emitter->nothing, writes ? (void *)marks_scatter : (void *)marks_gather,
            addresses, emit_word(emitter, LLVMStoreSizeOfType(emitter->layout, type_element(type))),
            emit_word(emitter, type_lanes(type)), emit_address(emitter, room));
  return writes ? shadow : emit_load_at(emitter, LLVMTypeOf(shadow), room);
}

LLVMValueRef shadow_load(const Emitter *emitter, LLVMValueRef load, const LLVMValueRef *shadows) {
  return LLVMIsALoadInst(load) ? transfer(emitter, LLVMGetOperand(load, 0), LLVMTypeOf(load), NULL)
                               : transfer_masked(emitter, load, LLVMTypeOf(load),
                                                 shadows[LLVMGetNumArgOperands(load) - 1]);
}

void shadow_store(const Emitter *emitter, LLVMValueRef store, LLVMValueRef shadow) {
  LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(store, 0));
  if (LLVMIsAStoreInst(store))
    transfer(emitter, LLVMGetOperand(store, 1), type, shadow);
  else
    transfer_masked(emitter, store, type, shadow);
}
