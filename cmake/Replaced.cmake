# The functions of MLIR and LLVM that lib/worker/mlir replaces (see Replace.h). One that this MLIR
# lacks is left alone, and lib/worker/ir/hooks.c then tells the features that need it.

# Sets `result` to whether `library` defines `symbol`. Further arguments are options for nm.
function(mlirsh_defines result library symbol)
  get_target_property(file ${library} LOCATION)
  set(symbols ${PROJECT_BINARY_DIR}/CMakeFiles/symbols-of-${library}.txt)
  get_property(is_listed GLOBAL PROPERTY MLIRSH_LISTED_${library})
  if(NOT is_listed)
    execute_process(COMMAND ${CMAKE_NM} --defined-only --no-sort ${ARGN} ${file} OUTPUT_FILE ${symbols} ERROR_QUIET)
    set_property(GLOBAL PROPERTY MLIRSH_LISTED_${library} ON)
  endif()
  execute_process(COMMAND grep -E " [TW] ${symbol}(@|$)" ${symbols} OUTPUT_VARIABLE line)
  string(COMPARE NOTEQUAL "${line}" "" defined)
  set(${result} ${defined} PARENT_SCOPE)
endfunction()

# Declares a function, which `archive` must define, and libMLIR.so too unless STATIC_ONLY follows.
# The code gets MLIRSH_<key>_NAME and MLIRSH_<key>_SYMBOL; CMake gets <key>_FOUND and <key>_SYMBOL.
# `symbol` is its name in the newest MLIR; cmake/Versions.cmake may set <key>_SYMBOL to another.
macro(mlirsh_replace key name archive symbol)
  if(NOT DEFINED ${key}_SYMBOL)
    set(${key}_SYMBOL ${symbol})
  endif()
  set(lacking ${archive})
  mlirsh_defines(${key}_FOUND ${archive} ${${key}_SYMBOL})
  if(${key}_FOUND AND TARGET MLIR AND NOT "${ARGN}" STREQUAL STATIC_ONLY)
    set(lacking libMLIR.so)
    mlirsh_defines(${key}_FOUND MLIR ${${key}_SYMBOL} --dynamic)
  endif()
  if(NOT ${key}_FOUND)
    message(WARNING "${lacking} does not define ${name}, so mlirsh is built without replacing it.")
    set(${key}_SYMBOL mlirshMissing${key}) # Nothing calls this, so the replacement is never run.
  endif()
  list(APPEND REPLACED_SYMBOLS ${${key}_SYMBOL})
  list(APPEND REPLACED_DEFINITIONS MLIRSH_${key}_SYMBOL="${${key}_SYMBOL}" MLIRSH_${key}_NAME="${name}")
endmacro()

# Both programs replace these.
set(REPLACING_SOURCES lib/worker/mlir/Rewrite.cpp lib/worker/mlir/RewriteDrivers.cpp lib/worker/mlir/Usage.cpp)
mlirsh_replace(APPLY "mlir::PatternApplicator::matchAndRewrite" MLIRRewrite
  _ZN4mlir17PatternApplicator15matchAndRewriteEPNS_9OperationERNS_15PatternRewriterEN4llvm12function_refIFbRKNS_7PatternEEEENS6_IFvS9_EEENS6_IFNS5_13LogicalResultES9_EEE)
mlirsh_replace(FOLD "mlir::Operation::fold(results)" MLIRIR
  _ZN4mlir9Operation4foldERN4llvm15SmallVectorImplINS_12OpFoldResultEEE)
mlirsh_replace(FOLD_WITH "mlir::Operation::fold(operands, results)" MLIRIR
  _ZN4mlir9Operation4foldEN4llvm8ArrayRefINS_9AttributeEEERNS1_15SmallVectorImplINS_12OpFoldResultEEE)
mlirsh_replace(GREEDY "mlir::applyPatternsGreedily" MLIRTransformUtils
  _ZN4mlir21applyPatternsGreedilyERNS_6RegionERKNS_23FrozenRewritePatternSetENS_19GreedyRewriteConfigEPb)
mlirsh_replace(GREEDY_OPS "mlir::applyOpPatternsGreedily" MLIRTransformUtils
  _ZN4mlir23applyOpPatternsGreedilyEN4llvm8ArrayRefIPNS_9OperationEEERKNS_23FrozenRewritePatternSetENS_19GreedyRewriteConfigEPbS9_)
mlirsh_replace(IS_DEAD "mlir::isOpTriviallyDead" MLIRSideEffectInterfaces _ZN4mlir17isOpTriviallyDeadEPNS_9OperationE)
mlirsh_replace(SIMPLIFY "mlir::simplifyRegions" MLIRTransformUtils
  _ZN4mlir15simplifyRegionsERNS_12RewriterBaseEN4llvm15MutableArrayRefINS_6RegionEEEb)
set(conversion RKNS_16ConversionTargetERKNS_23FrozenRewritePatternSetENS_16ConversionConfigE)
mlirsh_replace(PARTIAL "mlir::applyPartialConversion(op)" MLIRTransformUtils _ZN4mlir22applyPartialConversionEPNS_9OperationE${conversion})
mlirsh_replace(PARTIAL_OPS "mlir::applyPartialConversion(ops)" MLIRTransformUtils
  _ZN4mlir22applyPartialConversionEN4llvm8ArrayRefIPNS_9OperationEEE${conversion})
mlirsh_replace(FULL "mlir::applyFullConversion(op)" MLIRTransformUtils _ZN4mlir19applyFullConversionEPNS_9OperationE${conversion})
mlirsh_replace(FULL_OPS "mlir::applyFullConversion(ops)" MLIRTransformUtils
  _ZN4mlir19applyFullConversionEN4llvm8ArrayRefIPNS_9OperationEEE${conversion})
mlirsh_replace(TRANSFORM "mlir::transform::TransformState::applyTransform" MLIRTransformDialectInterfaces
  _ZN4mlir9transform14TransformState14applyTransformENS0_20TransformOpInterfaceE)
mlirsh_replace(MAKE_OP "mlir::Operation::create" MLIRIR
  _ZN4mlir9Operation6createERKNS_14OperationStateE)
mlirsh_replace(FIND_TYPE "mlir::AbstractType::lookup" MLIRIR
  _ZN4mlir12AbstractType6lookupENS_6TypeIDEPNS_11MLIRContextE)
mlirsh_replace(MAKE_ATTRIBUTE "mlir::detail::AttributeUniquer::initializeAttributeStorage" MLIRIR
  _ZN4mlir6detail16AttributeUniquer26initializeAttributeStorageEPNS_16AttributeStorageEPNS_11MLIRContextENS_6TypeIDE)
mlirsh_replace(FIND_DIALECT "mlir::MLIRContext::getLoadedDialect" MLIRIR
  _ZN4mlir11MLIRContext16getLoadedDialectEN4llvm9StringRefE)

list(APPEND REPLACING_SOURCES lib/worker/mlir/Patterns.cpp)
mlirsh_replace(MATCH_BENEFIT "mlir::pdl_interp::RecordMatchOp::getBenefit" MLIRPDLInterpDialect
  _ZN4mlir10pdl_interp13RecordMatchOp10getBenefitEv)
mlirsh_replace(PATTERN "mlir::Pattern::Pattern(root)" MLIRIR
  _ZN4mlir7PatternC2EN4llvm9StringRefENS_14PatternBenefitEPNS_11MLIRContextENS1_8ArrayRefIS2_EE)
mlirsh_replace(ANY_PATTERN "mlir::Pattern::Pattern(any op)" MLIRIR
  _ZN4mlir7PatternC2ENS0_17MatchAnyOpTypeTagENS_14PatternBenefitEPNS_11MLIRContextEN4llvm8ArrayRefINS5_9StringRefEEE)
list(APPEND REPLACING_SOURCES lib/worker/mlir/Conflicts.cpp)
mlirsh_replace(ANALYZE "mlir::bufferization::analyzeOp" MLIRBufferizationTransforms
  _ZN4mlir13bufferization9analyzeOpEPNS_9OperationERNS0_20OneShotAnalysisStateEPNS0_23BufferizationStatisticsE)

list(APPEND REPLACING_SOURCES lib/worker/mlir/Distinct.cpp)
if(THREADS_OWN_DISTINCT_ATTRIBUTES)
  mlirsh_replace(DISTINCT "mlir::detail::DistinctAttributeUniquer::allocateStorage" MLIRIR
    _ZN4mlir6detail24DistinctAttributeUniquer15allocateStorageEPNS_11MLIRContextENS_9AttributeE)
endif()

if(MLIRSH_BUFFERIZATION_SHORTCUT)
  mlirsh_replace(EXCLUSIVE "mlir::bufferization::AnalysisState::insideMutuallyExclusiveRegions" MLIRBufferizationDialect
    _ZN4mlir13bufferization13AnalysisState30insideMutuallyExclusiveRegionsEPNS_9OperationES3_)
endif()
if(EXCLUSIVE_FOUND)
  list(APPEND REPLACING_SOURCES lib/worker/mlir/Shortcuts.cpp)
endif()
set(SHARED_SYMBOLS ${REPLACED_SYMBOLS})
set(STATIC_SYMBOLS ${REPLACED_SYMBOLS})
set(STATIC_SOURCES ${REPLACING_SOURCES})

# Only the static program replaces these. Its constructors can wait only if every way in is watched.
if(MLIRSH_LATE_CONSTRUCTORS)
  mlirsh_replace(CONTEXT "llvm::LLVMContext::LLVMContext" LLVMCore _ZN4llvm11LLVMContextC1Ev STATIC_ONLY)
  mlirsh_replace(TARGET "llvm::TargetRegistry::RegisterTarget" LLVMMC
    _ZN4llvm14TargetRegistry14RegisterTargetERNS_6TargetEPKcS4_S4_PFbNS_6Triple8ArchTypeEEb STATIC_ONLY)
  mlirsh_replace(OPTIONS "LLVMParseCommandLineOptions" LLVMSupport LLVMParseCommandLineOptions STATIC_ONLY)
endif()
if(CONTEXT_FOUND AND TARGET_FOUND AND OPTIONS_FOUND)
  set(STATIC_SYMBOLS ${REPLACED_SYMBOLS})
  list(APPEND STATIC_SOURCES lib/worker/mlir/LateStart.cpp)
  list(APPEND LINKER_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/late-constructors.ld)
endif()
