#pragma once

#include "app/bench/benchmark.hpp"
#include "app/run/job.hpp"

namespace recko::tracks {

JobKind kind();
bench::Benchmark benchmark();

/// `recko info`, `recko convert` and `recko init`.
FileClaim claim_hits(const FileRequest& request);
void describe_hits(const std::string& file);
void convert_hits(const FileRequest& arguments, io::Outputs& outputs);
io::Draft draft_hits(const std::vector<std::string>& files);

}  // namespace recko::tracks
