add_library(faulty-passes OBJECT Faulty.cpp)
set_target_properties(faulty-passes PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(faulty-passes PRIVATE mlirsh_options)
target_compile_options(faulty-passes PRIVATE -O0 -g1)

# The plugin, for mlir-opt and for the shared build of mlirsh.
add_library(faulty MODULE $<TARGET_OBJECTS:faulty-passes>)
target_link_libraries(faulty PRIVATE MLIR LLVM)

# The static program cannot load a plugin, so this is that program with the passes linked in. Like
# bin/mlirsh, it lies one folder down in the build tree, from where it finds its other files.
add_executable(mlirsh-faulty Linked.cpp $<TARGET_OBJECTS:faulty-passes> $<TARGET_OBJECTS:mlirsh>)
set_target_properties(mlirsh-faulty PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
target_link_libraries(mlirsh-faulty PRIVATE mlirsh_objects mlirsh_options)
mlirsh_link_statically(mlirsh-faulty)

# A tool to attach to, with the same passes; and one that has no symbols.
add_executable(static-opt Opt.cpp Linked.cpp $<TARGET_OBJECTS:faulty-passes>)
set_target_properties(static-opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
mlirsh_archives(archives ".")
target_include_directories(static-opt SYSTEM PRIVATE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_compile_options(static-opt PRIVATE $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
target_link_libraries(static-opt PRIVATE ${archives} -l:libz.a -l:libzstd.a)
target_link_options(static-opt PRIVATE ${USE_LLD} LINKER:--gc-sections)
add_custom_command(TARGET static-opt POST_BUILD
  COMMAND ${CMAKE_STRIP} $<TARGET_FILE:static-opt> -o ${PROJECT_BINARY_DIR}/test/stripped-opt)

# A program to record.
add_library(driver MODULE Driver.cpp)
target_include_directories(driver SYSTEM PRIVATE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_compile_options(driver PRIVATE -O0 $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
target_link_libraries(driver PRIVATE MLIR LLVM)
