#pragma once

#include <string>

namespace recko {

/// Gives OpenBLAS this many threads. Another BLAS keeps its own setting.
void set_blas_threads(int threads);

/// OpenBLAS's version and the CPU that it chose its kernels for; empty for another BLAS.
std::string blas_description();

}  // namespace recko
