#pragma once

// Plain C++ on CUDA's runtime: worker threads call it, which Kokkos does not allow.

#include <cuda_runtime_api.h>

#include <memory>

#include "core/anderson/hamiltonian.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"

namespace recko::anderson {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) fail(Status::internal, "CUDA: {}", cudaGetErrorString(status));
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

/// Each solver has one, so that several can fill the gaps in each other's work.
class GpuStream {
 public:
  GpuStream() {
    check(cudaGetDevice(&device_));
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    stream_.reset(stream, cudaStreamDestroy);
  }

  cudaStream_t get() const { return stream_.get(); }
  double bytes() const { return matrix_.bytes() + staged_.bytes(); }

  /// Both triangles. Only the diagonals cross the bus, and strided copies put them in their places.
  double* matrix_of(const std::vector<Diagonal>& diagonals, Index n) {
    check(cudaSetDevice(device_));
    auto* a = matrix_.room_for<double>(n * n);
    std::vector<double> all;
    for (const Diagonal& diagonal : diagonals)
      all.insert(all.end(), diagonal.values.begin(), diagonal.values.end());
    auto* from = staged_.room_for<double>(all.size());
    constexpr Index size = sizeof(double);
    check(cudaMemcpyAsync(from, all.data(), all.size() * size, cudaMemcpyHostToDevice, get()));
    check(cudaMemsetAsync(a, 0, n * n * size, get()));
    for (const auto& [offset, values] : diagonals) {
      for (double* first : {a + offset, a + offset * n}) {
        check(cudaMemcpy2DAsync(first, (n + 1) * size, from, size, size, values.size(),
                                cudaMemcpyDeviceToDevice, get()));
      }
      from += values.size();
    }
    return a;
  }

  template <class T>
  std::vector<T> fetch(const T* from, Index count) const {
    // A copy to pageable memory would hold up the other streams' calls while it waited.
    check(cudaStreamSynchronize(get()));
    std::vector<T> values(count);
    check(cudaMemcpyAsync(values.data(), from, count * sizeof(T), cudaMemcpyDeviceToHost, get()));
    check(cudaStreamSynchronize(get()));
    return values;
  }

 private:
  int device_ = 0;
  std::shared_ptr<CUstream_st> stream_;
  GpuBlock matrix_;
  GpuBlock staged_;
};

}  // namespace recko::anderson
