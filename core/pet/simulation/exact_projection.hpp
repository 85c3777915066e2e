#pragma once

#include <span>

#include "core/device/array.hpp"
#include "core/parallel/communicator.hpp"
#include "core/pet/data/measurement.hpp"
#include "core/pet/scanner/symmetry.hpp"

namespace recko::pet {

/// A x in double precision, straight from the source, with no matrix held. It goes in portions, so
/// that a run can stop between them. Ranks share each portion, and all get its sums.
class ExactProjection {
 public:
  ExactProjection(const Communicator& world, const Projection& projection,
                  std::span<const float> image);

  bool done() const { return rows_done_ == std::ssize(sums_); }
  void add_portion();
  Index rows_done() const { return rows_done_; }
  const std::vector<double>& sums() const { return sums_; }
  void resume(Index rows_done, std::vector<double> sums);

  /// Adds what is left.
  const std::vector<double>& finish();

 private:
  const Communicator& world_;
  const RowSource& matrix_;
  Orbits orbits_;
  Array<float> images_;  // [voxel][mirror]
  std::vector<double> sums_;
  Index rows_done_ = 0;
};

}  // namespace recko::pet
