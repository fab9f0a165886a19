# The files that the program carries. Each becomes FILE.inc, its bytes as a C initializer.
foreach(path lib/export/html/page.css lib/export/html/lineage.js lib/export/html/page.js
    lib/export/html/reader.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT embedded/${path}.inc CONTENT "${bytes}\n")
endforeach()
target_include_directories(mlirsh_objects PRIVATE ${PROJECT_BINARY_DIR}/embedded)
