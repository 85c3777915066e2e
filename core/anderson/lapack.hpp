#pragma once

// LAPACKE with C++'s complex numbers, and the first stage of dsytrd_2stage, which it does not wrap.

#include <complex>
#include <cstddef>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include "core/base/error.hpp"

#define RECKO_DSYTRD_SY2SB LAPACK_GLOBAL(dsytrd_sy2sb, DSYTRD_SY2SB)

// Fortran takes the length of each string after the other arguments.
extern "C" {
void RECKO_DSYTRD_SY2SB(const char* uplo, const lapack_int* n, const lapack_int* kd, double* a,
                        const lapack_int* lda, double* ab, const lapack_int* ldab, double* tau,
                        double* work, const lapack_int* lwork, lapack_int* info, std::size_t);
}

namespace recko::anderson {

inline void require_success(lapack_int info, const char* routine) {
  if (info > 0) fail(Status::numerical, "LAPACK's {} did not converge (info {})", routine, info);
  if (info < 0) fail(Status::internal, "LAPACK's {} refused its argument {}", routine, -info);
}

}  // namespace recko::anderson
