find_package(GTest REQUIRED)

add_library(fake_nvml MODULE unit/fake_nvml.cpp)
target_link_libraries(fake_nvml PRIVATE recko_options)

add_executable(recko_unit_tests
  unit/main.cpp
  unit/base_test.cpp
  unit/geometry_test.cpp
  unit/layout_test.cpp
  unit/matrix_free_test.cpp
  unit/osem_test.cpp
  unit/parallel_test.cpp)
target_link_libraries(recko_unit_tests PRIVATE recko_core recko_io GTest::gtest)
add_dependencies(recko_unit_tests fake_nvml)

set(suites Base Corrections Geometry Layout MatrixFree Osem Parallel)
get_property(jobs GLOBAL PROPERTY recko_jobs)
get_property(job_tests GLOBAL PROPERTY recko_job_unit_tests)
target_sources(recko_unit_tests PRIVATE ${job_tests})
foreach(job IN LISTS jobs)
  target_link_libraries(recko_unit_tests PRIVATE recko_${job}_core recko_${job}_io)
  string(SUBSTRING ${job} 0 1 initial)
  string(TOUPPER ${initial} initial)
  string(SUBSTRING ${job} 1 -1 rest)
  list(APPEND suites ${initial}${rest})
endforeach()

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
  OMP_WAIT_POLICY=passive
  PYTHONDONTWRITEBYTECODE=1)

foreach(suite IN LISTS suites)
  add_test(NAME unit.${suite} COMMAND recko_unit_tests --gtest_filter=*${suite}*.*)
  set_tests_properties(unit.${suite} PROPERTIES
    ENVIRONMENT "${environment}" FAIL_REGULAR_EXPRESSION "Running 0 tests")
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS e2e/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REGEX MATCH "^test_(solve|microwave|tracks|anderson|nas)(_|$)" is_of_job ${name})
  string(REPLACE microwave solve job "${CMAKE_MATCH_1}")
  if(is_of_job AND NOT job IN_LIST jobs)
    continue()
  endif()
  string(REPLACE "test_" "e2e." name ${name})
  add_test(NAME ${name} COMMAND ${RECKO_PYTHON} -m pytest -q -rs -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}" TIMEOUT 900 SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endforeach()
