add_library(recko_app STATIC
  bench/command.cpp
  bench/matrix_free_bench.cpp
  bench/parallelproj.cpp
  bench/pet_bench.cpp
  bench/synthetic.cpp
  bench/table.cpp
  bench/trial.cpp
  checkpoints.cpp
  console.cpp
  convert.cpp
  describe.cpp
  hardware.cpp
  info.cpp
  jobs/pet/analysis.cpp
  jobs/pet/bin_data.cpp
  jobs/pet/corrections.cpp
  jobs/pet/event_data.cpp
  jobs/pet/event_times.cpp
  jobs/pet/grid_setup.cpp
  jobs/pet/image_setup.cpp
  jobs/pet/inputs.cpp
  jobs/pet/keys.cpp
  jobs/pet/model_setup.cpp
  jobs/pet/one_step_jobs.cpp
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
  jobs/table.cpp
  run.cpp
  run_keys.cpp
  stopping.cpp)
target_link_libraries(recko_app PUBLIC recko_core recko_io PRIVATE nlohmann_json::nlohmann_json)

add_executable(recko main.cpp)
target_link_libraries(recko PRIVATE recko_app CLI11::CLI11)
set_target_properties(recko PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
