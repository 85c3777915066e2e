find_package(GTest REQUIRED)

add_library(fake_nvml MODULE unit/fake_nvml.cpp)
target_link_libraries(fake_nvml PRIVATE recko_options)

get_property(jobs GLOBAL PROPERTY recko_jobs)

# The files that match, less those that are named after a job which is not built.
function(recko_find_tests result pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${pattern})
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    string(REGEX MATCH "^(test_)?(solve|microwave|tracks|anderson|nas)(_|$)" is_of_job ${name})
    string(REPLACE microwave solve job "${CMAKE_MATCH_2}")
    if(is_of_job AND NOT job IN_LIST jobs)
      list(REMOVE_ITEM files ${file})
    endif()
  endforeach()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

recko_find_tests(sources unit/*_test.cpp)
add_executable(recko_unit_tests unit/main.cpp ${sources})
target_link_libraries(recko_unit_tests PRIVATE recko_core recko_io GTest::gtest)
set_target_properties(recko_unit_tests PROPERTIES UNITY_BUILD ON)
add_dependencies(recko_unit_tests fake_nvml)
foreach(job IN LISTS jobs)
  target_link_libraries(recko_unit_tests PRIVATE recko_${job}_core recko_${job}_io)
endforeach()
if(solve IN_LIST jobs)  # For solve_mumps_test.cpp.
  target_include_directories(recko_unit_tests SYSTEM PRIVATE ${RECKO_MUMPS_INCLUDE})
  target_link_options(recko_unit_tests PRIVATE LINKER:--wrap=dmumps_c)
endif()

# The first Python that has the end-to-end tests' packages; on Debian that is the system's.
function(recko_has_test_packages result python)
  execute_process(COMMAND ${python} -c "import pytest, h5py, scipy, PIL, nibabel"
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(RECKO_PYTHON python3 VALIDATOR recko_has_test_packages REQUIRED)

set(environment
  RECKO_BINARY=$<TARGET_FILE:recko>
  RECKO_MPIEXEC=${MPIEXEC_EXECUTABLE}
  RECKO_UNIT_TESTS=$<TARGET_FILE:recko_unit_tests>
  RECKO_FAKE_NVML=$<TARGET_FILE:fake_nvml>
  RECKO_SANITIZED=$<BOOL:${RECKO_SANITIZE}>
  PYTHONDONTWRITEBYTECODE=1)

file(GENERATE OUTPUT unit_suites.cmake CONTENT "
set(program [[$<TARGET_FILE:recko_unit_tests>]])
set(environment [[${environment};OMP_WAIT_POLICY=passive]])
include([[${CMAKE_CURRENT_SOURCE_DIR}/unit_suites.cmake]])
")
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/unit_suites.cmake)

recko_find_tests(scripts e2e/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REPLACE "test_" "e2e." name ${name})
  add_test(NAME ${name} COMMAND ${RECKO_PYTHON} -m pytest -q -rs -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" TIMEOUT 900 SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endforeach()

# The longest start first, so that none is left to run alone at the end.
set_tests_properties(e2e.bench e2e.manual e2e.motion e2e.scanners e2e.scatter PROPERTIES COST 100)
