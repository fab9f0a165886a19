# Each file in unit/, scripts/ and pty/, and each drivers/test_*.py, is one test. One that needs a
# tool which is missing fails, and so does a driver that skips a case.
function(mlirsh_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment MLIRSH_BUILD=${PROJECT_BINARY_DIR} LLVM_PREFIX=${LLVM_PREFIX} PYTHONDONTWRITEBYTECODE=1
    G_DEBUG=fatal-criticals)
  if(MLIRSH_SANITIZE)
    # A crash in a pass must stay a signal. Workers end by _exit, so only the shell is checked for leaks.
    list(APPEND environment MLIRSH_SANITIZED=1
      ASAN_OPTIONS=handle_segv=0:handle_sigfpe=0:handle_sigbus=0:allocator_may_return_null=1:detect_container_overflow=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:exitcode=99
      LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0
      G_SLICE=always-malloc)
  endif()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 900
    FAIL_REGULAR_EXPRESSION "OK \\(skipped=")
endfunction()

function(mlirsh_tests pattern)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${pattern})
  foreach(file IN LISTS files)
    mlirsh_test(${file} ${ARGN} ${file})
  endforeach()
endfunction()

file(GLOB units CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} unit/*.c)
foreach(file IN LISTS units)
  get_filename_component(name ${file} NAME_WE)
  add_executable(unit-${name} ${file})
  set_target_properties(unit-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(unit-${name} PRIVATE mlirsh_library)
  target_link_options(unit-${name} PRIVATE ${USE_LLD})
  mlirsh_test(${file} unit-${name})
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

mlirsh_tests(scripts/*.mlirsh bash run_script.sh)
mlirsh_tests(pty/*.exp expect -f)
mlirsh_tests(drivers/test_*.py python3)
mlirsh_test(mcp/client.js bash mcp/run.sh)
mlirsh_test(docs/commands.md sh -c "$<TARGET_FILE:reference> markdown | diff -u ../docs/commands.md -")

# A driver's case that is given as DRIVER:CASE becomes a test of its own, which the driver leaves out.
function(mlirsh_set_apart test)
  if(test MATCHES "(.+):(.+)" AND NOT TEST ${test})
    mlirsh_test(${test} python3 ${CMAKE_MATCH_1} -k *.${CMAKE_MATCH_2})
    set_property(TEST ${CMAKE_MATCH_1} APPEND PROPERTY ENVIRONMENT MLIRSH_NOT_RUN_${CMAKE_MATCH_2}=1)
  endif()
endfunction()

function(mlirsh_label label)
  foreach(test IN LISTS ARGN)
    mlirsh_set_apart(${test})
    set_tests_properties(${test} PROPERTIES LABELS ${label})
  endforeach()
endfunction()

# .ci/run has the tests with a label in its first build only.
mlirsh_label(seeded drivers/test_check_properties.py drivers/test_model.py drivers/test_rewrite_properties.py)
mlirsh_label(any-mlir drivers/test_emit.py
  pty/listings.exp
  drivers/test_targets.py drivers/test_pipes.py drivers/test_html.py drivers/test_layers.py mcp/client.js pty/browse.exp pty/shells.exp)
mlirsh_label(any-mlir drivers/test_sweep.py)
mlirsh_label(slow
  drivers/test_gdb.py
  drivers/test_reduce.py:test_it_ends_though_the_command_hangs
  drivers/test_reduce.py:test_a_miscompile_loses_its_caller_and_its_shapes
  drivers/test_search.py:test_it_lists_exactly_the_passes_that_change_the_ir
  drivers/test_search.py:test_an_error_a_hang_and_a_miscompile)

if(NOT TARGET mlirsh-inside)
  mlirsh_set_apart(drivers/test_why.py:test_inside_a_tool)
  set_tests_properties(drivers/test_inside.py drivers/test_why.py:test_inside_a_tool PROPERTIES DISABLED ON)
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
  set_tests_properties(drivers/test_allocation.py PROPERTIES DISABLED ON)
  # Whether a use of freed memory crashes depends on the allocator.
  mlirsh_set_apart(drivers/test_reduce.py:test_after_a_real_pass)
  set_tests_properties(drivers/test_reduce.py:test_after_a_real_pass PROPERTIES DISABLED ON)

  add_executable(fuzz fuzz/fuzz.c)
  set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(fuzz PRIVATE mlirsh_library)
  target_link_options(fuzz PRIVATE ${USE_LLD} -fsanitize=fuzzer)
  mlirsh_test(fuzz/fuzz.c bash fuzz/run.sh -seed=1 -runs=5000)
endif()
