#pragma once

#include <cublas_v2.h>

#include "core/base/error.hpp"

namespace recko {

inline void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail(Status::internal, "cuBLAS: {}", cublasGetStatusString(status));
}

}  // namespace recko
