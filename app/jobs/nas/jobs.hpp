#pragma once

#include "app/bench/benchmark.hpp"
#include "app/run/job.hpp"

namespace recko::nas {

JobKind kind();
bench::Benchmark benchmark();

}  // namespace recko::nas
