# The man page, installation and the packages.

add_executable(reference tools/reference.c)
set_target_properties(reference PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
target_link_libraries(reference PRIVATE mlirsh_library)
target_link_options(reference PRIVATE ${USE_LLD})

find_program(SCDOC scdoc REQUIRED)
add_custom_command(OUTPUT mlirsh.1
  COMMAND ${CMAKE_COMMAND} -E env ASAN_OPTIONS=detect_leaks=0 $<TARGET_FILE:reference> scdoc > reference.scd
  COMMAND cat ${PROJECT_SOURCE_DIR}/docs/mlirsh.1.scd reference.scd | ${SCDOC} > mlirsh.1
  DEPENDS reference docs/mlirsh.1.scd VERBATIM)
add_custom_target(man ALL DEPENDS mlirsh.1)
configure_file(gdb/mlir_printers.py ${MLIRSH_GDB_PRINTERS} COPYONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS lib/lower/decompose.mlir)
file(READ lib/lower/decompose.mlir schedule)
string(REGEX REPLACE "linalg\\.(pack|unpack)" "${PACK_DIALECT}.\\1" schedule "${schedule}")
file(WRITE ${PROJECT_BINARY_DIR}/${MLIRSH_SCHEDULE} "${schedule}")
configure_file(lib/lower/kernels.mlir ${MLIRSH_KERNEL_SCHEDULE} COPYONLY)

# What `help OP` shows. A file that is only a part of another fails, and gives nothing.
find_program(MLIR_TBLGEN mlir-tblgen PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
list(GET MLIR_INCLUDE_DIRS 0 tables)
add_custom_command(OUTPUT ${MLIRSH_OP_MANUAL}
  COMMAND sh -c [[grep -rlE '^def .*(Op *:|Op<)' --include='*.td' "$1/mlir" | sort | xargs -d '\n' -n 1 "$0" -I "$1" -gen-op-doc > "$2" 2> /dev/null; test -s "$2"]]
    ${MLIR_TBLGEN} ${tables} ${MLIRSH_OP_MANUAL}
  DEPENDS ${MLIR_TBLGEN} VERBATIM)
add_custom_target(op-manual ALL DEPENDS ${MLIRSH_OP_MANUAL})
add_dependencies(mlirsh op-manual)
set_property(SOURCE lib/pipeline/op_manual.c PROPERTY COMPILE_DEFINITIONS MLIRSH_OP_MANUAL="${MLIRSH_OP_MANUAL}")

get_filename_component(printers_folder ${MLIRSH_GDB_PRINTERS} DIRECTORY)
install(TARGETS mlirsh DESTINATION bin)
install(FILES lib/lower/kernels.mlir DESTINATION share/mlirsh)
install(FILES ${PROJECT_BINARY_DIR}/mlirsh.1 DESTINATION share/man/man1)
install(FILES completions/mlirsh.bash DESTINATION share/bash-completion/completions RENAME mlirsh)
install(FILES completions/_mlirsh DESTINATION share/zsh/vendor-completions)
install(FILES completions/mlirsh.fish DESTINATION share/fish/vendor_completions.d)
install(FILES ${PROJECT_BINARY_DIR}/${MLIRSH_SCHEDULE} ${PROJECT_BINARY_DIR}/${MLIRSH_OP_MANUAL}
  DESTINATION share/mlirsh)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/mlirsh)
install(FILES LICENSE DESTINATION share/doc/mlirsh RENAME copyright)
install(DIRECTORY docs examples DESTINATION share/doc/mlirsh PATTERN *.scd EXCLUDE)

# GDB loads auto-load/PATH-gdb.py along with the file at PATH: here libMLIR, and the static program.
if(TARGET MLIR)
  get_target_property(mlir_library MLIR LOCATION)
  file(REAL_PATH ${mlir_library} mlir_library)
endif()
install(FILES gdb/mlir_printers.py DESTINATION ${printers_folder})
install(CODE "
  foreach(object ${mlir_library} \"\${CMAKE_INSTALL_PREFIX}/bin/mlirsh\")
    get_filename_component(folder \"\${object}\" DIRECTORY)
    get_filename_component(name \"\${object}\" NAME)
    file(INSTALL \"${PROJECT_SOURCE_DIR}/gdb/mlir_printers.py\"
      DESTINATION \"\${CMAKE_INSTALL_PREFIX}/share/gdb/auto-load\${folder}\" RENAME \"\${name}-gdb.py\")
  endforeach()")

install(TARGETS mlirsh_library EXPORT mlirshTargets DESTINATION lib)
install(FILES include/mlirsh.h DESTINATION include)
install(EXPORT mlirshTargets NAMESPACE mlirsh:: DESTINATION lib/cmake/mlirsh)
include(CMakePackageConfigHelpers)
configure_file(cmake/mlirshConfig.cmake.in mlirshConfig.cmake @ONLY)
write_basic_package_version_file(mlirshConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/mlirshConfig.cmake ${PROJECT_BINARY_DIR}/mlirshConfigVersion.cmake
  DESTINATION lib/cmake/mlirsh)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mlirsh maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE gzip)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_SET_DESTDIR ON) # So that the auto-load file is named after /usr/bin, and not a staging folder.
set(CPACK_INSTALL_PREFIX /usr)
# The libraries that executed programs load come with libMLIR, but for OpenMP's. Z3 is for proofs,
# and the suggestions are for embedding. Symbols are kept, for backtraces.
set(llvm ${LLVM_VERSION_MAJOR})
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "binutils, gdb, less, libomp-${llvm}-dev, libz3-4")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "cmake, libglib2.0-dev, libjansson-dev, libmlir-${llvm}-dev, libncurses-dev, libpcre2-dev, libreadline-dev, libseccomp-dev, libxxhash-dev, llvm-${llvm}-dev")
include(cmake/Archive.cmake)
include(CPack)
