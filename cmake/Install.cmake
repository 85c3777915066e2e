# What `cmake --install` copies, and the Debian package that `cpack` makes of it.
include(GNUInstallDirs)

# The installed binary finds a module's or an environment's libraries without LD_LIBRARY_PATH.
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  set_target_properties(recko PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

install(TARGETS recko)
install(DIRECTORY inputs DESTINATION ${CMAKE_INSTALL_DATADIR}/recko USE_SOURCE_PERMISSIONS)
install(FILES docs/recko.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN recko.1 EXCLUDE)
if(RECKO_ARCH STREQUAL "native")
  install(CODE "message(STATUS \"This recko is built for this machine's CPU. For other CPUs, \"
    \"build with -DRECKO_ARCH=portable, as the preset package does.\")")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git(/|$)" "/build(-[^/]*)?/" "/demo/")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The recko contributors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "PET image reconstruction on CPUs, GPUs and clusters")
set(CPACK_PACKAGE_DESCRIPTION "recko reconstructs PET images from sinograms or list mode.
It is driven by TOML decks, and runs on many nodes through MPI.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS fonts-dejavu-core)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin, libopenblas0-openmp")
set(CPACK_RECKO_ARCH "${RECKO_ARCH}")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/CheckPackage.cmake)
include(CPack)
