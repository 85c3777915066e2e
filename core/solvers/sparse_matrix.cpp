#include "core/solvers/sparse_matrix.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace recko {
namespace {

/// Sorts entries into rows, keeping their order. visit_all(add) calls add(row, column, value).
template <class VisitAll>
SparseMatrix into_rows(Index rows, Index columns, int parts, const VisitAll& visit_all) {
  SparseMatrix matrix(columns, parts);
  matrix.starts.resize(rows + 1);
  visit_all([&](Index row, Index, Complex) { ++matrix.starts[row + 1]; });
  std::partial_sum(matrix.starts.begin(), matrix.starts.end(), matrix.starts.begin());
  matrix.indices.resize(matrix.starts.back());
  matrix.values = {parts, matrix.starts.back()};
  std::vector<Index> next = matrix.starts;
  visit_all([&](Index row, Index column, Complex value) {
    matrix.indices[next[row]] = static_cast<std::int32_t>(column);
    matrix.values.set(next[row]++, value);
  });
  return matrix;
}

}  // namespace

void Numbers::make_complex() {
  Numbers wide(2, size());
  for (Index i = 0; i < size(); ++i) wide.set(i, (*this)[i]);
  *this = std::move(wide);
}

Index SparseMatrix::find(Index row, Index column) const {
  const auto end = indices.begin() + starts[row + 1];
  const auto found = std::lower_bound(indices.begin() + starts[row], end, column);
  return found != end && *found == column ? found - indices.begin() : -1;
}

Complex SparseMatrix::at(Index row, Index column) const {
  const Index entry = find(row, column);
  return entry < 0 ? 0 : values[entry];
}

void tidy_rows(SparseMatrix& matrix) {
  std::vector<std::pair<std::int32_t, Index>> order;
  std::vector<Complex> values;
  Index kept = 0;
  for (Index row = 0; row < matrix.rows(); ++row) {
    order.clear();
    values.clear();
    for (Index e = matrix.starts[row]; e < matrix.starts[row + 1]; ++e) {
      order.emplace_back(matrix.indices[e], std::ssize(values));
      values.push_back(matrix.values[e]);
    }
    std::ranges::sort(order);
    matrix.starts[row] = kept;
    for (const auto& [column, place] : order) {
      if (kept > matrix.starts[row] && matrix.indices[kept - 1] == column) {
        matrix.values.set(kept - 1, matrix.values[kept - 1] + values[place]);
      } else {
        matrix.indices[kept] = column;
        matrix.values.set(kept++, values[place]);
      }
    }
  }
  matrix.starts.back() = kept;
  matrix.indices.resize(kept);
  matrix.values.data.resize(kept * matrix.parts());
}

SparseMatrix Triplets::assemble() const {
  SparseMatrix matrix = into_rows(rows_, entries_.columns, entries_.parts(), [&](const auto& put) {
    for (Index e = 0; e < entries_.entries(); ++e)
      put(row_of_[e], entries_.indices[e], entries_.values[e]);
  });
  tidy_rows(matrix);
  return matrix;
}

SparseMatrix transposed(const SparseMatrix& matrix) {
  return into_rows(matrix.columns, matrix.rows(), matrix.parts(), [&](const auto& put) {
    matrix.for_each([&](Index i, Index j, Complex value) { put(j, i, value); });
  });
}

SparseMatrix diagonal_matrix(const Numbers& diagonal) {
  SparseMatrix matrix(diagonal.size(), diagonal.parts);
  for (Index i = 0; i < diagonal.size(); ++i) {
    matrix.add(i, diagonal[i]);
    matrix.end_row();
  }
  return matrix;
}

SparseMatrix scaled(SparseMatrix matrix, const std::vector<Complex>& left,
                    const std::vector<Complex>& right) {
  Index entry = 0;
  matrix.for_each([&](Index row, Index column, Complex value) {
    if (!left.empty()) value *= left[row];
    if (!right.empty()) value *= right[column];
    matrix.values.set(entry++, value);
  });
  return matrix;
}

MatrixFacts facts_of(const SparseMatrix& matrix) {
  MatrixFacts facts;
  const bool square = matrix.rows() == matrix.columns;
  facts.symmetric = facts.hermitian = facts.skew = square;
  long double squares = 0;  // Its range keeps the square of any double.
  Index positive = 0;
  // The rows come in order, so each mirror image lies at or after the last one in its row.
  std::vector<Index> next(matrix.starts.begin(), matrix.starts.end() - 1);
  const auto mirror_of = [&](Index i, Index j) {
    Index& e = next[j];
    while (e < matrix.starts[j + 1] && matrix.indices[e] < i) ++e;
    return e < matrix.starts[j + 1] && matrix.indices[e] == i ? matrix.values[e] : 0;
  };
  matrix.for_each([&](Index i, Index j, Complex value) {
    facts.non_zeros += value != 0.0 ? 1 : 0;
    if (facts.symmetric || facts.hermitian || facts.skew) {
      const Complex mirror = mirror_of(i, j);
      facts.symmetric = facts.symmetric && value == mirror;
      facts.hermitian = facts.hermitian && value == std::conj(mirror);
      facts.skew = facts.skew && value == -mirror;
    }
    if (!std::isfinite(value.real()) || !std::isfinite(value.imag())) {
      if (!facts.first_not_finite) facts.first_not_finite = {i, j};
      return;
    }
    const long double real = value.real(), imaginary = value.imag();
    squares += real * real + imaginary * imaginary;
    facts.sum += value;
    positive += i == j && value.real() > 0 ? 1 : 0;
  });
  facts.frobenius_norm = static_cast<double>(std::sqrt(squares));
  facts.positive_diagonal = square && positive == matrix.rows();
  return facts;
}

}  // namespace recko
