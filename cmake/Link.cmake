# The two ways of linking against MLIR.

if(MLIRSH_GATHER_START_UP)
  list(PREPEND LINKER_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/start-up.ld)
endif()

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
  list(TRANSFORM LINKER_SCRIPTS PREPEND "LINKER:--script=" OUTPUT_VARIABLE scripts)
  # Each shared library costs start-up time, and again at each fork.
  set(libraries glib-2.0 pcre2-8 jansson ncursesw readline tinfo seccomp xxhash z zstd)
  if(NOT MLIRSH_SANITIZE)
    list(PREPEND libraries jemalloc)
  endif()
  list(TRANSFORM libraries REPLACE "(.+)" "-l:lib\\1.a")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${LINKER_SCRIPTS})
  target_link_libraries(${target} PRIVATE ${archives} ${libraries} m)
  target_link_options(${target} PRIVATE ${USE_LLD} -no-pie
    # ASan exports the functions that throw, so Z3 would unwind with half of each runtime.
    "$<$<NOT:$<BOOL:${MLIRSH_SANITIZE}>>:-static-libstdc++;-static-libgcc>"
    # Merging strings scatters them, and each fork would then fault in far more pages.
    LINKER:-O0
    # For calling from GDB.
    LINKER:--undefined=mlirOperationDump LINKER:--undefined=mlirOpPrintingFlagsSkipRegions
    ${scripts} LINKER:--gc-sections LINKER:--as-needed ${wraps})
endfunction()

function(mlirsh_link_shared target)
  mlirsh_archives(c_api "^MLIRJitRunner$|^MLIRCAPI(RegisterEverything|ExecutionEngine|Target|TransformDialectTransforms|Transforms|IRDL|LLVM|SparseTensor|IR)$")
  # Nothing else would take a file that holds only replacements out of the archive.
  list(TRANSFORM SHARED_SYMBOLS REPLACE "(.+)" "LINKER:--undefined=\\1,--export-dynamic-symbol=\\1" OUTPUT_VARIABLE exports)
  # LLVM's own build leaves this one out of libMLIR.so.
  mlirsh_archives(engine "^MLIRExecutionEngine$")
  get_target_property(mlir MLIR LOCATION)
  get_target_property(llvm LLVM LOCATION)
  # Readline comes before libLLVM.so, whose libedit exports the same names.
  target_link_libraries(${target} INTERFACE
    ${LIBS_LIBRARIES} ${c_api} ${c_api} ${mlir} ${engine} ${llvm} stdc++ m)
  target_link_options(${target} INTERFACE ${exports})
endfunction()
