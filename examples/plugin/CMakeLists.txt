# cmake -S examples/plugin -B DIR -DCMAKE_CXX_COMPILER=clang++-22 \
#   -DMLIR_DIR="$(llvm-config-22 --prefix)/lib/cmake/mlir"
cmake_minimum_required(VERSION 3.20)
project(demo-plugin LANGUAGES C CXX)
find_package(MLIR REQUIRED CONFIG)

# With assertions on, LLVM_DEBUG works in this plugin even though MLIR itself has them off.
add_library(demo-settings INTERFACE)
target_compile_features(demo-settings INTERFACE cxx_std_17)
target_compile_options(demo-settings INTERFACE -g -O0 -UNDEBUG)
target_include_directories(demo-settings SYSTEM INTERFACE ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(demo-settings INTERFACE MLIR LLVM)

add_library(demo MODULE Demo.cpp)
target_link_libraries(demo PRIVATE demo-settings)
