#pragma once

#include <functional>

#include "core/parallel/communicator.hpp"
#include "core/pet/system/placement.hpp"
#include "core/pet/system/poisson.hpp"

namespace recko::pet {

/// One rank's rows of the matrix, with their measurements, and the sensitivities of all ranks.
class System {
 public:
  using LayoutMaker = std::function<std::unique_ptr<Layout>(LayoutKind, const LayoutShape&, Place)>;

  /// Ranks take rows in proportion to `weights`. The plan and the matrix must outlive the system.
  System(const Communicator& world, const Projection& projection, const Measurement& data,
         const Plan& plan, const Placement& placement, std::span<const double> weights,
         PhaseTimes& times, const LayoutMaker& make = make_layout);

  /// Takes new additive terms, and leaves the matrix and the sensitivity as they are. Nothing else
  /// in `data` may have changed. All ranks call it.
  void set_additive(const Communicator& world, const Measurement& data);

  /// The rows in one place.
  struct Part {
    std::unique_ptr<Projector> projector;
    std::vector<Index> first_bin;  ///< [stack * subsets + subset], and the total at the end.
    Array<float> counts;           ///< These four are [stack][row][lane].
    Array<float> additive;
    Array<double> factors;
    Array<double> log_terms;
  };

  PoissonRule rule(const Part& part, int stack, int subset) const;
  std::span<const double> log_terms(const Part& part, int stack) const;

  /// Sums over all rows of a frame.
  struct Totals {
    double counts = 0;
    double unexplained_counts = 0;  ///< In bins whose mean is 0 whatever the image.
    double fixed_likelihood = 0;    ///< The part that does not depend on the image.
    double scale = 1;               ///< The measurement's, for this frame.
  };

  const Plan& plan() const { return plan_; }
  const Grid& grid() const { return grid_; }
  const std::vector<Part>& parts() const { return parts_; }
  Place place() const { return parts_.front().projector->place(); }
  Index entries_held() const { return entries_held_; }
  const Totals& totals(Index frame) const { return totals_[frame]; }

  /// Folded images of A^T multiplicative, times back_gain, where the solver's images live.
  const std::vector<Array<float>>& folded_sensitivities() const { return folded_; }

  /// A subset's sensitivity is one of those, times a share for each place in an octet.
  struct SensitivityShare {
    Index image = 0;
    OctetSums shares{};
  };
  const SensitivityShare& share(int stack, int subset) const {
    return shares_[stack * plan_.subsets() + subset];
  }

  /// A^T multiplicative for all subsets together, as a plain image, without the gain and the scale.
  std::span<const float> sensitivity(Index frame) const;
  Index sensitivity_frames() const { return std::ssize(sensitivity_) / plan_.space().columns(); }

 private:
  void keep_sensitivity(int group, const std::vector<double>& sums, const Measurement& data);
  void share_out_sensitivity(const Measurement& data);
  void load_bins(const Measurement& data, Part& part);
  void add_up_totals(const Communicator& world, const Measurement& data);

  const Plan& plan_;
  Grid grid_;
  Index rows_;
  std::vector<Part> parts_;
  std::vector<Array<float>> folded_;
  std::vector<SensitivityShare> shares_;
  std::vector<float> sensitivity_;
  std::vector<double> running_total_;  // Of the sensitivity, folded, while the subsets are built.
  std::vector<Totals> totals_;
  Index entries_held_ = 0;
};

}  // namespace recko::pet
