#include "core/solvers/mixing.hpp"

#include "core/base/error.hpp"

// Fortran takes the length of each string after the other arguments.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dgemm_(const char*, const char*, const int* m, const int* n, const int* k, const double* alpha,
            const double* a, const int* lda, const double* b, const int* ldb, const double* beta,
            double* c, const int* ldc, std::size_t, std::size_t);
void zgesv_(const int* n, const int* columns, recko::Complex* a, const int* lda, int* pivots,
            recko::Complex* b, const int* ldb, int* info);
void zpotrf_(const char*, const int* n, recko::Complex* a, const int* lda, int* info, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace recko {
namespace {

void multiply_on_host(const RealProduct& p) {
  dgemm_("N", p.transpose_b ? "T" : "N", &p.rows, &p.columns, &p.depth, &p.scale, p.a, &p.rows, p.b,
         p.transpose_b ? &p.columns : &p.depth, &p.keep, p.c, &p.rows, 1, 1);
}

}  // namespace

Square::Square(Index width, Complex diagonal) : width_(width), values_(width * width) {
  for (Index i = 0; i < width; ++i) (*this)(i, i) = diagonal;
}

Square Square::operator*(const Square& right) const {
  Square result(width_);
  for (Index j = 0; j < width_; ++j) {
    for (Index k = 0; k < width_; ++k) {
      for (Index i = 0; i < width_; ++i) result(i, j) += (*this)(i, k) * right(k, j);
    }
  }
  return result;
}

Square Square::transposed(bool conjugate) const {
  Square result(width_);
  for (Index j = 0; j < width_; ++j) {
    for (Index i = 0; i < width_; ++i)
      result(j, i) = conjugate ? std::conj((*this)(i, j)) : (*this)(i, j);
  }
  return result;
}

std::optional<Square> Square::solved(Square right) const {
  std::vector<Complex> factors = values_;
  std::vector<int> pivots(width_);
  const auto n = static_cast<int>(width_);
  int info = 0;
  zgesv_(&n, &n, factors.data(), &n, pivots.data(), right.values_.data(), &n, &info);
  if (info != 0) return std::nullopt;
  return right;
}

std::optional<Square> Square::root() const {
  Square upper = *this;
  const auto n = static_cast<int>(width_);
  int info = 0;
  zpotrf_("U", &n, upper.values_.data(), &n, &info, 1);
  for (Index j = 0; j < width_; ++j) {
    if (info != 0 || !(std::norm(upper(j, j)) > 1e-13 * (*this)(j, j).real())) return std::nullopt;
    for (Index i = j + 1; i < width_; ++i) upper(i, j) = 0;
  }
  return upper;
}

Mixer::Mixer(const Block& shape)
    : parts_(shape.parts()),
      reals_(static_cast<int>(shape.width()) * parts_),
      rows_(narrow<int>(shape.rows(), "the unknowns for BLAS")),
      square_(memory_of(shape.place()), "solvers::mixer::square", Index{reals_} * reals_),
      multiply_(multiply_on_host) {
#if defined(RECKO_CUSPARSE)
  if (runs_on_gpu(shape.place())) multiply_ = make_cublas_product();
#endif
}

Square Mixer::products(const Block& a, const Block& b, bool conjugate) const {
  multiply_({reals_, reals_, rows_, 1, a.data(), b.data(), true, 0, square_.data()});
  const std::vector<double> real = square_.to_vector();
  const std::array<Complex, 2> of_a{1, Complex(0, conjugate ? -1 : 1)};
  const std::array<Complex, 2> of_b{1, Complex(0, 1)};
  Square result(reals_ / parts_);
  for (Index j = 0; j < reals_; ++j) {
    for (Index i = 0; i < reals_; ++i)
      result(i / parts_, j / parts_) += of_a[i % parts_] * of_b[j % parts_] * real[i + j * reals_];
  }
  return result;
}

void Mixer::mix(double scale, const Block& x, const Square& mixture, double keep, Block& y) {
  std::vector<double> real(square_.size());
  for (Index i = 0; i < reals_; ++i) {
    for (Index j = 0; j < reals_; ++j) {
      const Complex term = mixture(i / parts_, j / parts_) * (i % parts_ == 0 ? 1 : Complex(0, 1));
      real[j + i * reals_] = j % parts_ == 0 ? term.real() : term.imag();
    }
  }
  square_.assign(real);
  multiply_({reals_, rows_, reals_, scale, square_.data(), x.data(), false, keep, y.data()});
}

}  // namespace recko
