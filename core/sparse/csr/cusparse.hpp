#pragma once

#include <cusparse.h>

#include <memory>
#include <vector>

#include "core/base/error.hpp"
#include "core/device/runtime.hpp"

namespace recko {

inline void check_cusparse(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    fail(Status::internal, "cuSPARSE: {}", cusparseGetErrorString(status));
}

/// The library on Kokkos' stream, with the descriptors that end with it.
class Cusparse {
 public:
  Cusparse() {
    check_cusparse(cusparseCreate(&handle_));
    library_ = {handle_, cusparseDestroy};
    check_cusparse(cusparseSetStream(handle_, static_cast<cudaStream_t>(gpu_stream())));
  }

  cusparseHandle_t handle() const { return handle_; }

  template <class Descriptor, class Destroy>
  void own(Descriptor descriptor, Destroy destroy) {
    owned_.emplace_back(descriptor, destroy);
  }

 private:
  cusparseHandle_t handle_ = nullptr;
  std::shared_ptr<void> library_;
  std::vector<std::shared_ptr<void>> owned_;
};

}  // namespace recko
