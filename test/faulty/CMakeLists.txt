add_library(faulty-passes OBJECT Faulty.cpp)
set_target_properties(faulty-passes PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(faulty-passes PRIVATE mlirsh_options)
target_compile_options(faulty-passes PRIVATE -O0)

# The plugin, for mlir-opt and for the shared build of mlirsh.
add_library(faulty MODULE $<TARGET_OBJECTS:faulty-passes>)
target_link_libraries(faulty PRIVATE MLIR LLVM)

# The static program cannot load a plugin, so this is that program with the passes linked in. Like
# bin/mlirsh, it lies one folder down in the build tree, from where it finds its other files.
add_executable(mlirsh-faulty Linked.cpp $<TARGET_OBJECTS:faulty-passes> $<TARGET_OBJECTS:mlirsh>)
set_target_properties(mlirsh-faulty PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
target_link_libraries(mlirsh-faulty PRIVATE mlirsh_objects mlirsh_options)
mlirsh_link_statically(mlirsh-faulty)
