#pragma once

#include <functional>

#include "core/pet/data/measurement.hpp"
#include "core/sparse/rows/column_space.hpp"
#include "core/sparse/rows/projector.hpp"

namespace recko::pet {

/// A projector that holds no entries, but works each row out again whenever it is used.
class MatrixFree : public Projector {
 public:
  explicit MatrixFree(int subsets) : rows_(subsets) {}

  const std::vector<HeldRow>& rows(int subset) const final { return rows_[subset]; }

  /// Gives a subset its rows, in place of any that it had. Neighbours should be alike.
  virtual void set_rows(int subset, std::span<const Index> rows);

  /// sums += A^T weights, with both on the host. The result is the same from run to run.
  virtual void add_back(int subset, std::span<const float> weights, std::span<double> sums) = 0;

 private:
  std::vector<std::vector<HeldRow>> rows_;
};

/// The columns of a matrix-free projector are in their own order, and it uses only the mirrors that
/// are made of flips of single axes.
ColumnSpace matrix_free_space(const Shape& shape, const Mirrors& mirrors, int frames);
Mirrors matrix_free_mirrors(const Mirrors& mirrors);

/// The GPU if there is one and the matrix is made of rays; otherwise the host's threads.
Place matrix_free_place(const RowSource& matrix, bool gpu);

/// The matrix and the space must outlive it.
std::unique_ptr<MatrixFree> make_matrix_free(const Projection& projection, const ColumnSpace& space,
                                             const Mirrors& mirrors, int subsets, Place place);

/// Fills in [row][lane].
using RowWeights = std::function<void(std::span<const Index> rows, std::span<float> weights)>;

/// sums += A^T weights over any number of rows. They pass through subset 0 of `projector` in
/// batches, which keeps single precision from adding too many terms.
void add_back_projection(MatrixFree& projector, const ColumnSpace& space,
                         std::span<const Index> rows, const RowWeights& weights,
                         std::span<double> sums);

/// The rows in such a batch.
Index matrix_free_batch(const ColumnSpace& space);

}  // namespace recko::pet
