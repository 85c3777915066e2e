#pragma once

#include <functional>
#include <string>

namespace recko {

/// Gives OpenBLAS this many threads. Another BLAS keeps its own setting.
void set_blas_threads(int threads);

/// OpenBLAS's version and the CPU that it chose its kernels for; empty for another BLAS.
std::string blas_description();

/// BLAS's dgemm by columns: c <- scale a b + keep c, where b may be transposed.
struct RealProduct {
  int rows;
  int columns;
  int depth;
  double scale;
  const double* a;
  const double* b;
  bool transpose_b;
  double keep;
  double* c;
};

/// Only a build for CUDA has it.
std::function<void(const RealProduct&)> make_cublas_product();

}  // namespace recko
