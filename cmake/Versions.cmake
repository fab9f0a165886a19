# All that the build does differently for a version of MLIR. lib/worker/mlir/Versions.h is the code's share.

set(tested_versions 20 21 22)
if(NOT LLVM_VERSION_MAJOR IN_LIST tested_versions)
  list(JOIN tested_versions ", " tested_versions)
  message(WARNING "mlirsh has not been tested with MLIR ${LLVM_PACKAGE_VERSION}, only with ${tested_versions}.")
endif()

# A function of cmake/Replaced.cmake whose mangled name differs gets it here: set(<key>_SYMBOL name).
if(LLVM_VERSION_MAJOR LESS 21)
  # Bufferization keeps no table of these answers yet.
  set(MLIRSH_BUFFERIZATION_SHORTCUT OFF)
  # A `distinct` attribute is freed with the thread that made it.
  set(THREADS_OWN_DISTINCT_ATTRIBUTES ON)
endif()

# The dialect of the ops pack and unpack, which `lower` takes apart.
set(PACK_DIALECT linalg)
if(LLVM_VERSION_MAJOR LESS 21)
  set(PACK_DIALECT tensor)
endif()
set_source_files_properties(lib/lower/rules.c PROPERTIES COMPILE_DEFINITIONS MLIRSH_PACK_DIALECT="${PACK_DIALECT}")

# The option of convert-vector-to-llvm with which `check` lowers vector.contract in a second way.
set(other_contraction " vector-contract-lowering=outerproduct")
if(LLVM_VERSION_MAJOR LESS 21)
  set(other_contraction "")
endif()
set_source_files_properties(lib/check/routes.c PROPERTIES COMPILE_DEFINITIONS MLIRSH_OTHER_CONTRACTION="${other_contraction}")

set(RUNTIME_SUFFIX .so.${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR}${LLVM_VERSION_SUFFIX})
set(RUNTIME_LIBRARIES mlir_async_runtime mlir_c_runner_utils mlir_float16_utils mlir_runner_utils)
if(LLVM_VERSION_MAJOR GREATER_EQUAL 22)
  list(APPEND RUNTIME_LIBRARIES mlir_apfloat_wrappers)
endif()

# LLVM names OpenMP's library libomp.so. Debian's has a number, and is often installed later.
set(OPENMP_LIBRARY libomp.so.5)
if(EXISTS ${LLVM_LIBRARY_DIR}/libomp.so AND NOT EXISTS ${LLVM_LIBRARY_DIR}/${OPENMP_LIBRARY})
  set(OPENMP_LIBRARY libomp.so)
endif()
