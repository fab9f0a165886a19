# Programs for test/worker/test_hooks.py, and the test of the bufferization shortcut.

# Links test/hooks/`name`, in the build folder, on libMLIR.so. MLIR's calls of any symbols that follow pass mlirsh by.
function(mlirsh_hook_program name)
  add_executable(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/hooks)
  target_link_libraries(${name} PRIVATE mlirsh_library)
  target_link_options(${name} PRIVATE ${USE_LLD})
  foreach(symbol IN LISTS ARGN)
    file(CONFIGURE OUTPUT test/hooks/${symbol}.map CONTENT "{ local: ${symbol}; };")
    target_link_options(${name} PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/test/hooks/${symbol}.map)
  endforeach()
endfunction()

add_library(probe-main OBJECT test/worker/probe.c)
target_link_libraries(probe-main PRIVATE mlirsh_options)

mlirsh_hook_program(probe-shared)
target_link_libraries(probe-shared PRIVATE probe-main)
foreach(key APPLY FOLD FOLD_WITH MAKE_OP FIND_TYPE MAKE_ATTRIBUTE FIND_DIALECT)
  mlirsh_hook_program(probe-without-${key} ${${key}_SYMBOL})
  target_link_libraries(probe-without-${key} PRIVATE probe-main)
endforeach()

add_executable(probe-static ${STATIC_SOURCES})
set_target_properties(probe-static PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/hooks)
target_compile_definitions(probe-static PRIVATE MLIRSH_STATIC=1)
target_link_libraries(probe-static PRIVATE probe-main mlirsh_objects mlirsh_options)
mlirsh_link_statically(probe-static)

mlirsh_hook_program(mlirsh-without-hooks ${SHARED_SYMBOLS})
target_sources(mlirsh-without-hooks PRIVATE repl/main.c)

if(EXCLUSIVE_FOUND)
  mlirsh_hook_program(shortcut)
  target_sources(shortcut PRIVATE test/worker/shortcut.cpp)
  file(GLOB programs CONFIGURE_DEPENDS test/programs/*.mlir)
  list(FILTER programs EXCLUDE REGEX "/math.mlir$") # It needs MLIR 22, and has no branches.
  add_test(NAME worker/shortcut.cpp COMMAND shortcut ${PROJECT_SOURCE_DIR}/test/worker/regions.mlir ${programs})
  set_tests_properties(worker/shortcut.cpp PROPERTIES
    ENVIRONMENT ASAN_OPTIONS=detect_leaks=0:detect_container_overflow=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0)
endif()
