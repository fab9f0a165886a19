# CPack reads this for each kind of package that it makes.
if(CPACK_GENERATOR STREQUAL TGZ)
  list(SUBLIST CPACK_INSTALL_CMAKE_PROJECTS 0 2 project)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${project} carried /)
  set(CPACK_INSTALL_PREFIX /)
endif()
