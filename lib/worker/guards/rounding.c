// Emitting the calls that work out the marks of float instructions.
#include <dlfcn.h>
#include <float.h>
#include <math.h>

#include "lib/worker/guards/bounds.h"
#include "lib/worker/guards/parts.h"

static bool calls_any(LLVMValueRef instruction, const char *const *globs) {
  return text_matches_any(code_callee(instruction), globs);
}

/// MLIR's runtime computes with the floats that LLVM lacks. It takes their bits as integers.
static bool is_emulated(LLVMValueRef call) {
  return g_str_has_prefix(code_callee(call), "_mlir_apfloat_");
}

static bool rounds_emulated(LLVMValueRef call) {
  return is_emulated(call) && strcmp(site_of(call)->op, "arith.extf") != 0 &&
         calls_any(call, STRINGS("*_add", "*_subtract", "*_multiply", "*_divide", "*_convert"));
}

bool rounding_is_function(LLVMValueRef call) {
  const char *callee = code_callee(call);
  if (is_emulated(call))
    return true;
  if (!*callee || !type_is_float(LLVMTypeOf(call)) || !LLVMGetNumArgOperands(call))
    return false;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    if (!type_is_float(LLVMTypeOf(LLVMGetOperand(call, i))))
      return false;
  return dlsym(RTLD_DEFAULT, callee);
}

/// These hand a bound on as it is.
static bool keeps_bounds(LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  return opcode == LLVMFNeg || opcode == LLVMFPExt ||
         calls_any(instruction, STRINGS("llvm.fabs.*", "llvm.max*", "llvm.min*", "*.reduce.fm[ai]*",
                                        "llvm.vector.[eis]*", "llvm.matrix.transpose.*"));
}

static bool is_approximate(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) && !keeps_bounds(instruction) &&
         !calls_any(instruction, STRINGS("*floor*", "*ceil*", "*trunc*", "*round*", "*rint*",
                                         "*nearbyint*", "*copysign*", "fabs*", "fmod*"));
}

static bool may_change(const Rounding *rounding, LLVMValueRef instruction) {
  return site_of(instruction)->precision || rounding->all_may_change;
}

static bool may_give_either_zero(LLVMValueRef instruction) {
  return type_is_float(LLVMTypeOf(instruction)) &&
         (calls_any(instruction, STRINGS("llvm.maxnum.*", "llvm.minnum.*", "*.reduce.fmax.*",
                                         "*.reduce.fmin.*")) ||
          (LLVMCanValueUseFastMathFlags(instruction) && !LLVMIsAPHINode(instruction) &&
           LLVMGetFastMathFlags(instruction) & LLVMFastMathNoSignedZeros));
}

bool rounding_starts_at(const Rounding *rounding, LLVMValueRef instruction) {
  LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  if (may_give_either_zero(instruction))
    return true;
  if (rounds_emulated(instruction))
    return may_change(rounding, instruction);
  return type_is_float(LLVMTypeOf(instruction)) && may_change(rounding, instruction) &&
         (opcode == LLVMFAdd || opcode == LLVMFSub || opcode == LLVMFMul || opcode == LLVMFDiv ||
          opcode == LLVMFPTrunc || is_approximate(instruction));
}

/// An instruction whose mark is being emitted.
typedef struct {
  const Emitter *emitter;
  const Rounding *rounding;
  LLVMValueRef instruction;
  const LLVMValueRef *shadows;
} Subject;

static Operation operation_of(const Subject *subject, Rule rule) {
  static const struct {
    int precision, exponent;
  } formats[] = {[LLVMHalfTypeKind] = {11, 16},
                 [LLVMBFloatTypeKind] = {8, FLT_MAX_EXP},
                 [LLVMFloatTypeKind] = {FLT_MANT_DIG, FLT_MAX_EXP},
                 [LLVMDoubleTypeKind] = {DBL_MANT_DIG, DBL_MAX_EXP}};
  LLVMValueRef instruction = subject->instruction;
  LLVMTypeKind kind = LLVMGetTypeKind(type_element(LLVMTypeOf(instruction)));
  kind = formats[kind].precision ? kind : LLVMDoubleTypeKind;
  int precision = MIN(formats[kind].precision, site_of(instruction)->precision ?: DBL_MANT_DIG);
  return (Operation){.rule = rule,
                     .unit = ldexp(1, -precision),
                     .least = ldexp(1, 3 - formats[kind].exponent - formats[kind].precision),
                     .largest = ldexp(1 - DBL_EPSILON, formats[kind].exponent),
                     .may_change = may_change(subject->rounding, instruction),
                     .may_regroup = LLVMCanValueUseFastMathFlags(instruction) &&
                                    LLVMGetFastMathFlags(instruction) & LLVMFastMathAllowReassoc};
}

static LLVMValueRef as_doubles(const Emitter *emitter, LLVMValueRef value) {
  LLVMTypeRef type = type_like(LLVMTypeOf(value), LLVMDoubleTypeInContext(emitter->context));
  return type_is_float(LLVMTypeOf(value)) ? LLVMBuildFPCast(emitter->builder, value, type, "")
                                          : LLVMBuildUIToFP(emitter->builder, value, type, "");
}

/// Any of `numbers` and `shadows` may be null.
static LLVMValueRef emit_operation(const Subject *subject, Operation model,
                                   const LLVMValueRef numbers[MOST_OPERANDS],
                                   const LLVMValueRef shadows[MOST_OPERANDS]) {
  const Emitter *emitter = subject->emitter;
  LLVMValueRef result = subject->instruction;
  Operation *operation = g_memdup2(&model, sizeof model);
  operation->lanes = MAX(type_lanes(LLVMTypeOf(model.rule == RULE_TOTAL ? numbers[1] : result)), 1);
  for (int i = 0; i < MOST_OPERANDS; i++) {
    operation->numbers[i] = g_new0(double, operation->lanes);
    operation->marks[i] = g_new0(Mark, operation->lanes);
    if (numbers[i])
      emit_store_at(emitter, as_doubles(emitter, numbers[i]), operation->numbers[i]);
    if (shadows[i] && !code_is_zero(shadows[i]))
      emit_store_at(emitter, shadows[i], operation->marks[i]);
  }
  operation->results = g_new0(double, operation->lanes);
  operation->result_marks = g_new0(Mark, operation->lanes);
  emit_store_at(emitter, as_doubles(emitter, result), operation->results);
  EMIT_CALL(emitter, emitter->nothing, bounds_compute, emit_address(emitter, operation));
  return emit_load_at(emitter, shadow_type(emitter, LLVMTypeOf(result)), operation->result_marks);
}

static LLVMValueRef by_rule(const Subject *subject, Rule rule, unsigned count) {
  LLVMValueRef numbers[MOST_OPERANDS] = {0}, shadows[MOST_OPERANDS] = {0};
  for (unsigned i = 0; i < count; i++) {
    numbers[i] = LLVMGetOperand(subject->instruction, i);
    shadows[i] = subject->shadows[i];
  }
  const Emitter *emitter = subject->emitter;
  if (rule == RULE_CHOICE) {
    numbers[0] = emit_spread(emitter, numbers[0], LLVMTypeOf(numbers[1]));
    shadows[0] = emit_spread(emitter, shadows[0], LLVMTypeOf(numbers[1]));
  } else if (rule == RULE_TOTAL && LLVMGetNumArgOperands(subject->instruction) > count) {
    numbers[1] = LLVMBuildSelect(emitter->builder, LLVMGetOperand(subject->instruction, count),
                                 numbers[1], LLVMConstNull(LLVMTypeOf(numbers[1])), "");
  }
  return emit_operation(subject, operation_of(subject, rule), numbers, shadows);
}

static LLVMValueRef is_above(const Emitter *emitter, LLVMValueRef shadow, Mark mark) {
  return LLVMBuildICmp(emitter->builder, LLVMIntUGT, shadow, shadow_filled(emitter, shadow, mark),
                       "");
}

/// How far an operand may be from what it is, in its own type.
static LLVMValueRef reach_of(const Subject *subject, unsigned index) {
  const Emitter *emitter = subject->emitter;
  LLVMValueRef shadow = subject->shadows[index];
  LLVMTypeRef single = LLVMFloatTypeInContext(emitter->context), shape = LLVMTypeOf(shadow);
  shadow = LLVMBuildSelect(emitter->builder, is_above(emitter, shadow, MARK_EXACT), shadow,
                           LLVMConstNull(shape), "");
  LLVMValueRef reach = LLVMBuildFMul(
      emitter->builder, LLVMBuildBitCast(emitter->builder, shadow, type_like(shape, single), ""),
      emit_splat(emitter, LLVMConstReal(single, BOUND_FACTOR), shape), "");
  return LLVMBuildFPCast(emitter->builder, reach,
                         LLVMTypeOf(LLVMGetOperand(subject->instruction, index)), "");
}

/// The instruction's result with an operand at each end of its range.
static void emit_ends(const Subject *subject, unsigned index, LLVMValueRef ends[2]) {
  LLVMBuilderRef builder = subject->emitter->builder;
  LLVMValueRef reach = reach_of(subject, index);
  for (int i = 0; i < 2; i++) {
    LLVMValueRef moved = LLVMBuildBinOp(builder, i ? LLVMFAdd : LLVMFSub,
                                        LLVMGetOperand(subject->instruction, index), reach, "");
    ends[i] = LLVMInstructionClone(subject->instruction);
    LLVMSetOperand(ends[i], index, moved);
    LLVMInsertIntoBuilder(builder, ends[i]);
  }
}

static bool can_move(const Subject *subject, unsigned index) {
  return type_is_float(LLVMTypeOf(LLVMGetOperand(subject->instruction, index))) &&
         !code_is_zero(subject->shadows[index]);
}

/// What is left of `inherited` where no bound is handed on: poison, and that a number is unknown.
static LLVMValueRef without_bound(const Emitter *emitter, LLVMValueRef inherited, Mark rest) {
  LLVMValueRef is_any = is_above(emitter, inherited, MARK_FIXED);
  LLVMValueRef left = LLVMBuildSelect(emitter->builder, is_any,
                                      shadow_filled(emitter, inherited, rest), inherited, "");
  return LLVMBuildSelect(emitter->builder, is_above(emitter, inherited, MARK_UNKNOWN - 1),
                         inherited, left, "");
}

static LLVMValueRef unknown_if(const Emitter *emitter, LLVMValueRef condition,
                               LLVMValueRef shadow) {
  return shadow_merge(emitter, shadow,
                      LLVMBuildSelect(emitter->builder, condition,
                                      shadow_filled(emitter, shadow, MARK_UNKNOWN), shadow, ""));
}

static LLVMValueRef is_zero(const Emitter *emitter, LLVMValueRef number) {
  return LLVMBuildFCmp(emitter->builder, LLVMRealOEQ, number, LLVMConstNull(LLVMTypeOf(number)),
                       "");
}

/// A zero with any mark may have either sign, so nothing is known of what shows that sign.
static LLVMValueRef after_sign_of(const Subject *subject, unsigned index, LLVMValueRef shadow) {
  const Emitter *emitter = subject->emitter;
  LLVMValueRef number = LLVMGetOperand(subject->instruction, index);
  if (!can_move(subject, index) || type_lanes(LLVMTypeOf(number)) != type_lanes(LLVMTypeOf(shadow)))
    return shadow;
  return unknown_if(emitter,
                    LLVMBuildAnd(emitter->builder, is_zero(emitter, number),
                                 is_above(emitter, subject->shadows[index], MARK_FIXED), ""),
                    shadow);
}

/// An integer is either certain or unknown.
static LLVMValueRef of_decision(const Subject *subject, LLVMValueRef inherited) {
  const Emitter *emitter = subject->emitter;
  LLVMBuilderRef builder = emitter->builder;
  LLVMValueRef instruction = subject->instruction, is_open = NULL;
  if (LLVMIsAFCmpInst(instruction)) {
    LLVMValueRef gap =
        LLVMBuildFSub(builder, LLVMGetOperand(instruction, 0), LLVMGetOperand(instruction, 1), "");
    is_open =
        LLVMBuildFCmp(builder, LLVMRealOLT, EMIT_INTRINSIC(emitter, "llvm.fabs", gap),
                      LLVMBuildFAdd(builder, reach_of(subject, 0), reach_of(subject, 1), ""), "");
  } else {
    LLVMValueRef ends[2];
    emit_ends(subject, 0, ends);
    is_open = LLVMBuildICmp(builder, LLVMIntNE, ends[0], ends[1], "");
  }
  return unknown_if(emitter, is_open, without_bound(emitter, inherited, MARK_FIXED));
}

static LLVMValueRef of_function(const Subject *subject, LLVMValueRef inherited) {
  LLVMValueRef instruction = subject->instruction;
  LLVMValueRef shadow = without_bound(subject->emitter, inherited, mark_of_bound(0));
  Operation movement = operation_of(subject, RULE_MOVEMENT);
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
    if (can_move(subject, i)) {
      LLVMValueRef numbers[MOST_OPERANDS] = {0};
      emit_ends(subject, i, numbers + 1);
      shadow = emit_operation(subject, movement, numbers,
                              (LLVMValueRef[MOST_OPERANDS]){shadow, subject->shadows[i]});
    }
  if (!is_approximate(instruction))
    return shadow;
  Operation approximation = operation_of(subject, RULE_APPROXIMATE);
  double tolerance =
      tolerance_of_precision(subject->rounding->tolerance, -ilogb(approximation.unit));
  approximation.relative = fmax(tolerance, 8 * approximation.unit);
  // Near a zero of the function, a formula is only as good as at 1.
  approximation.absolute = calls_any(instruction, STRINGS("*sqrt*", "*pow*", "*exp[.2f]*", "exp"))
                               ? approximation.least / approximation.unit
                               : fmax(tolerance / 8, 4 * approximation.unit);
  return emit_operation(subject, approximation, (LLVMValueRef[MOST_OPERANDS]){0},
                        (LLVMValueRef[MOST_OPERANDS]){shadow});
}

static bool has_lanes_of_operands(LLVMValueRef instruction) {
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(instruction, i));
    if (type_is_float(type) && type_lanes(type) != type_lanes(LLVMTypeOf(instruction)))
      return false;
  }
  return !calls_any(instruction, STRINGS("llvm.matrix.*", "llvm.x86.*.dp*"));
}

static LLVMValueRef of_other(const Subject *subject, LLVMValueRef inherited) {
  const Emitter *emitter = subject->emitter;
  LLVMValueRef instruction = subject->instruction;
  bool takes_floats = type_is_float(LLVMTypeOf(LLVMGetOperand(instruction, 0))),
       gives_floats = type_is_float(LLVMTypeOf(instruction));
  if (rounds_emulated(instruction) && may_change(subject->rounding, instruction))
    return shadow_merge(emitter, inherited, shadow_filled(emitter, inherited, MARK_UNKNOWN));
  if (keeps_bounds(instruction) || (!takes_floats && !gives_floats))
    return inherited;
  if (!takes_floats || LLVMIsABitCastInst(instruction))
    return unknown_if(emitter, is_above(emitter, inherited, MARK_EXACT), inherited);
  if (has_lanes_of_operands(instruction))
    return gives_floats ? of_function(subject, inherited) : of_decision(subject, inherited);
  EMIT_CALL(emitter, emitter->nothing, marks_let_go,
            LLVMConstInt(type_element(LLVMTypeOf(inherited)), MARK_UNKNOWN, false));
  return inherited;
}

static LLVMValueRef of_instruction(Subject subject) {
  LLVMValueRef instruction = subject.instruction;
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMFAdd:
  case LLVMFSub:
    return by_rule(&subject, RULE_SUM, 2);
  case LLVMFMul:
    return by_rule(&subject, RULE_PRODUCT, 2);
  case LLVMFDiv:
    return by_rule(&subject, RULE_QUOTIENT, 2);
  case LLVMFPTrunc:
    return by_rule(&subject, RULE_NARROWING, 1);
  case LLVMSelect:
    return by_rule(&subject, RULE_CHOICE, 3);
  default:
    if (calls_any(instruction, STRINGS("llvm.fma.*", "llvm.fmuladd.*")))
      return by_rule(&subject, RULE_FUSED, 3);
    if (calls_any(instruction, STRINGS("*.reduce.fadd.*")))
      return by_rule(&subject, RULE_TOTAL, 2);
    return of_other(&subject, shadow_of_all(subject.emitter, instruction, subject.shadows));
  }
}

LLVMValueRef rounding_shadow(const Emitter *emitter, const Rounding *rounding,
                             LLVMValueRef instruction, const LLVMValueRef *shadows) {
  Subject subject = {emitter, rounding, instruction, shadows};
  LLVMValueRef shadow = of_instruction(subject);
  if (LLVMIsABitCastInst(instruction) || calls_any(instruction, STRINGS("*atan2*", "*pow*")))
    shadow = after_sign_of(&subject, 0, shadow);
  if (calls_any(instruction, STRINGS("*atan2*", "*copysign*")))
    shadow = after_sign_of(&subject, 1, shadow);
  if (!may_give_either_zero(instruction))
    return shadow;
  return shadow_merge(emitter, shadow,
                      LLVMBuildSelect(emitter->builder, is_zero(emitter, instruction),
                                      shadow_filled(emitter, shadow, mark_of_bound(0)), shadow,
                                      ""));
}
