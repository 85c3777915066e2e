#pragma once

#include <functional>

#include "core/parallel/communicator.hpp"
#include "core/pet/plan.hpp"
#include "core/pet/poisson.hpp"

namespace recko::pet {

/// One rank's rows of the matrix, with their measurements, and the sensitivities of all ranks.
class System {
 public:
  using LayoutMaker = std::function<std::unique_ptr<Layout>(LayoutKind, const LayoutShape&, Place)>;

  /// Ranks take rows in proportion to `weights`. The plan must outlive the system.
  System(const Communicator& world, const Projection& projection, const Measurement& data,
         const Plan& plan, const Placement& placement, std::span<const double> weights,
         PhaseTimes& times, const LayoutMaker& make = make_layout);

  /// The rows in one place.
  struct Part {
    std::unique_ptr<Layout> layout;
    std::vector<Index> first_bin;  ///< [subset], within a pass; the last is a pass's length.
    Array<float> counts;           ///< These four are [pass][row][lane].
    Array<float> additive;
    Array<double> factors;
    Array<double> log_terms;

    PoissonRule rule(int lanes, int pass, int subset) const;
    std::span<const double> terms(int pass) const;
  };

  /// Sums over all rows of a frame.
  struct Totals {
    double counts = 0;
    double unexplained_counts = 0;  ///< In bins whose mean is 0 whatever the image.
    double fixed_likelihood = 0;    ///< The part that does not depend on the image.
  };

  const Plan& plan() const { return plan_; }
  const std::vector<Part>& parts() const { return parts_; }
  Place place() const { return parts_.front().layout->place(); }
  Index entries_held() const { return entries_held_; }
  const Totals& totals(Index frame) const { return totals_[frame]; }

  /// A^T multiplicative for a subset, times back_gain, folded, where the images live.
  std::span<const float> subset_sensitivity(int pass, int subset) const;

  /// The same for all subsets together, as a plain image, and without the gain.
  std::span<const float> sensitivity(Index frame) const;
  Index sensitivity_frames() const { return std::ssize(sensitivity_) / plan_.space().columns(); }

 private:
  void keep_sensitivity(const std::vector<double>& folded, Index frames);
  void load_bins(const Measurement& data, Part& part);
  void add_up_totals(const Communicator& world, const Measurement& data, Index rows);

  const Plan& plan_;
  std::vector<Part> parts_;
  std::vector<Array<float>> subset_sensitivities_;  // [subset], each as [set][cell][lane]
  std::vector<float> sensitivity_;
  std::vector<Totals> totals_;
  Index entries_held_ = 0;
};

}  // namespace recko::pet
