# With mlirsh installed: cmake -S examples/embedded -B DIR && cmake --build DIR
cmake_minimum_required(VERSION 3.20)
project(my-shell LANGUAGES C CXX)
if(NOT TARGET mlirsh::mlirsh)
  find_package(mlirsh REQUIRED)
endif()

add_executable(my-shell main.c count_pass.c)
set_target_properties(my-shell PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(my-shell PRIVATE mlirsh::mlirsh)
