cmake_minimum_required(VERSION 3.25)
project(recko VERSION 0.1.0 LANGUAGES C CXX)

option(RECKO_TESTS "Build the tests" OFF)
option(RECKO_FUZZ "Build the readers' libFuzzer targets" OFF)
include(cmake/Compiler.cmake)
include(cmake/Libraries.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Jobs.cmake)

set(CMAKE_UNITY_BUILD_BATCH_SIZE 12 CACHE STRING "Larger batches build sooner, and rebuild later")
add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(app)

# Compiling files in batches spares parsing the same headers for each.
set_target_properties(recko_core recko_io recko_app PROPERTIES UNITY_BUILD ON)

include(cmake/Install.cmake)

if(RECKO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(RECKO_TESTS OR RECKO_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
