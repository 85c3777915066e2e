#pragma once

#include "app/bench/benchmark.hpp"
#include "app/run/job.hpp"

namespace recko::solve {

JobKind kind();
bench::Benchmark benchmark();

/// `recko info` and `recko convert` for real and complex matrices in double precision.
FileClaim claim_matrix(const FileRequest& request);
void describe_matrix(const std::string& file);
void convert_matrix(const FileRequest& request, io::Outputs& outputs);

}  // namespace recko::solve
