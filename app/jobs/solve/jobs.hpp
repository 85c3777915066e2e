#pragma once

#include "app/bench/benchmark.hpp"
#include "app/run/job.hpp"

namespace recko::solve {

JobKind kind();
bench::Benchmark benchmark();

/// `recko info`, `recko convert` and `recko init`, for real and complex matrices in double
/// precision.
FileClaim claim_matrix(const FileRequest& request);
void describe_matrix(const std::string& file);
void convert_matrix(const FileRequest& request, io::Outputs& outputs);
io::Draft draft_system(const std::vector<std::string>& files);

}  // namespace recko::solve
