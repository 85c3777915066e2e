# The same targets serve libFuzzer, and the seeded tests that need no Clang.
add_library(recko_fuzz_targets STATIC target.cpp text_targets.cpp pet_targets.cpp)
set_target_properties(recko_fuzz_targets PROPERTIES UNITY_BUILD ON)
target_link_libraries(recko_fuzz_targets PUBLIC recko_io)
set(round_trips text_round_trips.cpp pet_round_trips.cpp)

# Ordinary builds compile this too, so that it is checked.
add_library(recko_fuzz_main OBJECT main.cpp)
target_link_libraries(recko_fuzz_main PUBLIC recko_options)

if(RECKO_FUZZ)
  add_executable(recko_fuzz)
  target_link_libraries(recko_fuzz PRIVATE recko_fuzz_main recko_fuzz_targets)
  target_link_options(recko_fuzz PRIVATE -fsanitize=fuzzer)
  set_target_properties(recko_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

if(RECKO_TESTS)
  find_package(GTest REQUIRED)
  add_executable(recko_parser_tests mutation_test.cpp ${round_trips})
  set_target_properties(recko_parser_tests PROPERTIES UNITY_BUILD ON)
  target_link_libraries(recko_parser_tests PRIVATE recko_fuzz_targets GTest::gtest_main)
  add_test(NAME parsers COMMAND recko_parser_tests)
endif()
