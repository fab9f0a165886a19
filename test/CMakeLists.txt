# Each test_*.c, test_*.py, *.mlirsh and *.exp in a folder here is one test, which has its path as its
# name. One that needs a tool which is missing fails, and so does a driver that skips a case.
function(mlirsh_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment MLIRSH_BUILD=${PROJECT_BINARY_DIR} LLVM_PREFIX=${LLVM_PREFIX} G_DEBUG=fatal-criticals)
  if(MLIRSH_SANITIZE)
    # A crash in a pass must stay a signal. Workers end by _exit, so only the shell is checked for leaks.
    # LLVM replaces the signal stack of a thread that writes a file, and ASan would try to unmap that one.
    list(APPEND environment MLIRSH_SANITIZED=1
      ASAN_OPTIONS=use_sigaltstack=0:handle_segv=0:handle_sigfpe=0:handle_sigbus=0:allocator_may_return_null=1:detect_container_overflow=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:exitcode=99
      LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0
      G_SLICE=always-malloc)
  endif()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900
    FAIL_REGULAR_EXPRESSION "OK \\(skipped=")
endfunction()

set(run ${CMAKE_CURRENT_SOURCE_DIR}/run)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c */test_*.py */*.mlirsh */*.exp)
list(FILTER files EXCLUDE REGEX "^(corpus|faulty|inputs|programs|reports|shared|stored)/")
foreach(file IN LISTS files)
  mlirsh_test(${file} ${run} ${file})
  if(file MATCHES "^(.+)/(.+)\\.c$")
    set(unit ${CMAKE_MATCH_1}-${CMAKE_MATCH_2})
    add_executable(${unit} ${file})
    set_target_properties(${unit} PROPERTIES
      OUTPUT_NAME ${CMAKE_MATCH_2} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${CMAKE_MATCH_1})
    target_link_libraries(${unit} PRIVATE mlirsh_library)
    target_link_options(${unit} PRIVATE ${USE_LLD})
  endif()
endforeach()

# The examples are built as their own projects would build them.
add_subdirectory(../examples/plugin examples/plugin)
add_subdirectory(../examples/embedded examples/embedded)
add_subdirectory(../examples/project examples/project)
foreach(program my-opt my-opt-shell)
  target_link_options(${program} PRIVATE ${USE_LLD})
endforeach()
target_link_options(my-opt-shell PRIVATE $<$<BOOL:${MLIRSH_SANITIZE}>:${sanitizers}>)

# The plugin as it is after a change and a rebuild.
add_library(demo-rebuilt MODULE ../examples/plugin/Demo.cpp)
target_compile_definitions(demo-rebuilt PRIVATE DEMO_FACTOR=3)
target_link_libraries(demo-rebuilt PRIVATE demo-settings)

add_subdirectory(faulty)

# A program that knows nothing of mlirsh, for the GDB printers.
add_executable(debuggee inputs/debuggee.cpp)
set_target_properties(debuggee PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(debuggee PRIVATE demo-settings)
target_compile_options(debuggee PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fstandalone-debug>)

mlirsh_test(mcp/client.js bash mcp/run.sh)
mlirsh_test(docs/commands.md sh -c "$<TARGET_FILE:reference> markdown | diff -u ../docs/commands.md -")

# A driver's case that is given as DRIVER:CLASS.METHOD becomes a test of its own, which the driver leaves out.
function(mlirsh_set_apart test)
  if(TEST ${test})
    return()
  elseif(NOT test MATCHES "^(.+):(.+)\\.(.+)$")
    message(FATAL_ERROR "${test} is neither a test nor DRIVER:CLASS.METHOD.")
  endif()
  set(driver ${CMAKE_MATCH_1})
  set(class ${CMAKE_MATCH_2})
  set(method ${CMAKE_MATCH_3})
  mlirsh_test(${test} ${run} ${driver} ${class}.${method})
  set_property(TEST ${driver} APPEND PROPERTY ENVIRONMENT MLIRSH_NOT_RUN_${class}_${method}=1)
endfunction()

function(mlirsh_label label)
  foreach(test IN LISTS ARGN)
    mlirsh_set_apart(${test})
    set_tests_properties(${test} PROPERTIES LABELS ${label})
  endforeach()
endfunction()

# .ci/run has the seeded and slow tests in its first build only, and leaves any-mlir out on older MLIRs.
mlirsh_label(seeded
  check/test_check_properties.py diff/test_diff.py engine/test_model.py explain/test_rewrite_properties.py
  prove/test_prove_properties.py)
mlirsh_label(any-mlir
  browse/browse.exp completions/shells.exp dispatch/test_pipes.py emit/test_emit.py export/test_html.py
  lower/test_targets.py mcp/client.js scripts/test_layers.py sweep/test_sweep.py view/listings.exp)
mlirsh_label(slow
  emit/test_emit_values.py exec/test_fortran.py gdb/test_gdb.py
  reduce/test_reduce.py:Command.test_it_ends_though_the_command_hangs
  reduce/test_reduce.py:Shrinking.test_a_miscompile_loses_its_caller_and_its_shapes
  lower/test_search.py:Suggest.test_it_lists_exactly_the_passes_that_change_the_ir
  lower/test_search.py:Reduce.test_an_error_a_hang_and_a_miscompile)

if(NOT TARGET mlirsh-inside)
  mlirsh_set_apart(explain/test_why.py:Names.test_inside_a_tool)
  set_tests_properties(repl/test_inside.py explain/test_why.py:Names.test_inside_a_tool PROPERTIES DISABLED ON)
endif()

# CTest lists as not run each test that needs a newer MLIR.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS needs-newer-mlir.txt)
file(STRINGS needs-newer-mlir.txt lines REGEX "^[0-9]")
foreach(line IN LISTS lines)
  string(REGEX MATCH "^([0-9]+) +([^ ]+)" matched "${line}")
  if(LLVM_VERSION_MAJOR LESS CMAKE_MATCH_1)
    mlirsh_set_apart(${CMAKE_MATCH_2})
    set_tests_properties(${CMAKE_MATCH_2} PROPERTIES DISABLED ON)
  endif()
endforeach()

if(MLIRSH_SANITIZE)
  # AddressSanitizer's operator new ends the process without calling the handler that this tests.
  # CTest lists the test as not run.
  set_tests_properties(worker/test_allocation.py PROPERTIES DISABLED ON)
  # Whether a use of freed memory crashes depends on the allocator.
  mlirsh_set_apart(reduce/test_reduce.py:Stack.test_after_a_real_pass)
  set_tests_properties(reduce/test_reduce.py:Stack.test_after_a_real_pass PROPERTIES DISABLED ON)

  add_executable(fuzz fuzz/fuzz.c)
  set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(fuzz PRIVATE mlirsh_library)
  target_link_options(fuzz PRIVATE ${USE_LLD} -fsanitize=fuzzer)
  mlirsh_test(fuzz/fuzz.c bash fuzz/run.sh -seed=1 -runs=5000)
endif()
