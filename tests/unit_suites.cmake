# CTest reads this each time it starts, with `program` and `environment` set. It makes a test of each
# suite that the program lists; one for each single test would start MPI and Kokkos a hundred times.
execute_process(COMMAND env ${environment} ${program} --gtest_list_tests
  OUTPUT_VARIABLE listing RESULT_VARIABLE status)
string(REGEX MATCHALL "\n[A-Za-z0-9_/]+\\." suites "\n${listing}")
if(NOT status EQUAL 0 OR NOT suites)
  message(FATAL_ERROR "${program} lists no tests: ${status}")
endif()

foreach(suite IN LISTS suites)
  string(REGEX REPLACE "[\n.]" "" suite "${suite}")
  add_test(unit.${suite} ${program} --gtest_filter=${suite}.*)
  set_tests_properties(unit.${suite} PROPERTIES
    ENVIRONMENT "${environment}" FAIL_REGULAR_EXPRESSION "Running 0 tests")
endforeach()
