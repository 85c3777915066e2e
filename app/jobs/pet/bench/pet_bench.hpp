#pragma once

#include "app/bench/benchmark.hpp"

namespace recko::bench {

/// Times one MLEM iteration in every layout and library, on the GPU if one is in use.
void run_pet_bench(const Setting& setting, Table& table);

/// Times the parts of an iteration on all ranks, and estimates it on more.
void run_scaling_bench(const Setting& setting, Table& table);

/// The matrix-free projector, on lines and a grid of the Siemens mMR.
void run_matrix_free_bench(const Setting& setting, Table& table);
void run_list_mode_bench(const Setting& setting, Table& table);

}  // namespace recko::bench
