#include "core/solvers/block_kernels.hpp"

#include "core/solvers/row_products.hpp"
#include "core/solvers/sweep.hpp"

namespace recko {
namespace {

template <class T>
PerVector dot_of(const Block& a, const Block& b, bool conjugate, const Array<double>& sums) {
  const auto left = elements<const T>(a);
  const auto right = elements<const T>(b);
  return sweep(
      "solvers::block::dot", a, sums, KOKKOS_LAMBDA(Index, Index, Index i) {
        return as_pair((conjugate ? conjugated(left(i)) : left(i)) * right(i));
      });
}

template <class T>
void combine_of(const Vector<const T>& alpha, const Block& x, const Vector<const T>& beta,
                Block& y) {
  const auto from = elements<const T>(x);
  const auto to = elements<T>(y);
  for_each_element(
      "solvers::block::combine", y,
      KOKKOS_LAMBDA(Index, Index v, Index i) { to(i) = alpha(v) * from(i) + beta(v) * to(i); });
}

template <class T>
PerVector advance_of(const Vector<const T>& alpha, const Block& p, const Block& q, Block& x,
                     Block& r, const Array<double>& sums) {
  const auto direction = elements<const T>(p);
  const auto product = elements<const T>(q);
  const auto solution = elements<T>(x);
  const auto residual = elements<T>(r);
  return sweep(
      "solvers::block::advance", x, sums, KOKKOS_LAMBDA(Index, Index v, Index i) {
        const T next = residual(i) - alpha(v) * product(i);
        solution(i) = solution(i) + alpha(v) * direction(i);
        residual(i) = next;
        return as_pair(squared_size(next));
      });
}

/// A thread for each row and vector, so a warp reads whole rows of x.
template <class T>
void rows_by_element(const RowWork& work, Place place) {
  const auto* values = reinterpret_cast<const T*>(work.values);
  const auto* x = reinterpret_cast<const T*>(work.x);
  auto* y = reinterpret_cast<T*>(work.y);
  parallel_for(
      place, "solvers::rows::multiply", (work.end - work.first) * work.width,
      KOKKOS_LAMBDA(Index i) {
        const Index row = work.first + i / work.width;
        const Index v = i % work.width;
        T* target = y + (work.targets != nullptr ? work.targets[row] : row) * work.width + v;
        T sum = work.add ? *target : T{};
        const Index end = work.starts[row + 1];
#if defined(__CUDA_ARCH__)
#pragma unroll 4
#endif
        for (Index e = work.starts[row]; e < end; ++e)
          sum = sum + values[e] * x[work.indices[e] * work.width + v];
        *target = sum;
      });
}

std::vector<double> roots_of(const PerVector& squares) {
  std::vector<double> roots;
  for (const Complex square : squares) roots.push_back(std::sqrt(square.real()));
  return roots;
}

}  // namespace

void multiply_by_element(const RowWork& work, Place place) {
  work.parts == 2 ? rows_by_element<Pair>(work, place) : rows_by_element<double>(work, place);
}

Index sweep_scratch_size(Place place, Index width) { return 2 * sweep_parts(place, width) * width; }

BlockAlgebra::BlockAlgebra(Place place, Index width)
    : width_(width),
      alpha_(memory_of(place), "solvers::block::alpha", 2 * width),
      beta_(memory_of(place), "solvers::block::beta", 2 * width),
      sums_(memory_of(place), "solvers::block::sums", sweep_scratch_size(place, width)) {}

PerVector BlockAlgebra::dot(const Block& a, const Block& b, bool conjugate) const {
  return (a.parts() == 2 ? dot_of<Pair> : dot_of<double>)(a, b, conjugate, sums_);
}

std::vector<double> BlockAlgebra::norms(const Block& a) const { return roots_of(dot(a, a, true)); }

void BlockAlgebra::combine(const PerVector& alpha, const Block& x, const PerVector& beta,
                           Block& y) const {
  if (y.parts() == 2)
    return combine_of(uploaded<Pair>(alpha, alpha_), x, uploaded<Pair>(beta, beta_), y);
  combine_of(uploaded<double>(alpha, alpha_), x, uploaded<double>(beta, beta_), y);
}

std::vector<double> BlockAlgebra::advance(const PerVector& alpha, const Block& p, const Block& q,
                                          Block& x, Block& r) const {
  return roots_of(x.parts() == 2 ? advance_of(uploaded<Pair>(alpha, alpha_), p, q, x, r, sums_)
                                 : advance_of(uploaded<double>(alpha, alpha_), p, q, x, r, sums_));
}

}  // namespace recko
