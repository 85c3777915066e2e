cmake_minimum_required(VERSION 3.25)
project(recko VERSION 0.1.0 LANGUAGES C CXX)

option(RECKO_TESTS "Build the tests" OFF)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(core)
add_subdirectory(io)
add_subdirectory(app)

if(RECKO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
