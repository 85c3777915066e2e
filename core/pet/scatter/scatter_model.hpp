#pragma once

#include "core/pet/scatter/multiple_scatter.hpp"
#include "core/pet/scatter/single_scatter.hpp"

namespace recko::pet {

/// Tissue has more than this, in 1/mm: a tenth of water's.
inline constexpr float least_body_mu = 1e-3F;

/// From activity to scatter, for one scanner and one mu map.
class ScatterModel {
 public:
  struct Options {
    EnergyWindow window;
    std::array<Index, 2> detectors{};  ///< Around and along; 0 for the usual number.
    double voxel_mm = 0;               ///< Between scatter points; 0 for some 2,000 of them.
    bool multiple = true;
    bool with_depth = true;  ///< As CoarseDetectors takes it.
    double tof_sigma_mm = 0;
  };

  /// The lines must outlive it.
  ScatterModel(Place place, const Lines& lines, const MuMap& map, const Options& options);

  Place place() const { return place_; }
  const CoarseDetectors& detectors() const { return detectors_; }
  const SingleScatter& single() const { return single_; }

  /// The part of the mu map that is near enough to the scanner to matter, in coarse voxels.
  const MuMap& body() const { return body_; }

  /// If `multiple` is empty, it is fitted first.
  ScatterTable simulate(const Grid& grid, std::span<const float> activity,
                        std::optional<MultipleScatter>& multiple) const;

 private:
  Place place_;
  Options options_;
  CoarseDetectors detectors_;
  MuMap body_;
  SingleScatter single_;
};

}  // namespace recko::pet
