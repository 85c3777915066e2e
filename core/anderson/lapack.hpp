#pragma once

// LAPACKE with C++'s complex numbers, and the two stages of dsytrd_2stage, which it does not wrap.

#include <complex>
#include <cstddef>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#define RECKO_DSYTRD_SY2SB LAPACK_GLOBAL(dsytrd_sy2sb, DSYTRD_SY2SB)
#define RECKO_DSYTRD_SB2ST LAPACK_GLOBAL(dsytrd_sb2st, DSYTRD_SB2ST)

// Fortran takes the length of each string after the other arguments.
extern "C" {
void RECKO_DSYTRD_SY2SB(const char* uplo, const lapack_int* n, const lapack_int* kd, double* a,
                        const lapack_int* lda, double* ab, const lapack_int* ldab, double* tau,
                        double* work, const lapack_int* lwork, lapack_int* info, std::size_t);
void RECKO_DSYTRD_SB2ST(const char* stage1, const char* vect, const char* uplo, const lapack_int* n,
                        const lapack_int* kd, double* ab, const lapack_int* ldab, double* d,
                        double* e, double* hous, const lapack_int* lhous, double* work,
                        const lapack_int* lwork, lapack_int* info, std::size_t, std::size_t,
                        std::size_t);
}
