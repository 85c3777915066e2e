#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/anderson/box.hpp"

namespace recko::anderson {

/// `lapack` is the faster of `one_stage` and `two_stage`, by the order and the threads. `complex`
/// is zheev among plane waves; the others solve the real form. `hybrid` has two stages, on
/// the GPU with help from a core.
enum class Method { lapack, one_stage, two_stage, complex, cusolver, hybrid };

inline constexpr std::array method_names{"lapack",  "one-stage", "two-stage",
                                         "complex", "cusolver",  "hybrid"};

constexpr bool needs_gpu(Method method) {
  return method == Method::cusolver || method == Method::hybrid;
}
constexpr bool gives_vectors(Method method) {
  return method == Method::lapack || method == Method::one_stage || method == Method::cusolver;
}

/// The fastest for a rank that has this many realisations to make.
Method usual_method(bool with_vectors, Index realisations);

struct Spectrum {
  std::vector<double> levels;     ///< All of them, rising.
  std::vector<double> vectors{};  ///< [level][point] for the levels in the window, with norm 1.
};

/// The part of rising levels that lies in a window.
std::span<const double> levels_in(const Window& window, std::span<const double> levels);

struct SolverOptions {
  Method method = Method::lapack;
  int threads = 1;                  ///< For LAPACK. With more than one, no other solver may run.
  std::optional<Window> vectors{};  ///< Where eigenvectors are wanted.
};

/// Finds the levels of H = -laplacian + V. It keeps its work space from one call to the next. Each
/// thread needs a solver of its own, which the main thread makes.
class Eigensolver {
 public:
  virtual ~Eigensolver() = default;

  /// Fails with the status `numerical` if the method does not converge.
  virtual Spectrum solve(const Box& box, std::span<const double> potential) = 0;

  /// The matrix and the work space that it holds now.
  virtual double bytes_held() const = 0;
};

std::unique_ptr<Eigensolver> make_eigensolver(const SolverOptions& options);

/// What `lapack` stands for. Eigenvectors need the one-stage reduction.
Method faster_lapack(const Box& box, const SolverOptions& options);

/// What a solver will hold, on the GPU if it needs one, without the spectrum that it returns.
double solver_bytes(const Box& box, const SolverOptions& options);

// These are there only in a build for CUDA.
std::unique_ptr<Eigensolver> make_hybrid_solver();
std::unique_ptr<Eigensolver> make_cusolver(const std::optional<Window>& vectors);
double cusolver_work_bytes(Index order, bool with_vectors);

}  // namespace recko::anderson
