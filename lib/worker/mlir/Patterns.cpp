#include "lib/worker/mlir/Patterns.h"

#include <mlir/CAPI/Support.h>
#include <mlir/IR/PatternMatch.h>

#include <typeinfo>

#include "lib/worker/mlir/Replace.h"

using namespace mlir;
using Names = ArrayRef<StringRef>;

// To make a PDL pattern, MLIR asks a pdl_interp.record_match for its benefit, and then calls one of
// these constructors.
REPLACE(uint16_t, matchBenefit, MLIRSH_MATCH_BENEFIT_SYMBOL, OpState *);
REPLACE(void, makePattern, MLIRSH_PATTERN_SYMBOL, Pattern *, StringRef, PatternBenefit,
        MLIRContext *, Names);
REPLACE(void, makeAnyPattern, MLIRSH_ANY_PATTERN_SYMBOL, Pattern *, Pattern::MatchAnyOpTypeTag,
        PatternBenefit, MLIRContext *, Names);

static thread_local StringRef nextName;
static MlirStringRef (*namer)(MlirshPattern) = mlirshPatternGetDebugName;

uint16_t matchBenefit(OpState *match) {
  LocationAttr location = match->getLoc();
  if (auto named = dyn_cast<NameLoc>(location))
    nextName = named.getName();
  else if (auto place = location.findInstanceOf<FileLineColLoc>())
    nextName = StringAttr::get(match->getContext(),
                               place.getFilename().getValue() + ":" + Twine(place.getLine()));
  return matchBenefitReal(match);
}

void makePattern(Pattern *pattern, StringRef root, PatternBenefit benefit, MLIRContext *context,
                 Names generated) {
  makePatternReal(pattern, root, benefit, context, generated);
  pattern->setDebugName(std::exchange(nextName, {}));
}

void makeAnyPattern(Pattern *pattern, Pattern::MatchAnyOpTypeTag tag, PatternBenefit benefit,
                    MLIRContext *context, Names generated) {
  makeAnyPatternReal(pattern, tag, benefit, context, generated);
  pattern->setDebugName(std::exchange(nextName, {}));
}

static const Pattern *unwrap(MlirshPattern pattern) {
  return static_cast<const Pattern *>(pattern.ptr);
}

MlirStringRef mlirshPatternGetDebugName(MlirshPattern pattern) {
  return wrap(unwrap(pattern)->getDebugName());
}

const char *mlirshPatternGetRootName(MlirshPattern pattern) {
  std::optional<OperationName> root = unwrap(pattern)->getRootKind();
  return root ? root->getStringRef().data() : nullptr;
}

const void *mlirshPatternGetVirtualTable(MlirshPattern pattern) {
  return static_cast<const void *const *>(pattern.ptr)[-1];
}

const char *mlirshVirtualTableGetClass(const void *table) {
  const std::type_info *type = static_cast<const std::type_info *const *>(table)[-1];
  return type ? type->name() : nullptr;
}

const void *mlirshPatternGetFunction(MlirshPattern pattern) {
  // It is the only member that the class adds.
  return *reinterpret_cast<const void *const *>(unwrap(pattern) + 1);
}

void mlirshSetPatternNamer(MlirStringRef (*newNamer)(MlirshPattern)) {
  namer = newNamer;
}

MlirStringRef mlirshPatternGetName(MlirshPattern pattern) {
  return namer(pattern);
}
