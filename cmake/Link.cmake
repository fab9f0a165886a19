# The two ways of linking against MLIR.

# The functions of MLIR that lib/worker/mlir replaces (see Replace.h), and the files that do so.
set(APPLY_SYMBOL _ZN4mlir17PatternApplicator15matchAndRewriteEPNS_9OperationERNS_15PatternRewriterEN4llvm12function_refIFbRKNS_7PatternEEEENS6_IFvS9_EEENS6_IFNS5_13LogicalResultES9_EEE)
set(FOLD_SYMBOL _ZN4mlir9Operation4foldERN4llvm15SmallVectorImplINS_12OpFoldResultEEE)
set(FOLD_WITH_SYMBOL _ZN4mlir9Operation4foldEN4llvm8ArrayRefINS_9AttributeEEERNS1_15SmallVectorImplINS_12OpFoldResultEEE)
set(EXCLUSIVE_SYMBOL _ZN4mlir13bufferization13AnalysisState30insideMutuallyExclusiveRegionsEPNS_9OperationES3_)
set(FIND_OP_SYMBOL _ZN4mlir23RegisteredOperationName6lookupENS_6TypeIDEPNS_11MLIRContextE)
set(FIND_TYPE_SYMBOL _ZN4mlir12AbstractType6lookupENS_6TypeIDEPNS_11MLIRContextE)
set(FIND_ATTRIBUTE_SYMBOL _ZN4mlir17AbstractAttribute6lookupENS_6TypeIDEPNS_11MLIRContextE)
set(FIND_DIALECT_SYMBOL _ZN4mlir11MLIRContext16getLoadedDialectEN4llvm9StringRefE)
set(replaced APPLY FOLD FOLD_WITH EXCLUSIVE FIND_OP FIND_TYPE FIND_ATTRIBUTE FIND_DIALECT)
foreach(name ${replaced})
  list(APPEND REPLACED_SYMBOLS ${${name}_SYMBOL})
endforeach()
set(REPLACING_SOURCES lib/worker/mlir/Rewrite.cpp lib/worker/mlir/Shortcuts.cpp lib/worker/mlir/Usage.cpp)

# Those that only the static program replaces.
set(CONTEXT_SYMBOL _ZN4llvm11LLVMContextC1Ev)
set(TARGET_SYMBOL _ZN4llvm14TargetRegistry14RegisterTargetERNS_6TargetEPKcS4_S4_PFbNS_6Triple8ArchTypeEEb)
set(OPTIONS_SYMBOL LLVMParseCommandLineOptions)
set(STATIC_SYMBOLS ${REPLACED_SYMBOLS} ${CONTEXT_SYMBOL} ${TARGET_SYMBOL} ${OPTIONS_SYMBOL})
set(STATIC_SOURCES ${REPLACING_SOURCES} lib/worker/mlir/LateStart.cpp)

foreach(name ${replaced} CONTEXT TARGET OPTIONS)
  list(APPEND REPLACED_DEFINITIONS MLIRSH_${name}_SYMBOL="${${name}_SYMBOL}")
endforeach()

# Archives are named by file, since their targets would drag in libMLIR.so and libLLVM.so.
function(mlirsh_archives result pattern)
  set(files)
  foreach(target IN LISTS MLIR_EXPORTED_TARGETS LLVM_AVAILABLE_LIBS)
    if(TARGET ${target} AND target MATCHES "${pattern}" AND NOT target MATCHES "Test|Polly")
      get_target_property(type ${target} TYPE)
      if(type STREQUAL STATIC_LIBRARY)
        get_target_property(file ${target} LOCATION)
        list(APPEND files ${file})
      endif()
    endif()
  endforeach()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

function(mlirsh_link_statically target)
  mlirsh_archives(archives ".")
  list(TRANSFORM STATIC_SYMBOLS PREPEND "LINKER:--wrap=" OUTPUT_VARIABLE wraps)
  # Each shared library costs start-up time, and again at each fork.
  set(libraries glib-2.0 pcre2-8 jansson readline tinfo seccomp xxhash z zstd)
  if(NOT MLIRSH_SANITIZE)
    list(PREPEND libraries jemalloc)
  endif()
  list(TRANSFORM libraries REPLACE "(.+)" "-l:lib\\1.a")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/start-up.ld)
  target_link_libraries(${target} PRIVATE ${archives} ${libraries} m)
  target_link_options(${target} PRIVATE ${USE_LLD} -no-pie -static-libstdc++ -static-libgcc
    # Merging strings scatters them, and each fork would then fault in far more pages.
    LINKER:-O0
    # For calling from GDB.
    LINKER:--undefined=mlirOperationDump LINKER:--undefined=mlirOpPrintingFlagsSkipRegions
    LINKER:-T,${PROJECT_SOURCE_DIR}/cmake/start-up.ld LINKER:--gc-sections LINKER:--as-needed ${wraps})
endfunction()

function(mlirsh_link_shared target)
  mlirsh_archives(c_api "^MLIRJitRunner$|^MLIRCAPI(RegisterEverything|ExecutionEngine|Target|TransformDialectTransforms|Transforms|IRDL|LLVM|SparseTensor|IR)$")
  list(TRANSFORM REPLACED_SYMBOLS PREPEND "LINKER:--export-dynamic-symbol=" OUTPUT_VARIABLE exports)
  get_target_property(mlir MLIR LOCATION)
  get_target_property(llvm LLVM LOCATION)
  # Readline comes before libLLVM.so, whose libedit exports the same names.
  target_link_libraries(${target} INTERFACE
    ${LIBS_LIBRARIES} ${c_api} ${c_api} ${mlir} ${llvm} stdc++ m)
  target_link_options(${target} INTERFACE ${exports})
endfunction()
