#pragma once

#include "app/bench/benchmark.hpp"
#include "app/job.hpp"

namespace recko::nas {

JobKind kind();
bench::Benchmark benchmark();

}  // namespace recko::nas
