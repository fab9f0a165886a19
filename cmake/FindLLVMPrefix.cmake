# Runs before project(): finds the LLVM installation, and takes its Clang unless a compiler is named.
# MLIR tells some C++ types apart by the compiler's spelling of their names, so code that uses its
# headers is safest with the compiler that built it.
if(MLIR_DIR)
  get_filename_component(LLVM_PREFIX "${MLIR_DIR}/../../.." ABSOLUTE)
else()
  find_program(LLVM_CONFIG NAMES llvm-config-22)
  if(NOT LLVM_CONFIG)
    message(FATAL_ERROR "MLIR 22 was not found. Run scripts/install-deps, or pass -DMLIR_DIR=.")
  endif()
  execute_process(COMMAND ${LLVM_CONFIG} --prefix
    OUTPUT_VARIABLE LLVM_PREFIX OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

if(EXISTS ${LLVM_PREFIX}/bin/clang++ AND NOT CMAKE_C_COMPILER AND NOT CMAKE_CXX_COMPILER
   AND NOT DEFINED ENV{CC} AND NOT DEFINED ENV{CXX})
  set(CMAKE_C_COMPILER ${LLVM_PREFIX}/bin/clang)
  set(CMAKE_CXX_COMPILER ${LLVM_PREFIX}/bin/clang++)
endif()
