#pragma once

#include "app/bench/benchmark.hpp"
#include "app/run/job.hpp"

namespace recko::solve {

JobKind kind();
bench::Benchmark benchmark();

}  // namespace recko::solve
