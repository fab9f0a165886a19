find_package(MLIR REQUIRED CONFIG HINTS ${LLVM_PREFIX}/lib/cmake/mlir)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBS REQUIRED glib-2.0>=2.74 jansson ncursesw readline libpcre2-8 libseccomp libxxhash zlib)

# Z3 is not linked. A job that needs it loads it by this name.
find_path(Z3_INCLUDE_DIR z3.h PATH_SUFFIXES z3 REQUIRED)
find_library(Z3_LIBRARY z3 REQUIRED)
execute_process(COMMAND ${CMAKE_READELF} -d ${Z3_LIBRARY} OUTPUT_VARIABLE z3_entries COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "libz3[.]so[.0-9]*" Z3_SONAME "${z3_entries}")

find_program(LLD NAMES ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
get_filename_component(lld_folder ${LLD} DIRECTORY)
set(USE_LLD -fuse-ld=lld -B${lld_folder})
