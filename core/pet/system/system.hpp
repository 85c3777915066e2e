#pragma once

#include "core/parallel/communicator.hpp"
#include "core/pet/data/measurement.hpp"
#include "core/pet/system/poisson.hpp"
#include "core/sparse/rows/column_space.hpp"

namespace recko::pet {

/// One rank's share of the data, as what an objective asks of them, and the sensitivities of all
/// ranks. A stack is the frames that share the lanes of an image, and so are projected together.
class System {
 public:
  virtual ~System() = default;

  const ColumnSpace& space() const { return *space_; }
  const Grid& grid() const { return grid_; }
  Place place() const { return place_; }
  Index frames() const { return std::ssize(totals_); }
  int stacks() const { return static_cast<int>(divide_up(frames(), space_->frames())); }
  int subsets() const { return subsets_; }

  /// back = A^T (multiplicative * counts / mean) times back_gain, over this rank's rows.
  virtual void round_trip(int stack, int subset, std::span<const float> image,
                          std::span<float> back, Probe& probe) = 0;

  /// Only the means.
  virtual void forward(int stack, int subset, std::span<const float> image) = 0;

  /// The sum of counts * log(mean), with the means that each subset last had.
  virtual OctetSums log_terms(int stack) const = 0;

  /// Sums over all rows of a frame.
  struct Totals {
    double counts = 0;
    double unexplained_counts = 0;  ///< In bins whose mean is 0 whatever the image.
    double fixed_likelihood = 0;    ///< The part that does not depend on the image.
    double scale = 1;               ///< The measurement's, for this frame.
  };
  const Totals& totals(Index frame) const { return totals_[frame]; }

  virtual Index entries_held() const { return 0; }
  virtual Index bytes_held() const = 0;
  virtual bool repeats_its_bits() const { return true; }

  /// Folded images of A^T multiplicative, times back_gain, where the solver's images live.
  const std::vector<Array<float>>& folded_sensitivities() const { return folded_; }

  /// A subset's sensitivity is one of those, times a share for each place in an octet.
  struct SensitivityShare {
    Index image = 0;
    OctetSums shares{};
  };
  const SensitivityShare& share(int stack, int subset) const {
    return shares_[stack * subsets_ + subset];
  }

  /// A^T multiplicative for all subsets together, as a plain image, without the gain and the scale.
  std::span<const float> sensitivity(Index frame) const;
  Index sensitivity_frames() const { return std::ssize(sensitivity_) / space_->columns(); }

 protected:
  System(const Grid& grid, Index frames, int subsets)
      : grid_(grid), subsets_(subsets), totals_(frames) {}

  /// For images that all subsets share. The stacks take them in turn.
  void take_sensitivity(std::vector<float> plain);

  /// Fails if it is 0 everywhere.
  void require_sensitivity() const;

  Grid grid_;
  int subsets_;
  const ColumnSpace* space_ = nullptr;
  Place place_ = Place::host;
  std::vector<Array<float>> folded_;
  std::vector<SensitivityShare> shares_;
  std::vector<float> sensitivity_;
  std::vector<Totals> totals_;
};

}  // namespace recko::pet
