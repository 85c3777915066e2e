recko_sources(sources run bench commands jobs/pet)
list(REMOVE_ITEM sources commands/version.cpp)
add_library(recko_app STATIC ${sources})
target_link_libraries(recko_app PUBLIC recko_core recko_io PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

add_executable(recko cpu_check.cpp main.cpp jobs/table.cpp commands/version.cpp wait_policy.cpp)
target_link_libraries(recko PRIVATE recko_app CLI11::CLI11)
set_target_properties(recko PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(jobs/table.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

foreach(job IN ITEMS solve tracks anderson nas)
  string(TOUPPER RECKO_${job} option)
  if(${option})
    add_subdirectory(jobs/${job})
  endif()
endforeach()

get_property(libraries GLOBAL PROPERTY recko_libraries)
list(REMOVE_DUPLICATES libraries)
list(JOIN libraries ", " libraries)
set(build "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} for ${CMAKE_SYSTEM_PROCESSOR}")
if(RECKO_ARCH)
  string(APPEND build ", with -march=${RECKO_ARCH}")
endif()
set_source_files_properties(commands/version.cpp PROPERTIES
  COMPILE_DEFINITIONS "RECKO_LIBRARIES=\"${libraries}\";RECKO_BUILD=\"${build}\"")

if(NOT RECKO_SANITIZE)  # The sanitizers have their own operator new.
  target_sources(recko PRIVATE huge_pages.cpp)
  set_source_files_properties(huge_pages.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
