# A project that links MLIR statically. With mlirsh installed:
#   cmake -S examples/project -B DIR -DMLIR_DIR="$(llvm-config-22 --prefix)/lib/cmake/mlir" && cmake --build DIR
cmake_minimum_required(VERSION 3.20)
project(my-project LANGUAGES C CXX)
find_package(MLIR REQUIRED CONFIG)
if(NOT COMMAND mlirsh_add_shell)
  find_package(mlirsh REQUIRED)
endif()

add_executable(my-opt my-opt.cpp)
set_target_properties(my-opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_features(my-opt PRIVATE cxx_std_17)
target_compile_options(my-opt PRIVATE -fno-rtti)
target_include_directories(my-opt SYSTEM PRIVATE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(my-opt PRIVATE MLIRArithDialect MLIRFuncDialect MLIROptLib MLIRTransforms)

mlirsh_add_shell(my-opt-shell FROM my-opt)
