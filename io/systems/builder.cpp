#include "io/systems/builder.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "io/files/memory.hpp"

namespace recko::io {

double MatrixHeader::bytes() const {
  const double each = (complex ? 24 : 16) * (symmetry == Symmetry::general ? 4 : 6);
  return each * static_cast<double>(entries) +
         32 * (static_cast<double>(rows) + static_cast<double>(columns));
}

bool MatrixHeader::plausible() const {
  return static_cast<double>(std::max(rows, columns)) <= 4e6 + 100 * static_cast<double>(entries);
}

MatrixBuilder::MatrixBuilder(std::string name, const MatrixHeader& header)
    : name_(std::move(name)),
      header_(header),
      triplets_(header.rows, header.columns, header.complex ? 2 : 1) {
  const std::string size = fmt::format("{} x {}", header.rows, header.columns);
  if (std::min(header.rows, header.columns) < 1 || header.entries < 0 ||
      !std::in_range<std::int32_t>(std::max(header.rows, header.columns))) {
    fail(Status::data, "{}: the matrix is {}; it needs from 1 to 2^31 - 1 rows and columns", name_,
         size);
  }
  if (!header.plausible()) {
    fail(Status::data, "{}: the matrix is {}, which is too large for its {} entries", name_, size,
         header.entries);
  }
  if (header.symmetry != Symmetry::general && header.rows != header.columns)
    fail(Status::data, "{}: the matrix is {}, but a symmetric one must be square", name_, size);
  require_memory(header.bytes(), fmt::format("{}: a matrix of {} entries", name_, header.entries));
}

void MatrixBuilder::add(Index row, Index column, Complex value) {
  if (row < 0 || row >= header_.rows || column < 0 || column >= header_.columns) {
    fail(Status::data, "{}: an entry in row {} and column {} lies outside the {} x {} matrix",
         name_, row + 1, column + 1, header_.rows, header_.columns);
  }
  triplets_.add(row, column, value);
}

void MatrixBuilder::add_compressed(bool by_column, Index base, std::span<const Index> starts,
                                   std::span<const Index> indices, const Numbers& values) {
  const Index lines = by_column ? header_.columns : header_.rows;
  const char* kind = by_column ? "column" : "row";
  if (std::ssize(starts) != lines + 1) {
    fail(Status::data, "{}: it has {} {} offsets, but {} {}s need {}", name_, starts.size(), kind,
         lines, kind, lines + 1);
  }
  if (std::ssize(indices) != values.size())
    fail(Status::data, "{}: it has {} indices, but {} values", name_, indices.size(),
         values.size());
  if (starts.front() != base || starts.back() != values.size() + base ||
      !std::ranges::is_sorted(starts)) {
    fail(Status::data, "{}: its {} offsets must rise from {} to {}", name_, kind, base,
         values.size() + base);
  }
  for (Index line = 0; line < lines; ++line) {
    for (Index e = starts[line] - base; e < starts[line + 1] - base; ++e) {
      const Index index = std::clamp(indices[e], -(Index{1} << 62), Index{1} << 62) - base;
      add(by_column ? index : line, by_column ? line : index, values[e]);
    }
  }
}

SparseMatrix MatrixBuilder::finish() {
  SparseMatrix stored = triplets_.assemble();
  if (header_.symmetry == Symmetry::general) return stored;
  stored.for_each([&](Index i, Index j, Complex value) {
    const Complex mirror = header_.symmetry == Symmetry::skew        ? -value
                           : header_.symmetry == Symmetry::hermitian ? std::conj(value)
                                                                     : value;
    if (i == j && std::abs(mirror - value) > 0) {
      fail(Status::data, "{}: the diagonal must be {}, but in row {} it is not", name_,
           header_.symmetry == Symmetry::skew ? "zero in a skew matrix"
                                              : "real in a Hermitian matrix",
           i + 1);
    }
    if (i == j) return;
    if (stored.find(j, i) >= 0) {
      fail(Status::data,
           "{}: it stores both ({}, {}) and its mirror, but its header promises one triangle",
           name_, i + 1, j + 1);
    }
    triplets_.add(j, i, mirror);
  });
  stored = {};
  return triplets_.assemble();
}

}  // namespace recko::io
