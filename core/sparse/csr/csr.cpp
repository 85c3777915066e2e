#include "core/sparse/csr/csr.hpp"

#include <algorithm>
#include <utility>

namespace recko {
namespace {

template <class T = float>
CsrOf<T> allocate(Memory memory, Index rows, Index columns, Index entries) {
  return {columns,
          {memory, "sparse::csr::starts", rows + 1},
          {memory, "sparse::csr::indices", entries},
          {memory, "sparse::csr::values", entries}};
}

}  // namespace

Csr stack_rows(std::vector<Csr> pieces, Index columns) {
  Index rows = 0;
  Index entries = 0;
  for (const Csr& piece : pieces) {
    rows += piece.rows();
    entries += piece.entries();
  }
  Csr all = allocate(Memory::host, rows, columns, entries);
  all.starts.span()[rows] = entries;
  rows = entries = 0;
  for (Csr& piece : pieces) {
    for (Index i = 0; i < piece.rows(); ++i)
      all.starts.span()[rows++] = entries + piece.starts.span()[i];
    for_each_range("sparse::csr::stack", piece.entries(), [&](Index begin, Index end) {
      std::copy_n(piece.indices.data() + begin, end - begin, all.indices.data() + entries + begin);
      std::copy_n(piece.values.data() + begin, end - begin, all.values.data() + entries + begin);
    });
    entries += piece.entries();
    piece = {};
  }
  return all;
}

Csr transposed(const Csr& matrix) {
  Csr result = allocate(Memory::host, matrix.columns, matrix.rows(), matrix.entries());
  const auto starts = matrix.starts.span();
  const std::int32_t* indices = matrix.indices.data();
  const Index threads = host_threads();
  const auto first_row = [&](Index thread) {
    return std::ranges::lower_bound(starts, matrix.entries() * thread / threads) - starts.begin();
  };
  std::vector<std::vector<Index>> places(threads);
  for_each_thread("sparse::csr::count", [&](int t) {
    places[t].assign(matrix.columns, 0);
    const Index end = starts[first_row(t + 1)];
    for (Index at = starts[first_row(t)]; at < end; ++at) ++places[t][indices[at]];
  });
  Index total = 0;
  for (Index column = 0; column < matrix.columns; ++column) {
    result.starts.span()[column] = total;
    for (auto& own : places) total += std::exchange(own[column], total);
  }
  result.starts.span().back() = total;
  for_each_thread("sparse::csr::transpose", [&](int t) {
    for (Index row = first_row(t), end = first_row(t + 1); row < end; ++row) {
      for (Index at = starts[row]; at < starts[row + 1]; ++at) {
        const Index to = places[t][indices[at]]++;
        result.indices.data()[to] = static_cast<std::int32_t>(row);
        result.values.data()[to] = matrix.values.data()[at];
      }
    }
  });
  return result;
}

template <class T>
CsrOf<T> moved_to(Place place, CsrOf<T> matrix) {
  if (place == Place::host || !built_for_gpu()) return matrix;
  auto copy = allocate<T>(Memory::device, matrix.rows(), matrix.columns, matrix.entries());
  copy.starts.assign(matrix.starts);
  copy.indices.assign(matrix.indices);
  copy.values.assign(matrix.values);
  return copy;
}

template Csr moved_to(Place, Csr);
template CsrOf<double> moved_to(Place, CsrOf<double>);

}  // namespace recko
