find_package(MLIR REQUIRED CONFIG HINTS ${LLVM_PREFIX}/lib/cmake/mlir)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBS REQUIRED glib-2.0>=2.74 jansson ncursesw readline libseccomp libxxhash)

find_program(LLD NAMES ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
get_filename_component(lld_folder ${LLD} DIRECTORY)
set(USE_LLD -fuse-ld=lld -B${lld_folder})
