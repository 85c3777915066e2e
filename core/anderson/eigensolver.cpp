#include "core/anderson/eigensolver.hpp"

#include <algorithm>
#include <mutex>

#include "core/anderson/band.hpp"
#include "core/anderson/hamiltonian.hpp"
#include "core/anderson/lapack.hpp"
#include "core/base/error.hpp"
#include "core/base/large_vector.hpp"
#include "core/device/blas.hpp"
#include "core/device/runtime.hpp"

namespace recko::anderson {
namespace {

/// Columns a power of two apart would all fall into the same sets of the cache.
Index padded_stride(Index order) { return order + 8; }

/// A wider band makes the first stage's products faster, and the second stage longer.
lapack_int band_width(Index order) { return order < 2500 ? 32 : order < 7000 ? 48 : 64; }

/// OpenBLAS keeps a setting for each thread, but changes buffers that all of them share.
void use_threads(int threads) {
  static std::mutex buffers;
  const std::lock_guard lock(buffers);
  set_blas_threads(threads);
}

template <class T>
T* room_for(LargeVector<T>& block, Index size) {
  if (size > std::ssize(block)) {
    block = LargeVector<T>();  // The old block goes first.
    block.resize(size);
  }
  return block.data();
}

/// Calls routine(work, size) twice: to ask for the size of its work space, and to do the work.
template <class T, class Routine>
void call_with_work(const char* name, LargeVector<T>& work, const Routine& routine) {
  T wanted{};
  require_success(routine(&wanted, -1), name);
  const auto size = static_cast<lapack_int>(std::real(wanted));
  require_success(routine(room_for(work, size), size), name);
}

/// Reduces H to a tridiagonal matrix, whose levels cost next to nothing.
class RealSolver final : public Eigensolver {
 public:
  explicit RealSolver(const SolverOptions& options) : options_(options) {}

  Spectrum solve(const Box& box, std::span<const double> potential) override {
    use_threads(options_.threads);
    fill(box, potential);
    const Method method =
        options_.method == Method::lapack ? faster_lapack(box, options_) : options_.method;
    if (method == Method::two_stage) return {levels_through_band()};
    reduce_directly();
    Spectrum spectrum{diagonal_};
    std::vector<double> beside = beside_;
    require_success(LAPACKE_dsterf_work(n_, spectrum.levels.data(), beside.data()), "dsterf");
    if (options_.vectors) {
      const auto wanted = levels_in(*options_.vectors, spectrum.levels);
      if (!wanted.empty())
        spectrum.vectors = vectors(wanted.data() - spectrum.levels.data(), std::ssize(wanted));
    }
    return spectrum;
  }

  double bytes_held() const override {
    return 8.0 * static_cast<double>(matrix_.size() + work_.size()) + band_.bytes();
  }

 private:
  void fill(const Box& box, std::span<const double> potential) {
    n_ = narrow<lapack_int>(box.order(), "the matrix for LAPACK");
    stride_ = static_cast<lapack_int>(padded_stride(n_));
    double* a = room_for(matrix_, Index{stride_} * n_);
    const std::vector<Diagonal> diagonals = real_hamiltonian(box, potential);
    for (Index j = 0; j < n_; ++j) {
      double* column = a + j * stride_ + j;
      std::fill_n(column, n_ - j, 0);
      for (const auto& [offset, values] : diagonals) {
        if (j < std::ssize(values)) column[offset] = values[j];
      }
    }
    for (auto* values : {&diagonal_, &beside_, &factors_}) values->resize(n_);
  }

  /// Half of the arithmetic is in products with a vector, which stream the matrix each time.
  void reduce_directly() {
    call_with_work("dsytrd", work_, [&](double* work, lapack_int size) {
      return LAPACKE_dsytrd_work(LAPACK_COL_MAJOR, 'L', n_, matrix_.data(), stride_,
                                 diagonal_.data(), beside_.data(), factors_.data(), work, size);
    });
  }

  /// As dsyev_2stage, which would choose a band too narrow for large matrices.
  std::vector<double> levels_through_band() {
    band_.reset(n_, band_width(n_));
    const lapack_int width = std::min(band_width(n_), n_ - 1);
    const auto rows = static_cast<lapack_int>(band_.stride());
    call_with_work("dsytrd_sy2sb", work_, [&](double* work, lapack_int size) {
      lapack_int info = 0;
      RECKO_DSYTRD_SY2SB("L", &n_, &width, matrix_.data(), &stride_, band_.data(), &rows,
                         factors_.data(), work, &size, &info, 1);
      return info;
    });
    return band_.levels();
  }

  std::vector<double> vectors(Index first, Index count) {
    const auto low = static_cast<lapack_int>(first + 1);
    const auto columns = static_cast<lapack_int>(count);
    std::vector<double> z(count * n_);
    std::vector<double> levels(n_);
    std::vector<lapack_int> support(2 * count);
    lapack_int found = 0;
    lapack_logical relative_accuracy = 0;
    require_success(LAPACKE_dstemr(LAPACK_COL_MAJOR, 'V', 'I', n_, diagonal_.data(), beside_.data(),
                                   0, 0, low, low + columns - 1, &found, levels.data(), z.data(),
                                   n_, columns, support.data(), &relative_accuracy),
                    "dstemr");
    call_with_work("dormtr", work_, [&](double* work, lapack_int size) {
      return LAPACKE_dormtr_work(LAPACK_COL_MAJOR, 'L', 'L', 'N', n_, columns, matrix_.data(),
                                 stride_, factors_.data(), z.data(), n_, work, size);
    });
    return z;
  }

  SolverOptions options_;
  lapack_int n_ = 0;
  lapack_int stride_ = 0;
  LargeVector<double> matrix_;
  Band band_;
  LargeVector<double> work_;
  std::vector<double> diagonal_;
  std::vector<double> beside_;
  std::vector<double> factors_;
};

class ComplexSolver final : public Eigensolver {
 public:
  explicit ComplexSolver(int threads) : threads_(threads) {}

  Spectrum solve(const Box& box, std::span<const double> potential) override {
    use_threads(threads_);
    const auto n = narrow<lapack_int>(box.order(), "the matrix for LAPACK");
    const Index stride = padded_stride(n);
    Complex* a = room_for(matrix_, stride * n);
    fill_complex_hamiltonian(box, potential, stride, matrix_);
    Spectrum spectrum{std::vector<double>(n)};
    std::vector<double> real_work(3 * box.order());
    call_with_work("zheev", work_, [&](Complex* work, lapack_int size) {
      return LAPACKE_zheev_work(LAPACK_COL_MAJOR, 'N', 'L', n, a, static_cast<lapack_int>(stride),
                                spectrum.levels.data(), work, size, real_work.data());
    });
    return spectrum;
  }

  double bytes_held() const override {
    return 16.0 * static_cast<double>(matrix_.size() + work_.size());
  }

 private:
  int threads_;
  LargeVector<Complex> matrix_;
  LargeVector<Complex> work_;
};

}  // namespace

std::span<const double> levels_in(const Window& window, std::span<const double> levels) {
  return {std::ranges::lower_bound(levels, window.low),
          std::ranges::lower_bound(levels, window.high)};
}

Method faster_lapack(const Box& box, const SolverOptions& options) {
  // A rule, where a trial would make the last digits of the levels depend on the clock.
  // The second stage runs on one thread, so the more there are, the later two stages pay.
  const Index one_stage_up_to = Index{512} * options.threads;
  return options.vectors || box.order() <= one_stage_up_to ? Method::one_stage : Method::two_stage;
}

Method usual_method(bool with_vectors, Index realisations) {
  if (!gpu_in_use()) return Method::lapack;
  // One matrix takes longer in two stages, but many can share the GPU.
  const bool has_work_for_cores = std::min<Index>(host_threads(), realisations) >= 8;
  return has_work_for_cores && !with_vectors ? Method::hybrid : Method::cusolver;
}

double solver_bytes(const Box& box, const SolverOptions& options) {
  const auto n = static_cast<double>(box.order());
  if (options.method == Method::complex) return 16 * n * (n + 80);
  if (options.method == Method::hybrid) return 8 * n * (n + 400) + 4e7;  // With cuBLAS's own.
  if (options.method != Method::cusolver) return 8 * n * (n + 500);
#if defined(RECKO_CUSOLVER)
  if (gpu_in_use())
    return 8 * n * n + cusolver_work_bytes(box.order(), options.vectors.has_value());
#endif
  return 32 * n * n;  // About what cuSOLVER asks for.
}

std::unique_ptr<Eigensolver> make_eigensolver(const SolverOptions& options) {
  if (options.vectors && !gives_vectors(options.method))
    fail(Status::usage, "the {} method gives no eigenvectors",
         method_names[static_cast<int>(options.method)]);
  if (options.method == Method::complex) return std::make_unique<ComplexSolver>(options.threads);
  if (!needs_gpu(options.method)) return std::make_unique<RealSolver>(options);
#if defined(RECKO_CUSOLVER)
  if (gpu_in_use())
    return options.method == Method::hybrid ? make_hybrid_solver() : make_cusolver(options.vectors);
#endif
  fail(Status::usage, "this method needs a GPU, and a build for CUDA");
}

}  // namespace recko::anderson
