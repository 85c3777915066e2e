#pragma once

#include "core/pet/scatter/scatter_data.hpp"

namespace recko::pet {

/// A sample of rows where kernels can trace it. All vectors are on the host.
class TracedSample {
 public:
  /// The rows are dealt out to subsets, and put in their order.
  TracedSample(Place place, const ScatterData& data, const CoarseDetectors& detectors,
               RowSample sample, Index subsets = 1);

  const RowSample& sample() const { return sample_; }
  Index size() const { return std::ssize(sample_.rows); }
  Index subsets() const { return std::ssize(firsts_) - 1; }
  std::array<Index, 2> rows_of(Index subset) const {
    return {firsts_[subset], firsts_[subset + 1]};
  }

  const std::vector<AxialScales>& axial_weights() const { return axial_weights_; }
  /// From the scanner's axis.
  const std::vector<float>& distances_mm() const { return distances_mm_; }

  /// These two weight by the time of flight if `timed`.
  std::vector<float> integrals(const Grid& grid, std::span<const float> image, bool timed) const;
  /// The back projection of 1 / (integral + term) over some rows. `terms` is for all.
  std::vector<float> back_project_ratios(const Grid& grid, std::span<const float> image,
                                         std::span<const float> terms, std::array<Index, 2> rows,
                                         bool timed) const;

  /// Times the width of a bin of the time of flight.
  std::vector<float> scatter(const ScatterTable& table) const;

 private:
  std::unique_ptr<EventTracer> tracer(const Grid& grid, bool timed) const;

  Place place_;
  const ScatterData& data_;
  RowSample sample_;
  std::vector<Index> firsts_{0};
  std::vector<AxialScales> axial_weights_;
  std::vector<float> distances_mm_;
  Array<LineEnd> ends_;
  Array<Spot> spots_;
  Array<PackedEvent> lines_;
};

}  // namespace recko::pet
