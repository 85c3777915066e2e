#pragma once

#include "app/bench/benchmark.hpp"
#include "app/run/job.hpp"

namespace recko::anderson {

JobKind kind();
bench::Benchmark benchmark();

}  // namespace recko::anderson
