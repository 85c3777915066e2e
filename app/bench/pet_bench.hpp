#pragma once

#include "app/bench/table.hpp"

namespace recko::bench {

/// Times one MLEM iteration in every layout and library, on the GPU if one is in use.
void run_pet_bench(bool full_size, Table& table);

/// The matrix-free projector, on lines and a grid of the Siemens mMR.
void run_matrix_free_bench(bool full_size, Table& table);

}  // namespace recko::bench
