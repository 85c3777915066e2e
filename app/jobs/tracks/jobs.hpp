#pragma once

#include "app/bench/benchmark.hpp"
#include "app/run/job.hpp"

namespace recko::tracks {

JobKind kind();
bench::Benchmark benchmark();

/// `recko info` and `recko convert`. They return false unless the file is one of hits.
bool describe_hits(const std::string& file);
bool convert_hits(const ConvertArguments& arguments, io::Outputs& outputs);

}  // namespace recko::tracks
