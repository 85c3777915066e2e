#pragma once

#include "core/device/array.hpp"
#include "core/solvers/sparse_matrix.hpp"

namespace recko {

/// Several vectors side by side, as [row][vector], so that one reading of a matrix serves them all.
class Block {
 public:
  Block() = default;

  /// All zeros.
  Block(Place place, Index rows, Index width, int parts)
      : place_(place),
        rows_(rows),
        width_(width),
        parts_(parts),
        data_(memory_of(place), "solvers::block", rows * width * parts) {
    data_.zero();
  }

  Block(Place place, Index rows, Index width, const Numbers& values)
      : Block(place, rows, width, values.parts) {
    data_.assign(values.data);
  }

  Place place() const { return place_; }
  Index rows() const { return rows_; }
  Index width() const { return width_; }
  int parts() const { return parts_; }
  double* data() const { return data_.data(); }

  Block zeros_like() const { return {place_, rows_, width_, parts_}; }
  void zero() { data_.zero(); }
  void assign(const Block& other) { data_.assign(other.data_); }
  void assign(std::span<const double> values) { data_.assign(values); }
  Numbers to_host() const { return {parts_, data_.to_vector()}; }

 private:
  Place place_ = Place::host;
  Index rows_ = 0;
  Index width_ = 0;
  int parts_ = 1;
  Array<double> data_;
};

/// A block whose vectors are the rows [first, end) of a matrix.
Block block_of_rows(Place place, const SparseMatrix& vectors, Index first, Index end, int parts);

/// Adds the block's vectors to a list, one after another.
void append_vectors(const Block& block, Numbers& vectors);

/// A number for each vector of a block.
using PerVector = std::vector<Complex>;

/// Applies a matrix's inverse, or an approximation to it.
class Inverse {
 public:
  virtual ~Inverse() = default;

  /// x = A^-1 b. The two are different blocks.
  virtual void apply(const Block& b, Block& x) = 0;
};

}  // namespace recko
