#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/status.hpp"
#include "core/base/timing.hpp"
#include "core/parallel/communicator.hpp"

namespace recko {

struct RunArguments {
  std::string deck;
  std::vector<std::string> overrides;
  std::string restart;
  std::string walltime;
};

struct ConvertArguments {
  std::string from;
  std::string to;
  std::string like;
  std::vector<Index> shape;
  std::vector<double> voxel_size_mm;
  bool force = false;
};

struct BenchArguments {
  std::string name;
  std::string size = "small";
  std::string json;
  std::vector<std::string> cases;
  bool host = false;
};

Status run_command(const Communicator& world, const RunArguments& arguments,
                   const Stopwatch& since_start);
void check_command(const Communicator& world, const RunArguments& arguments);
void devices_command(const Communicator& world, const RunArguments& arguments);
void info_command(const std::string& file);

/// What `recko info` says of any HDF5 file: who wrote it, and its datasets.
void print_hdf5_objects(const std::string& path);

void convert_command(const ConvertArguments& arguments);
void bench_command(const Communicator& world, const BenchArguments& arguments);

}  // namespace recko
