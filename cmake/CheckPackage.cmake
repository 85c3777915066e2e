# cpack runs this before it packs.
if(CPACK_RECKO_ARCH STREQUAL "native" AND CPACK_GENERATOR STREQUAL "DEB")
  message(FATAL_ERROR "This build is for this machine's CPU alone, which a package must not be. "
    "Run cmake/bootstrap.sh package, or build the preset package and run cpack there.")
endif()
