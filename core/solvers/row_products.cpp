#include "core/solvers/row_products.hpp"

#include <cstring>

namespace recko {
namespace {

/// One row for `Count` vector registers of `Lanes` doubles, from double `from` of the rows of x. A
/// complex product keeps Re(a) x and Im(a) x apart until the end, so its loop has no shuffles.
template <int Parts, int Count, int Lanes>
void row_times_strip(const RowWork& work, Index row, Index from, double* target) {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops a dependent attribute from an alias
  typedef double Register __attribute__((vector_size(8 * Lanes)));
  const Index stride = work.width * Parts;
  Register sums[Parts][Count] = {};  // NOLINT(*-avoid-c-arrays): nor may it be a template argument
  for (Index e = work.starts[row]; e < work.starts[row + 1]; ++e) {
    const double* x = work.x + work.indices[e] * stride + from;
    for (Index i = 0; i < Count; ++i) {
      Register some;
      std::memcpy(&some, x + Lanes * i, sizeof(some));
      for (int part = 0; part < Parts; ++part)
        sums[part][i] += work.values[Parts * e + part] * some;
    }
  }
  for (Index i = 0; i < Count; ++i) {
    for (int lane = 0; lane < Lanes; ++lane) {
      double sum = sums[0][i][lane];
      if constexpr (Parts == 2) sum += (lane % 2 == 0 ? -1 : 1) * sums[1][i][lane ^ 1];
      double& out = target[from + Lanes * i + lane];
      out = work.add ? out + sum : sum;
    }
  }
}

template <int Parts>
void rows_in_order(const RowWork& work) {
  const Index stride = work.width * Parts;
  for (Index row = work.first; row < work.end; ++row) {
    double* target = work.y + (work.targets != nullptr ? work.targets[row] : row) * stride;
    Index at = 0;
    for (; at + 24 <= stride; at += 24) row_times_strip<Parts, 6, 4>(work, row, at, target);
    for (; at + 8 <= stride; at += 8) row_times_strip<Parts, 2, 4>(work, row, at, target);
    for (; at + 2 <= stride; at += 2) row_times_strip<Parts, 1, 2>(work, row, at, target);
    if (at < stride) row_times_strip<1, 1, 1>(work, row, at, target);
  }
}

}  // namespace

void multiply_in_order(const RowWork& work) {
  work.parts == 2 ? rows_in_order<2>(work) : rows_in_order<1>(work);
}

BlockMatrix::BlockMatrix(Place place, const SparseMatrix& matrix,
                         std::span<const std::int32_t> targets)
    : starts_(memory_of(place), "solvers::matrix::starts", matrix.starts),
      indices_(memory_of(place), "solvers::matrix::indices", matrix.indices),
      values_(memory_of(place), "solvers::matrix::values", matrix.values.data),
      targets_(memory_of(place), "solvers::matrix::targets", targets) {}

RowWork BlockMatrix::work(Index first, Index end, bool add, const Block& x, Block& y) const {
  return {starts_.data(),  indices_.data(), values_.data(),
          targets_.data(), first,           end,
          x.width(),       x.parts(),       add,
          x.data(),        y.data()};
}

void BlockMatrix::run(Index first, Index end, bool add, const Block& x, Block& y) const {
  const RowWork whole = work(first, end, add, x, y);
  if (x.place() == Place::device) return multiply_by_element(whole, Place::device);
  // Starting the threads costs about as much as this many multiplications.
  constexpr Index worth_sharing = 40000;
  if ((whole.starts[end] - whole.starts[first]) * x.width() * x.parts() < worth_sharing)
    return multiply_in_order(whole);
  const Index share = divide_up(end - first, Index{8} * host_threads());
  for_each_task("solvers::rows::multiply", divide_up(end - first, share), [&](Index part) {
    RowWork own = whole;
    own.first = first + part * share;
    own.end = std::min(end, own.first + share);
    multiply_in_order(own);
  });
}

}  // namespace recko
