cmake_minimum_required(VERSION 3.20)
include(cmake/FindLLVMPrefix.cmake)
project(mlirsh VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "An interactive shell for MLIR pass pipelines")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
option(MLIRSH_SANITIZE "Build with AddressSanitizer and UBSan, and build the fuzzer; needs Clang" OFF)
option(MLIRSH_WERROR "Treat warnings as errors" OFF)
# These are only for speed.
option(MLIRSH_BUFFERIZATION_SHORTCUT "Answer bufferization's commonest question without its table" ON)
option(MLIRSH_LATE_CONSTRUCTORS "Run the global constructors of LLVM's optimizer and back ends on first use" ON)
option(MLIRSH_GATHER_START_UP "Gather the code that runs at start-up, with a linker script" ON)
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Dependencies.cmake)
include(cmake/Versions.cmake)
include(cmake/Replaced.cmake)
include(cmake/Link.cmake)

# The program finds these from its own place, in the build tree as when installed.
set(MLIRSH_SHARED_PROGRAM libexec/mlirsh/mlirsh-shared)
set(MLIRSH_PLACEHOLDERS libexec/mlirsh/placeholders)
set(MLIRSH_CARRIED_RUNTIME libexec/mlirsh/lib)
set(MLIRSH_GDB_PRINTERS share/mlirsh/gdb/mlir_printers.py)
set(MLIRSH_SCHEDULE share/mlirsh/decompose.mlir)
set(MLIRSH_KERNEL_SCHEDULE share/mlirsh/kernels.mlir)
set(MLIRSH_OP_MANUAL share/mlirsh/ops.md)

add_library(mlirsh_options INTERFACE)
target_include_directories(mlirsh_options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(mlirsh_options SYSTEM INTERFACE
  ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS} ${LIBS_INCLUDE_DIRS})
target_compile_definitions(mlirsh_options INTERFACE
  _GNU_SOURCE
  MLIRSH_VERSION="${PROJECT_VERSION}"
  MLIRSH_MLIR_VERSION="${LLVM_PACKAGE_VERSION}"
  MLIRSH_PREFIX="${CMAKE_INSTALL_PREFIX}"
  MLIRSH_HAS_SHARED_MLIR=$<TARGET_EXISTS:MLIR>
  MLIRSH_SHARED_PROGRAM="${MLIRSH_SHARED_PROGRAM}"
  MLIRSH_GDB_PRINTERS="${MLIRSH_GDB_PRINTERS}"
  MLIRSH_SCHEDULE="${MLIRSH_SCHEDULE}"
  MLIRSH_KERNEL_SCHEDULE="${MLIRSH_KERNEL_SCHEDULE}"
  MLIRSH_RUNTIME_DIR="${LLVM_LIBRARY_DIR}"
  MLIRSH_RUNTIME_SUFFIX="${RUNTIME_SUFFIX}"
  MLIRSH_CARRIED_RUNTIME="${MLIRSH_CARRIED_RUNTIME}"
  MLIRSH_OPENMP_LIBRARY="${OPENMP_LIBRARY}"
  MLIRSH_PLACEHOLDERS="${MLIRSH_PLACEHOLDERS}"
  MLIRSH_LLVM_ASSERTIONS=$<BOOL:${LLVM_ENABLE_ASSERTIONS}>
  ${REPLACED_DEFINITIONS})
target_compile_options(mlirsh_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections
  -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=
  $<$<BOOL:${MLIRSH_WERROR}>:-Werror>
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized> # It is wrong about llvm::unique_function.
  # lib/worker/mlir reaches what MLIR keeps private, and must see MLIR's headers as MLIR was built.
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-access-control;-fno-exceptions>"
  $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>>:-fno-rtti>
  $<$<COMPILE_LANGUAGE:CXX>:$<IF:$<BOOL:${LLVM_ENABLE_ASSERTIONS}>,-UNDEBUG,-DNDEBUG>>)
if(MLIRSH_SANITIZE)
  # MLIR's own libraries are not instrumented, and its allocators' inline code must match theirs.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(mlirsh_options INTERFACE "$<$<COMPILE_LANGUAGE:C>:${sanitizers};-fsanitize=fuzzer-no-link;-g>")
  target_compile_definitions(mlirsh_options INTERFACE MLIRSH_SANITIZED)
  target_link_options(mlirsh_options INTERFACE ${sanitizers})
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  lib/*.c lib/*.cpp completions/*.c repl/*.c)
list(REMOVE_ITEM sources repl/main.c ${STATIC_SOURCES} lib/worker/mlir/Shortcuts.cpp lib/worker/mlir/LateStart.cpp
  lib/worker/mlir/Inside.cpp)
add_library(mlirsh_objects OBJECT ${sources})
set_target_properties(mlirsh_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(mlirsh_objects PUBLIC mlirsh_options)

# The program. Linking MLIR statically is what makes it start in milliseconds.
add_executable(mlirsh repl/main.c ${STATIC_SOURCES})
target_compile_definitions(mlirsh PRIVATE MLIRSH_STATIC=1)
target_link_libraries(mlirsh PRIVATE mlirsh_objects mlirsh_options)
mlirsh_link_statically(mlirsh)

# The shell as a library, for embedding; and the program that loads plugins, which need libMLIR.so.
if(TARGET MLIR)
  add_library(mlirsh_library STATIC ${REPLACING_SOURCES} $<TARGET_OBJECTS:mlirsh_objects>)
  set_target_properties(mlirsh_library PROPERTIES OUTPUT_NAME mlirsh POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(mlirsh_library PRIVATE MLIRSH_STATIC=0)
  target_link_libraries(mlirsh_library PUBLIC $<BUILD_INTERFACE:mlirsh_options>)
  mlirsh_link_shared(mlirsh_library)

  add_executable(mlirsh-shared repl/main.c)
  get_filename_component(folder ${MLIRSH_SHARED_PROGRAM} DIRECTORY)
  set_target_properties(mlirsh-shared PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder} INSTALL_RPATH ${LLVM_LIBRARY_DIR})
  target_link_libraries(mlirsh-shared PRIVATE $<$<NOT:$<BOOL:${MLIRSH_SANITIZE}>>:jemalloc> mlirsh_library)
  target_link_options(mlirsh-shared PRIVATE ${USE_LLD})
  install(TARGETS mlirsh-shared DESTINATION ${folder})
else()
  add_library(mlirsh_library INTERFACE)
  target_link_libraries(mlirsh_library INTERFACE mlirsh_static $<BUILD_INTERFACE:mlirsh_options>)
endif()
set_target_properties(mlirsh_library PROPERTIES EXPORT_NAME mlirsh)
target_include_directories(mlirsh_library INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
add_library(mlirsh::mlirsh ALIAS mlirsh_library)

# Empty libraries; see load_placeholders in lib/worker/jit/runtime.c.
file(CONFIGURE OUTPUT empty.c CONTENT "")
foreach(name LLVM MLIR mlir_apfloat_wrappers)
  add_library(no-${name} MODULE ${PROJECT_BINARY_DIR}/empty.c)
  set_target_properties(no-${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${MLIRSH_PLACEHOLDERS})
  target_link_options(no-${name} PRIVATE LINKER:-soname,lib${name}${RUNTIME_SUFFIX})
  install(TARGETS no-${name} DESTINATION ${MLIRSH_PLACEHOLDERS})
endforeach()

set_source_files_properties(lib/worker/prove/solver.c PROPERTIES
  INCLUDE_DIRECTORIES ${Z3_INCLUDE_DIR} COMPILE_DEFINITIONS MLIRSH_Z3_LIBRARY="${Z3_SONAME}")

set_source_files_properties(lib/worker/model/product.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

# GDB stops in this file, and shows its variables.
set_source_files_properties(lib/worker/queries/debuggee.c PROPERTIES COMPILE_OPTIONS "-g;-O0;-fno-sanitize=all")

include(cmake/Agent.cmake)
include(cmake/Embed.cmake)
include(cmake/Inside.cmake)
include(cmake/Install.cmake)
if(TARGET MLIR)
  enable_testing()
  add_subdirectory(test)
  include(cmake/HookTests.cmake)
else()
  message(NOTICE "This MLIR has no libMLIR.so, so mlirsh will load no plugins, and its tests are not built.")
endif()
