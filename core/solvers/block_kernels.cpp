#include "core/solvers/block_kernels.hpp"

#include <cfloat>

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

/// RowWeights for kernels.
struct Weight {
  const double* rows;
  const double* vectors;

  /// Finite even for x = 0, so that a residual of 0 is no error and any other a huge one.
  KOKKOS_INLINE_FUNCTION double operator()(Index row, Index v) const {
    double weight = 0;
    for (int k = 0; k < Units::count; ++k) {
      const double own = rows[Units::count * row + k] * vectors[Units::count * v + k];
      weight = own > weight ? own : weight;
    }
    return weight < DBL_MAX ? weight : DBL_MAX;
  }
};

/// The largest unknown of each vector in unit k.
template <class T>
PerVector largest_unknown_of(const double* columns, int k, const Block& x,
                             const Array<double>& sums) {
  const auto values = elements<const T>(x);
  return sweep<Larger>(
      "solvers::block::largest_unknown", x, sums, KOKKOS_LAMBDA(Index row, Index, Index i) {
        return as_pair(size_of(values(i)) * columns[Units::count * row + k]);
      });
}

template <class T>
PerVector largest_of(const Block& r, Weight weight, const Array<double>& sums) {
  const auto values = elements<const T>(r);
  return sweep<Larger>(
      "solvers::block::largest", r, sums, KOKKOS_LAMBDA(Index row, Index v, Index i) {
        return as_pair(size_of(values(i)) * weight(row, v));
      });
}

template <class T>
PerVector weighted_dot_of(const Block& a, const Block& b, Weight weight, bool weigh_both,
                          const Array<double>& sums) {
  const auto left = elements<const T>(a);
  const auto right = elements<const T>(b);
  return sweep(
      "solvers::block::weighted_dot", a, sums, KOKKOS_LAMBDA(Index row, Index v, Index i) {
        const double w = weight(row, v);
        return as_pair(conjugated(left(i) * (weigh_both ? w : 1.0)) * (right(i) * w));
      });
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

RowWeights BlockAlgebra::weights(const Units& units, const Block& x) const {
  std::vector<double> inverses(Units::count * width_);
  for (int k = 0; k < Units::count; ++k) {
    const PerVector sizes =
        (x.parts() == 2 ? largest_unknown_of<Pair>
                        : largest_unknown_of<double>)(units.columns.data(), k, x, sums_);
    for (Index v = 0; v < width_; ++v) inverses[Units::count * v + k] = 1 / sizes[v].real();
  }
  return {units.rows.data(), {sums_.memory(), "solvers::block::weights", inverses}};
}

PerVector BlockAlgebra::dot(const Block& a, const Block& b, const RowWeights& weights,
                            bool weigh_both) const {
  return (a.parts() == 2 ? weighted_dot_of<Pair>
                         : weighted_dot_of<double>)(a, b, {weights.rows, weights.vectors.data()},
                                                    weigh_both, sums_);
}

std::vector<double> BlockAlgebra::largest(const Block& r, const RowWeights& weights) const {
  const PerVector found =
      (r.parts() == 2 ? largest_of<Pair>
                      : largest_of<double>)(r, {weights.rows, weights.vectors.data()}, sums_);
  std::vector<double> sizes;
  for (const Complex size : found) sizes.push_back(size.real());
  return sizes;
}

std::vector<double> BlockAlgebra::advance(const PerVector& alpha, const Block& p, const Block& q,
                                          Block& x, Block& r) const {
  return roots_of(x.parts() == 2 ? advance_of(uploaded<Pair>(alpha, alpha_), p, q, x, r, sums_)
                                 : advance_of(uploaded<double>(alpha, alpha_), p, q, x, r, sums_));
}

}  // namespace recko
