#pragma once

#include <cmath>
#include <vector>

#include "core/device/random.hpp"
#include "core/device/runtime.hpp"
#include "core/parallel/communicator.hpp"
#include "core/sparse/rows/row_source.hpp"

namespace recko {

const Communicator& world();

/// A build for a GPU may run where there is none.
inline bool has_device() { return gpu_in_use() || !built_for_gpu(); }

/// A matrix in memory, with plain products in double precision that judge the tuned ones.
class TestMatrix final : public RowSource {
 public:
  using Row = std::vector<std::pair<Index, float>>;

  TestMatrix(std::vector<Row> rows, Index columns) : rows_(std::move(rows)), columns_(columns) {}

  explicit TestMatrix(const RowSource& source) : rows_(source.rows()), columns_(source.columns()) {
    RowBuffer buffer;
    for (Index row = 0; row < source.rows(); ++row) {
      buffer.clear();
      source.read(std::span(&row, 1), buffer);
      const RowEntries entries = buffer.all();
      for (std::size_t k = 0; k < entries.values.size(); ++k)
        rows_[row].emplace_back(entries.columns[k], entries.values[k]);
    }
  }

  const Row& row(Index i) const { return rows_[i]; }
  Index rows() const override { return std::ssize(rows_); }
  Index columns() const override { return columns_; }
  Index expected_entries(Index i) const override { return std::ssize(rows_[i]); }
  bool sizes_are_exact() const override { return true; }

  void read(std::span<const Index> rows, RowBuffer& out) const override {
    for (const Index i : rows) {
      for (const auto& [column, value] : rows_[i]) out.add(column, value);
      out.end_row();
    }
  }

  std::vector<double> times(const std::vector<double>& x) const {
    std::vector<double> y(rows());
    for (Index i = 0; i < rows(); ++i) {
      for (const auto& [column, value] : rows_[i]) y[i] += value * x[column];
    }
    return y;
  }

  std::vector<double> transposed_times(const std::vector<double>& y) const {
    std::vector<double> x(columns_);
    for (Index i = 0; i < rows(); ++i) {
      for (const auto& [column, value] : rows_[i]) x[column] += value * y[i];
    }
    return x;
  }

 private:
  std::vector<Row> rows_;
  Index columns_;
};

/// In [0.5, 1.5).
template <class T>
std::vector<T> random_vector(Index size, std::uint64_t seed) {
  Random random(seed, 0);
  std::vector<T> values(size);
  for (T& value : values) value = static_cast<float>(0.5 + random.uniform());
  return values;
}

/// Relative, in the L2 norm. It is NaN, and so fails any comparison, if the reference is all zero.
template <class Values, class Reference>
double distance(const Values& values, const Reference& reference) {
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    difference += std::pow(static_cast<double>(values[i]) - reference[i], 2);
    norm += std::pow(reference[i], 2);
  }
  return values.size() == reference.size() ? std::sqrt(difference / norm) : NAN;
}

}  // namespace recko
