add_library(recko_app STATIC
  bench/benchmark.cpp
  bench/command.cpp
  bench/machine.cpp
  bench/table.cpp
  checkpoint_files.cpp
  checkpoints.cpp
  console.cpp
  convert.cpp
  describe.cpp
  exports.cpp
  farmed_job.cpp
  hardware.cpp
  info.cpp
  jobs/pet/analysis.cpp
  jobs/pet/bench/matrix_free_bench.cpp
  jobs/pet/bench/parallelproj.cpp
  jobs/pet/bench/pet_bench.cpp
  jobs/pet/bench/synthetic.cpp
  jobs/pet/bench/trial.cpp
  jobs/pet/bin_data.cpp
  jobs/pet/corrections.cpp
  jobs/pet/event_data.cpp
  jobs/pet/event_times.cpp
  jobs/pet/grid_setup.cpp
  jobs/pet/image_setup.cpp
  jobs/pet/inputs.cpp
  jobs/pet/jobs.cpp
  jobs/pet/keys.cpp
  jobs/pet/model_setup.cpp
  jobs/pet/one_step_jobs.cpp
  jobs/pet/outputs.cpp
  jobs/pet/pair_table.cpp
  jobs/pet/planning.cpp
  jobs/pet/reconstruction.cpp
  jobs/pet/remarks.cpp
  jobs/pet/report.cpp
  jobs/pet/results.cpp
  jobs/pet/scanner_setup.cpp
  jobs/pet/simulation_setup.cpp
  jobs/pet/solver_setup.cpp
  jobs/pet/time_setup.cpp
  run.cpp
  run_keys.cpp
  run_outputs.cpp
  selftest.cpp
  standby.cpp
  stopping.cpp)
target_link_libraries(recko_app PUBLIC recko_core recko_io PRIVATE nlohmann_json::nlohmann_json Threads::Threads)

add_executable(recko cpu_check.cpp main.cpp jobs/table.cpp version.cpp wait_policy.cpp)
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
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS "RECKO_LIBRARIES=\"${libraries}\";RECKO_BUILD=\"${build}\"")
