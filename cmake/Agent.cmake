# The agent, which is preloaded into another project's program, and the usher, which starts that.

set(MLIRSH_AGENT libexec/mlirsh/libmlirsh-agent.so)
set(MLIRSH_USHER libexec/mlirsh/mlirsh-usher)
target_compile_definitions(mlirsh_options INTERFACE MLIRSH_AGENT="${MLIRSH_AGENT}" MLIRSH_USHER="${MLIRSH_USHER}")
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

file(GLOB agent_sources CONFIGURE_DEPENDS agent/*.c)
file(GLOB usher_sources CONFIGURE_DEPENDS agent/usher/*.c)
add_library(mlirsh-agent MODULE ${agent_sources})
add_executable(mlirsh-usher ${usher_sources})
target_link_libraries(mlirsh-usher PRIVATE -l:libcapstone.a -l:libelf.a -l:libz.a -l:libzstd.a)
target_link_options(mlirsh-usher PRIVATE ${USE_LLD} -no-pie LINKER:--gc-sections)

# They have none of the program's options: a sanitizer's runtime cannot be preloaded.
get_filename_component(folder ${MLIRSH_AGENT} DIRECTORY)
foreach(target mlirsh-agent mlirsh-usher)
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -U_FORTIFY_SOURCE -ftls-model=initial-exec
    -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/= $<$<BOOL:${MLIRSH_WERROR}>:-Werror>)
  add_dependencies(mlirsh ${target})
  install(TARGETS ${target} DESTINATION ${folder})
endforeach()
