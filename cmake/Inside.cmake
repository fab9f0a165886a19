# The shell inside a project's own *-opt program: as a library to preload, and for mlirsh_add_shell.

# The program's registry does not say which of its passes are MLIR's, so the headers do.
execute_process(COMMAND grep -rhoP --include=*Passes.h.inc "getArgument\\(\\) const override { return \\K\"[^\"]*\"" ${MLIR_INCLUDE_DIRS}
  COMMAND env LC_ALL=C sort -u COMMAND sed "s/$/,/" OUTPUT_VARIABLE upstream_passes)
file(CONFIGURE OUTPUT generated/upstream_passes.inc CONTENT "${upstream_passes}")
target_include_directories(mlirsh_options INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated>)

set(ENTRY_SOURCE lib/worker/mlir/Inside.cpp)
set(MLIRSH_OPT_MAIN _ZN4mlir11MlirOptMainEiPPcN4llvm9StringRefERNS_15DialectRegistryE)
set(MLIRSH_OPT_MAIN_PARSED _ZN4mlir11MlirOptMainEiPPcN4llvm9StringRefES3_RNS_15DialectRegistryE)
set(MLIRSH_OPT_PARSE _ZN4mlir26registerAndParseCLIOptionsB5cxx11EiPPcN4llvm9StringRefERNS_15DialectRegistryE)
set(MLIRSH_INSIDE_LIBRARY libexec/mlirsh/libmlirsh-inside.so)
find_library(JEMALLOC NAMES libjemalloc.so.2 REQUIRED)
target_compile_definitions(mlirsh_options INTERFACE
  MLIRSH_OPT_MAIN="${MLIRSH_OPT_MAIN}" MLIRSH_OPT_MAIN_PARSED="${MLIRSH_OPT_MAIN_PARSED}" MLIRSH_OPT_PARSE="${MLIRSH_OPT_PARSE}"
  MLIRSH_INSIDE_LIBRARY="${MLIRSH_INSIDE_LIBRARY}" MLIRSH_JEMALLOC="${JEMALLOC}")

# A sanitizer's runtime cannot be preloaded along with it.
if(TARGET MLIR AND NOT MLIRSH_SANITIZE)
  get_target_property(mlir_library MLIR LOCATION)
  set_source_files_properties(repl/inside.c PROPERTIES COMPILE_DEFINITIONS MLIRSH_MLIR_LIBRARY="${mlir_library}")
  # It exports only what is meant to take the place of the tool's own.
  string(JOIN "; " exported ${SHARED_SYMBOLS} ${MLIRSH_OPT_MAIN} ${MLIRSH_OPT_MAIN_PARSED} malloc_conf)
  file(CONFIGURE OUTPUT inside.map CONTENT "{ global: ${exported}; local: *; };\n")
  add_library(mlirsh-inside MODULE ${ENTRY_SOURCE})
  get_filename_component(folder ${MLIRSH_INSIDE_LIBRARY} DIRECTORY)
  set_target_properties(mlirsh-inside PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder} LINK_DEPENDS ${PROJECT_BINARY_DIR}/inside.map
    INSTALL_RPATH ${LLVM_LIBRARY_DIR})
  target_compile_definitions(mlirsh-inside PRIVATE MLIRSH_STATIC=0)
  target_link_libraries(mlirsh-inside PRIVATE mlirsh_library)
  target_link_options(mlirsh-inside PRIVATE ${USE_LLD} LINKER:--version-script=${PROJECT_BINARY_DIR}/inside.map
    LINKER:--undefined=mlirOperationDump LINKER:--undefined=mlirOpPrintingFlagsSkipRegions LINKER:--gc-sections)
  add_dependencies(mlirsh mlirsh-inside)
  install(TARGETS mlirsh-inside DESTINATION ${folder})
endif()

# Takes the place of MlirOptMain in a program that is linked with it.
add_library(mlirsh_entry STATIC ${ENTRY_SOURCE})
target_compile_definitions(mlirsh_entry PRIVATE MLIRSH_STATIC=1)
target_link_libraries(mlirsh_entry PRIVATE $<BUILD_INTERFACE:mlirsh_options>)
target_link_options(mlirsh_entry INTERFACE
  LINKER:--wrap=${MLIRSH_OPT_MAIN},--wrap=${MLIRSH_OPT_MAIN_PARSED},--wrap=${MLIRSH_OPT_PARSE})

# The shell as a library on MLIR's archives.
add_library(mlirsh_static STATIC ${REPLACING_SOURCES} $<TARGET_OBJECTS:mlirsh_objects>)
target_compile_definitions(mlirsh_static PRIVATE MLIRSH_STATIC=1)
target_link_libraries(mlirsh_static PRIVATE $<BUILD_INTERFACE:mlirsh_options>)
if(LLVM_LINK_LLVM_DYLIB)
  mlirsh_archives(archives "^MLIR")
  get_target_property(llvm LLVM LOCATION)
else()
  mlirsh_archives(archives ".")
  set(llvm z zstd)
endif()
list(TRANSFORM SHARED_SYMBOLS PREPEND "LINKER:--wrap=" OUTPUT_VARIABLE wraps)
list(TRANSFORM SHARED_SYMBOLS PREPEND "LINKER:--undefined=__wrap_" OUTPUT_VARIABLE wrappers)
target_link_libraries(mlirsh_static INTERFACE ${LIBS_LIBRARIES} -Wl,--start-group ${archives} -Wl,--end-group ${llvm} stdc++ m)
target_link_options(mlirsh_static INTERFACE ${wraps} ${wrappers})

foreach(name entry static)
  set_target_properties(mlirsh_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  add_library(mlirsh::${name} ALIAS mlirsh_${name})
  install(TARGETS mlirsh_${name} EXPORT mlirshTargets DESTINATION lib)
endforeach()
install(FILES cmake/mlirshAddShell.cmake DESTINATION lib/cmake/mlirsh)
include(cmake/mlirshAddShell.cmake)
