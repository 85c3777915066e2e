#pragma once

#include <functional>

#include "core/pet/system/placement.hpp"
#include "core/pet/system/system.hpp"

namespace recko::pet {

/// One rank's rows of the matrix, with their measurements.
class RowSystem final : public System {
 public:
  using LayoutMaker = std::function<std::unique_ptr<Layout>(LayoutKind, const LayoutShape&, Place)>;

  /// Ranks take rows in proportion to `weights`. The plan and the matrix must outlive the system.
  RowSystem(const Communicator& world, const Projection& projection, const Measurement& data,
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

  const std::vector<Part>& parts() const { return parts_; }

  void round_trip(int stack, int subset, std::span<const float> image, std::span<float> back,
                  Probe& probe) override;
  void forward(int stack, int subset, std::span<const float> image) override;
  OctetSums log_terms(int stack) const override;
  Index entries_held() const override { return entries_held_; }
  Index bytes_held() const override;
  bool repeats_its_bits() const override;

 private:
  void keep_sensitivity(int group, const std::vector<double>& sums, const Measurement& data);
  void share_out_sensitivity(const Measurement& data);
  void load_bins(const Measurement& data, Part& part);
  void add_up_totals(const Communicator& world, const Measurement& data);
  PoissonRule rule(const Part& part, int stack, int subset) const;

  /// For a second part, which is on the host beside a GPU.
  void copy_to_host(std::span<const float> image);

  const Plan& plan_;
  Index rows_;
  std::vector<Part> parts_;
  std::vector<double> running_total_;  // Of the sensitivity, folded, while the subsets are built.
  Index entries_held_ = 0;
  Array<float> host_image_;
  Array<float> host_back_;
  Array<float> other_back_;
};

}  // namespace recko::pet
