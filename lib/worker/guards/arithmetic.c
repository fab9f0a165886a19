// The conditions under which an instruction's result is undefined.
#include "lib/worker/guards/parts.h"
#include <math.h>

/// An instruction whose tests are being emitted.
typedef struct {
  const Emitter *emitter;
  LLVMBuilderRef builder;
  LLVMValueRef instruction, left, right;
  LLVMOpcode opcode;
  Hazards hazards;
} Subject;

static Subject subject_new(const Emitter *emitter, LLVMValueRef instruction) {
  int operands = LLVMGetNumOperands(instruction);
  return (Subject){.emitter = emitter,
                   .builder = emitter->builder,
                   .instruction = instruction,
                   .left = operands > 0 ? LLVMGetOperand(instruction, 0) : NULL,
                   .right = operands > 1 ? LLVMGetOperand(instruction, 1) : NULL,
                   .opcode = LLVMGetInstructionOpcode(instruction)};
}

static void add(Subject *subject, LLVMValueRef happens, const char *problem) {
  if (happens && !code_is_zero(happens))
    subject->hazards.at[subject->hazards.count++] = (Hazard){happens, problem};
}

static unsigned width_of(LLVMValueRef value) {
  return LLVMGetIntTypeWidth(type_element(LLVMTypeOf(value)));
}

static LLVMValueRef integer_like(const Subject *subject, LLVMValueRef value, int64_t number) {
  LLVMTypeRef type = LLVMTypeOf(value);
  return emit_splat(subject->emitter, LLVMConstInt(type_element(type), number, true), type);
}

static LLVMValueRef compare(const Subject *subject, LLVMValueRef value, LLVMIntPredicate predicate,
                            int64_t number) {
  return LLVMBuildICmp(subject->builder, predicate, value, integer_like(subject, value, number),
                       "");
}

static LLVMValueRef compare_real(const Subject *subject, LLVMValueRef value,
                                 LLVMRealPredicate predicate, double number) {
  LLVMTypeRef type = LLVMTypeOf(value);
  LLVMValueRef bound =
      emit_splat(subject->emitter, LLVMConstReal(type_element(type), number), type);
  return LLVMBuildFCmp(subject->builder, predicate, value, bound, "");
}

static LLVMValueRef is_smallest(const Subject *subject, LLVMValueRef value) {
  LLVMValueRef smallest = LLVMBuildShl(subject->builder, integer_like(subject, value, 1),
                                       integer_like(subject, value, width_of(value) - 1), "");
  return LLVMBuildICmp(subject->builder, LLVMIntEQ, value, smallest, "");
}

/// The result, hidden from LLVM, which would fold a test by the very flag that is being tested.
static LLVMValueRef result_of(const Subject *subject) {
  return LLVMBuildFreeze(subject->builder, subject->instruction, "");
}

/// Adds a hazard for when `inverse` does not get the first operand back from the result.
static void add_loss(Subject *subject, LLVMOpcode inverse, const char *problem) {
  LLVMValueRef back = subject->right ? LLVMBuildBinOp(subject->builder, inverse, result_of(subject),
                                                      subject->right, "")
                                     : LLVMBuildCast(subject->builder, inverse, result_of(subject),
                                                     LLVMTypeOf(subject->left), "");
  add(subject, LLVMBuildICmp(subject->builder, LLVMIntNE, back, subject->left, ""), problem);
}

static void add_overflow(Subject *subject, char sign, LLVMOpcode inverse, const char *problem) {
  if (subject->opcode == LLVMShl || subject->opcode == LLVMTrunc) {
    add_loss(subject, inverse, problem);
    return;
  }
  const char *stem = subject->opcode == LLVMAdd   ? "add"
                     : subject->opcode == LLVMSub ? "sub"
                                                  : "mul";
  g_autofree char *name = g_strdup_printf("llvm.%c%s.with.overflow", sign, stem);
  LLVMValueRef pair = EMIT_INTRINSIC(subject->emitter, name, subject->left, subject->right);
  add(subject, LLVMBuildExtractValue(subject->builder, pair, 1, ""), problem);
}

static void add_overflows(Subject *subject) {
  bool shifts = subject->opcode == LLVMShl;
  if (LLVMGetNSW(subject->instruction))
    add_overflow(subject, 's', shifts ? LLVMAShr : LLVMSExt, "overflows, though it is nsw");
  if (LLVMGetNUW(subject->instruction))
    add_overflow(subject, 'u', shifts ? LLVMLShr : LLVMZExt, "overflows, though it is nuw");
}

static void add_inexactness(Subject *subject, LLVMOpcode inverse) {
  if (LLVMGetExact(subject->instruction))
    add_loss(subject, inverse, "has a remainder, though it is exact");
}

static void add_long_shift(Subject *subject) {
  add(subject, compare(subject, subject->right, LLVMIntUGE, width_of(subject->right)),
      "shifts by the width of its type or more");
}

static void add_conversion_range(Subject *subject) {
  const Emitter *emitter = subject->emitter;
  bool is_signed = subject->opcode == LLVMFPToSI;
  double end = ldexp(1, (int)width_of(subject->instruction) - is_signed);
  double least = is_signed ? -end : 0;
  LLVMValueRef value = subject->left;
  LLVMTypeRef type = LLVMTypeOf(value), wide = LLVMDoubleTypeInContext(emitter->context);
  if (LLVMSizeOfTypeInBits(emitter->layout, type_element(type)) < 64)
    value = LLVMBuildFPExt(subject->builder, value, type_like(type, wide), "");
  // The fraction is dropped, so all above `least - 1` fits. That may round to `least`.
  LLVMValueRef low =
      compare_real(subject, value, least - 1 < least ? LLVMRealULE : LLVMRealULT, least - 1);
  add(subject,
      LLVMBuildOr(subject->builder, low, compare_real(subject, value, LLVMRealUGE, end), ""),
      "converts a number that does not fit");
}

/// Whether the result or an operand, without its sign, compares so with infinity.
static LLVMValueRef any_float(const Subject *subject, LLVMRealPredicate predicate) {
  LLVMValueRef instruction = subject->instruction, any = NULL;
  int operands = subject->opcode == LLVMSelect ? 0 : LLVMGetNumOperands(instruction);
  for (int i = -1; i < operands; i++) {
    LLVMValueRef value = i < 0 ? result_of(subject) : LLVMGetOperand(instruction, i);
    if (!type_is_float(LLVMTypeOf(value)))
      continue;
    LLVMValueRef size = EMIT_INTRINSIC(subject->emitter, "llvm.fabs", value);
    LLVMValueRef found =
        emit_spread(subject->emitter, compare_real(subject, size, predicate, INFINITY),
                    LLVMTypeOf(instruction));
    any = any ? LLVMBuildOr(subject->builder, any, found, "") : found;
  }
  return any;
}

static void add_fast_math(Subject *subject) {
  LLVMFastMathFlags flags = LLVMGetFastMathFlags(subject->instruction);
  if (flags & LLVMFastMathNoNaNs)
    add(subject, any_float(subject, LLVMRealUNO), "meets a NaN, though it is nnan");
  if (flags & LLVMFastMathNoInfs)
    add(subject, any_float(subject, LLVMRealOEQ), "meets an infinity, though it is ninf");
}

static void add_lane_range(Subject *subject, unsigned operand) {
  LLVMValueRef index =
      LLVMBuildIntCast2(subject->builder, LLVMGetOperand(subject->instruction, operand),
                        subject->emitter->word, false, "");
  add(subject, compare(subject, index, LLVMIntUGE, type_lanes(LLVMTypeOf(subject->left))),
      "has a position outside its vector");
}

/// The second argument of these intrinsics says whether their edge case is poison.
static void add_intrinsic_edge(Subject *subject) {
  const char *callee = code_callee(subject->instruction);
  bool counts = g_str_has_prefix(callee, "llvm.ctlz.") || g_str_has_prefix(callee, "llvm.cttz.");
  if (counts && !code_is_zero(subject->right))
    add(subject, compare(subject, subject->left, LLVMIntEQ, 0), "counts the zeros of 0");
  if (g_str_has_prefix(callee, "llvm.abs.") && !code_is_zero(subject->right))
    add(subject, is_smallest(subject, subject->left), "overflows");
}

Hazards hazards_of_poison(const Emitter *emitter, LLVMValueRef instruction) {
  Subject subject = subject_new(emitter, instruction);
  switch (subject.opcode) {
  case LLVMShl:
    add_long_shift(&subject);
    G_GNUC_FALLTHROUGH;
  case LLVMAdd:
  case LLVMSub:
  case LLVMMul:
  case LLVMTrunc:
    add_overflows(&subject);
    break;
  case LLVMLShr:
  case LLVMAShr:
    add_long_shift(&subject);
    add_inexactness(&subject, LLVMShl);
    break;
  case LLVMSDiv:
  case LLVMUDiv:
    add_inexactness(&subject, LLVMMul);
    break;
  case LLVMOr:
    if (LLVMGetIsDisjoint(instruction))
      add(&subject,
          compare(&subject, LLVMBuildAnd(subject.builder, subject.left, subject.right, ""),
                  LLVMIntNE, 0),
          "gets common bits, though it is disjoint");
    break;
  case LLVMZExt:
  case LLVMUIToFP:
    if (LLVMGetNNeg(instruction))
      add(&subject, compare(&subject, subject.left, LLVMIntSLT, 0),
          "gets a negative number, though it is nneg");
    break;
  case LLVMFPToSI:
  case LLVMFPToUI:
    add_conversion_range(&subject);
    break;
  case LLVMExtractElement:
    add_lane_range(&subject, 1);
    break;
  case LLVMInsertElement:
    add_lane_range(&subject, 2);
    break;
  default:
    add_intrinsic_edge(&subject);
    if (LLVMCanValueUseFastMathFlags(instruction))
      add_fast_math(&subject);
  }
  return subject.hazards;
}

Hazards hazards_at_once(const Emitter *emitter, LLVMValueRef instruction) {
  Subject subject = subject_new(emitter, instruction);
  bool is_signed = subject.opcode == LLVMSDiv || subject.opcode == LLVMSRem;
  if (is_signed || subject.opcode == LLVMUDiv || subject.opcode == LLVMURem)
    add(&subject, compare(&subject, subject.right, LLVMIntEQ, 0), "divides by zero");
  LLVMValueRef negates = is_signed ? compare(&subject, subject.right, LLVMIntEQ, -1) : NULL;
  if (negates && !code_is_zero(negates))
    add(&subject, LLVMBuildAnd(subject.builder, negates, is_smallest(&subject, subject.left), ""),
        "divides the smallest integer by -1");
  if (strcmp(code_callee(instruction), "llvm.assume") == 0)
    add(&subject, LLVMBuildNot(subject.builder, subject.left, ""), "assumes what is false");
  if (subject.opcode == LLVMUnreachable)
    add(&subject, LLVMConstAllOnes(emitter->bit), "is reached");
  return subject.hazards;
}
