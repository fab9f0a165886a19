# What only the relocatable archive holds: MLIR's runtime libraries, for a machine that has no LLVM.

set(carried COMPONENT carried EXCLUDE_FROM_ALL DESTINATION ${MLIRSH_CARRIED_RUNTIME})
list(TRANSFORM RUNTIME_LIBRARIES REPLACE "(.+)" "lib\\1${RUNTIME_SUFFIX}" OUTPUT_VARIABLE names)
foreach(name IN LISTS names OPENMP_LIBRARY)
  file(REAL_PATH ${LLVM_LIBRARY_DIR}/${name} file)
  install(FILES ${file} RENAME ${name} OPTIONAL ${carried})
endforeach()

# They may be linked against libLLVM and libMLIR, which they then find beside them. Of those they
# call only LLVM's Support library, so small libraries of the same names stand in.
file(CONFIGURE OUTPUT carried.map CONTENT "LLVM_${LLVM_VERSION_MAJOR}.${LLVM_VERSION_MINOR} { global: *; };")
mlirsh_archives(support "^LLVM(Support|Demangle)$")
add_library(carried-LLVM MODULE ${PROJECT_BINARY_DIR}/empty.c)
target_link_libraries(carried-LLVM PRIVATE -Wl,--whole-archive ${support} -Wl,--no-whole-archive stdc++ m z zstd)
target_link_options(carried-LLVM PRIVATE ${USE_LLD}
  LINKER:-soname,libLLVM${RUNTIME_SUFFIX} LINKER:--version-script=${PROJECT_BINARY_DIR}/carried.map)
install(FILES $<TARGET_FILE:carried-LLVM> RENAME libLLVM${RUNTIME_SUFFIX} ${carried})
install(FILES $<TARGET_FILE:no-MLIR> RENAME libMLIR${RUNTIME_SUFFIX} ${carried})

set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/PackageKind.cmake)
