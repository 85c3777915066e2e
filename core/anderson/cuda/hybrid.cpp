// The GPU reduces H to a band by matrix products, with panels that the calling core factorises.
// cuSOLVER's single stage reads the whole matrix for every column, and this one for every 32.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/anderson/band.hpp"
#include "core/anderson/cuda/band_kernels.hpp"
#include "core/anderson/cuda/gpu_stream.hpp"
#include "core/anderson/eigensolver.hpp"
#include "core/device/cublas.hpp"

namespace recko::anderson {
namespace {

constexpr int width = gpu_band_width;

double long_dot(const double* a, const double* b, Index count) {
  std::array<double, 16> sums{};
  Index i = 0;
  for (; i + 16 <= count; i += 16) {
    for (Index k = 0; k < 16; ++k) sums[k] += a[i + k] * b[i + k];
  }
  return std::inner_product(a + i, a + count, b + i, std::reduce(sums.begin(), sums.end()));
}

/// What LAPACK's dgeqrt does. In that, OpenBLAS makes the threads of all solvers take turns.
void factorise_panel(double* panel, Index rows, Index stride, double* t) {
  const Index count = std::min<Index>(width, rows);
  std::fill_n(t, count * count, 0);
  for (Index j = 0; j < count; ++j) {
    double* v = panel + j * stride + j;
    const Index length = rows - j;
    const double tail = long_dot(v + 1, v + 1, length - 1);
    if (tail < 1e-280) continue;
    const double size = -std::copysign(std::sqrt(v[0] * v[0] + tail), v[0]);
    const double tau = t[j * count + j] = (size - v[0]) / size;
    const double scale = 1 / (v[0] - size);
    for (Index i = 1; i < length; ++i) v[i] *= scale;
    v[0] = 1;
    for (Index k = 0; k < width; ++k) {
      if (k == j) continue;
      double* other = panel + k * stride + j;
      const double along = tau * long_dot(v, other, length);
      if (k < j) {
        for (Index i = 0; i <= k; ++i) t[j * count + i] -= t[k * count + i] * along;
      } else {
        for (Index i = 0; i < length; ++i) other[i] -= along * v[i];
      }
    }
    v[0] = size;
  }
}

class HybridSolver final : public Eigensolver {
 public:
  HybridSolver() {
    cublasHandle_t handle = nullptr;
    require(cublasCreate(&handle));
    handle_.reset(handle, cublasDestroy);
    require(cublasSetStream(handle, stream_.get()));
  }

  Spectrum solve(const Box& box, std::span<const double> potential) override {
    n_ = narrow<int>(box.order(), "the matrix for cuBLAS");
    double* a = stream_.matrix_of(real_hamiltonian(box, potential), n_);
    make_room();
    band_.reset(n_, width);
    for (int first = 0; first < n_; first += width) {
      const int rows = n_ - first;
      double* corner = a + first * (n_ + Index{1});
      const int reflections = take_panel(corner, first);
      if (reflections > 0) reflect(corner + width * (n_ + Index{1}), rows - width, reflections);
    }
    const double unit = band_.make_unitless();
    const auto bytes = static_cast<std::size_t>(band_.bytes());
    auto* levels = work_.room_for<double>(n_ + bytes / sizeof(double));
    check(cudaMemcpyAsync(levels + n_, band_.data(), bytes, cudaMemcpyHostToDevice, stream_.get()));
    find_band_levels(stream_.get(), n_, levels + n_, levels);
    check(cudaGetLastError());
    Spectrum spectrum{stream_.fetch(levels, n_)};
    for (double& level : spectrum.levels) level *= unit;
    return spectrum;
  }

  double bytes_held() const override { return stream_.bytes() + work_.bytes(); }

 private:
  void make_room() {
    if (n_ <= pinned_rows_) return;
    void* fresh = nullptr;
    check(cudaMallocHost(&fresh, 3 * sizeof(double) * width * n_));
    pinned_.reset(static_cast<double*>(fresh), cudaFreeHost);
    pinned_rows_ = n_;
  }

  /// Factorises what lies below the band in the next columns as (I - V T V^T) R, and keeps the
  /// band. Leaves T and V side by side after the panel, and returns the number of V's columns.
  int take_panel(const double* corner, int first) {
    const int rows = n_ - first;
    const int columns = std::min(width, rows);
    double* panel = pinned_.get();
    check(cudaMemcpy2DAsync(panel, sizeof(double) * rows, corner, sizeof(double) * n_,
                            sizeof(double) * rows, columns, cudaMemcpyDeviceToHost, stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
    const int below = rows - columns;
    const int count = std::min(width, below);
    double* t = panel + Index{width} * n_;
    factorise_panel(panel + width, below, rows, t);
    for (Index j = 0; j < columns; ++j) {
      const double* column = panel + j * rows;
      std::copy(column + j, column + std::min<Index>(rows, j + width + 1),
                band_.data() + (first + j) * band_.stride());
      if (j >= count) continue;
      double* v = t + Index{count} * count + j * below;
      std::fill_n(v, j, 0);
      v[j] = 1;
      std::copy(column + width + j + 1, column + rows, v + j + 1);
    }
    return count;
  }

  /// A <- A - V Y^T - Y V^T, with U = V T and Y = A U - V (U^T A U) / 2.
  void reflect(double* a, int m, int k) {
    const Index size = Index{m} * k;
    const Index square = Index{k} * k;
    auto* t = work_.room_for<double>(Index{width} * (4 * n_ + width));
    double* v = t + square;
    double* y = v + size;
    double* u = y + 2 * size;
    check(cudaMemcpyAsync(t, pinned_.get() + Index{width} * n_, sizeof(double) * (square + size),
                          cudaMemcpyHostToDevice, stream_.get()));
    check(cudaMemcpyAsync(y + size, v, sizeof(double) * size, cudaMemcpyDeviceToDevice,
                          stream_.get()));
    struct Operand {
      double* first;
      int stride;
      cublasOperation_t form = CUBLAS_OP_N;
    };
    const auto multiply = [&](std::array<int, 3> shape, double scale, Operand left, Operand right,
                              double keep, Operand result) {
      require(cublasDgemm(handle_.get(), left.form, right.form, shape[0], shape[1], shape[2],
                          &scale, left.first, left.stride, right.first, right.stride, &keep,
                          result.first, result.stride));
    };
    multiply({m, k, k}, 1, {v, m}, {t, k}, 0, {u, m});
    multiply({m, k, m}, 1, {a, n_}, {u, m}, 0, {y, m});
    multiply({k, k, m}, 1, {u, m, CUBLAS_OP_T}, {y, m}, 0, {t, k});
    multiply({m, k, k}, -0.5, {v, m}, {t, k}, 1, {y, m});
    multiply({m, m, 2 * k}, -1, {v, m}, {y, m, CUBLAS_OP_T}, 1, {a, n_});
  }

  GpuStream stream_;
  std::shared_ptr<cublasContext> handle_;
  int n_ = 0;
  int pinned_rows_ = 0;
  std::shared_ptr<double> pinned_;
  GpuBlock work_;
  Band band_;
};

}  // namespace

std::unique_ptr<Eigensolver> make_hybrid_solver() { return std::make_unique<HybridSolver>(); }

}  // namespace recko::anderson
