#pragma once

#include "app/bench/benchmark.hpp"
#include "app/job.hpp"

namespace recko::solve {

JobKind kind();
bench::Benchmark benchmark();

}  // namespace recko::solve
