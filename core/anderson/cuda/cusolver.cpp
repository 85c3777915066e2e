#include <cusolverDn.h>

#include "core/anderson/cuda/gpu_stream.hpp"
#include "core/anderson/eigensolver.hpp"

namespace recko::anderson {
namespace {

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    fail(Status::internal, "cuSOLVER gave the status {}", static_cast<int>(status));
}

class GpuSolver final : public Eigensolver {
 public:
  explicit GpuSolver(const std::optional<Window>& vectors)
      : vectors_(vectors), job_(vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR) {
    cusolverDnHandle_t handle = nullptr;
    check(cusolverDnCreate(&handle));
    handle_.reset(handle, cusolverDnDestroy);
    check(cusolverDnSetStream(handle, stream_.get()));
  }

  /// On the GPU and on the host.
  std::array<std::size_t, 2> work_bytes(Index n) const {
    std::array<std::size_t, 2> bytes{};
    check(cusolverDnXsyevd_bufferSize(handle_.get(), nullptr, job_, CUBLAS_FILL_MODE_LOWER, n,
                                      CUDA_R_64F, nullptr, n, CUDA_R_64F, nullptr, CUDA_R_64F,
                                      &bytes[0], &bytes[1]));
    return bytes;
  }

  Spectrum solve(const Box& box, std::span<const double> potential) override {
    const Index n = box.order();
    double* a = stream_.matrix_of(real_hamiltonian(box, potential), n);

    auto* levels = levels_.room_for<double>(n);
    auto* info = info_.room_for<int>(1);
    const auto [on_gpu, on_host] = work_bytes(n);
    host_work_.resize(on_host);
    check(cusolverDnXsyevd(handle_.get(), nullptr, job_, CUBLAS_FILL_MODE_LOWER, n, CUDA_R_64F, a,
                           n, CUDA_R_64F, levels, CUDA_R_64F, work_.room_for<std::byte>(on_gpu),
                           on_gpu, host_work_.data(), on_host, info));
    if (const int code = stream_.fetch(info, 1)[0]; code != 0)
      fail(Status::numerical, "cuSOLVER's syevd did not converge (info {})", code);

    Spectrum spectrum{stream_.fetch(levels, n)};
    if (vectors_) {
      const auto wanted = levels_in(*vectors_, spectrum.levels);
      const Index first = std::to_address(wanted.begin()) - spectrum.levels.data();
      spectrum.vectors = stream_.fetch(a + first * n, std::ssize(wanted) * n);
    }
    return spectrum;
  }

  double bytes_held() const override { return stream_.bytes() + work_.bytes(); }

 private:
  std::optional<Window> vectors_;
  cusolverEigMode_t job_;
  GpuStream stream_;
  std::shared_ptr<cusolverDnContext> handle_;
  GpuBlock levels_;
  GpuBlock info_;
  GpuBlock work_;
  std::vector<std::byte> host_work_;
};

}  // namespace

std::unique_ptr<Eigensolver> make_cusolver(const std::optional<Window>& vectors) {
  return std::make_unique<GpuSolver>(vectors);
}

double cusolver_work_bytes(Index order, bool with_vectors) {
  const GpuSolver solver(with_vectors ? std::optional(Window{}) : std::nullopt);
  return static_cast<double>(solver.work_bytes(order)[0]);
}

}  // namespace recko::anderson
