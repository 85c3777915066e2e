#include <memory>

#include "core/base/error.hpp"
#include "core/device/blas.hpp"
#include "core/device/cublas.hpp"

namespace recko {

// cuBLAS keeps to the default stream, which waits for Kokkos' and is waited for by it.
std::function<void(const RealProduct&)> make_cublas_product() {
  cublasHandle_t made = nullptr;
  require(cublasCreate(&made));
  return [handle = std::shared_ptr<cublasContext>(made, cublasDestroy)](const RealProduct& p) {
    require(cublasDgemm(handle.get(), CUBLAS_OP_N, p.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
                        p.rows, p.columns, p.depth, &p.scale, p.a, p.rows, p.b,
                        p.transpose_b ? p.columns : p.depth, &p.keep, p.c, p.rows));
  };
}

}  // namespace recko
