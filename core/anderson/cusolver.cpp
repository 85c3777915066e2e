// Plain C++ on CUDA's runtime: worker threads call it, which Kokkos does not allow.

#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include "core/anderson/eigensolver.hpp"
#include "core/anderson/hamiltonian.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"

namespace recko::anderson {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) fail(Status::internal, "CUDA: {}", cudaGetErrorString(status));
}

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    fail(Status::internal, "cuSOLVER gave the status {}", static_cast<int>(status));
}

/// GPU memory that only grows.
class GpuBlock {
 public:
  template <class T>
  T* room_for(std::size_t count) {
    if (count * sizeof(T) > bytes_) {
      block_.reset();
      bytes_ = 0;
      void* fresh = nullptr;
      if (cudaMalloc(&fresh, count * sizeof(T)) != cudaSuccess) {
        fail(Status::data, "out of GPU memory: the eigensolver needs another {}",
             format_bytes(static_cast<double>(count * sizeof(T))));
      }
      block_.reset(fresh, cudaFree);
      bytes_ = count * sizeof(T);
    }
    return static_cast<T*>(block_.get());
  }

  double bytes() const { return static_cast<double>(bytes_); }

 private:
  std::shared_ptr<void> block_;
  std::size_t bytes_ = 0;
};

/// Each has a stream of its own, so that several can fill the gaps in each other's work.
class GpuSolver final : public Eigensolver {
 public:
  explicit GpuSolver(const std::optional<Window>& vectors)
      : vectors_(vectors), job_(vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR) {
    check(cudaGetDevice(&device_));
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    stream_.reset(stream, cudaStreamDestroy);
    cusolverDnHandle_t handle = nullptr;
    check(cusolverDnCreate(&handle));
    handle_.reset(handle, cusolverDnDestroy);
    check(cusolverDnSetStream(handle, stream));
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
    check(cudaSetDevice(device_));
    const Index n = box.order();
    auto* a = matrix_.room_for<double>(n * n);
    fill(real_hamiltonian(box, potential), n, a);

    auto* levels = levels_.room_for<double>(n);
    auto* info = info_.room_for<int>(1);
    const auto [on_gpu, on_host] = work_bytes(n);
    host_work_.resize(on_host);
    check(cusolverDnXsyevd(handle_.get(), nullptr, job_, CUBLAS_FILL_MODE_LOWER, n, CUDA_R_64F, a,
                           n, CUDA_R_64F, levels, CUDA_R_64F, work_.room_for<std::byte>(on_gpu),
                           on_gpu, host_work_.data(), on_host, info));
    if (const int code = fetch(info, 1)[0]; code != 0)
      fail(Status::numerical, "cuSOLVER's syevd did not converge (info {})", code);

    Spectrum spectrum{fetch(levels, n)};
    if (vectors_) {
      const auto wanted = levels_in(*vectors_, spectrum.levels);
      const Index first = std::to_address(wanted.begin()) - spectrum.levels.data();
      spectrum.vectors = fetch(a + first * n, std::ssize(wanted) * n);
    }
    return spectrum;
  }

  double bytes_held() const override { return matrix_.bytes() + work_.bytes() + staged_.bytes(); }

 private:
  /// Only the diagonals cross the bus. Strided copies on the GPU put them in their places.
  void fill(const std::vector<Diagonal>& diagonals, Index n, double* a) {
    std::vector<double> all;
    for (const Diagonal& diagonal : diagonals)
      all.insert(all.end(), diagonal.values.begin(), diagonal.values.end());
    auto* from = staged_.room_for<double>(all.size());
    constexpr Index size = sizeof(double);
    check(cudaMemcpyAsync(from, all.data(), all.size() * size, cudaMemcpyHostToDevice,
                          stream_.get()));
    check(cudaMemsetAsync(a, 0, n * n * size, stream_.get()));
    for (const auto& [offset, values] : diagonals) {
      check(cudaMemcpy2DAsync(a + offset, (n + 1) * size, from, size, size, values.size(),
                              cudaMemcpyDeviceToDevice, stream_.get()));
      from += values.size();
    }
  }

  template <class T>
  std::vector<T> fetch(const T* from, Index count) const {
    // A copy to pageable memory would hold up the other streams' calls while it waited.
    check(cudaStreamSynchronize(stream_.get()));
    std::vector<T> values(count);
    check(cudaMemcpyAsync(values.data(), from, count * sizeof(T), cudaMemcpyDeviceToHost,
                          stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
    return values;
  }

  std::optional<Window> vectors_;
  cusolverEigMode_t job_;
  int device_ = 0;
  std::shared_ptr<CUstream_st> stream_;
  std::shared_ptr<cusolverDnContext> handle_;
  GpuBlock matrix_;
  GpuBlock staged_;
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
