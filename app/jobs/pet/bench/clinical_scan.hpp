#pragma once

#include "core/pet/streams/event_store.hpp"

namespace recko::bench {

/// Rings of 760 crystals at a radius of 410 mm, with a time of flight of 214 ps, and the default
/// model. They see an elliptical cylinder of water, 340 x 240 mm, in voxels of 1.65 mm.
class ClinicalScan {
 public:
  static constexpr Index around = 760;
  static constexpr double fwhm_mm = 214 * pet::mm_per_ps;

  explicit ClinicalScan(Index count);

  const Index rings;
  const Grid grid;
  const pet::PairLines lines;
  const pet::SolidAngle solid_angle{lines};
  const pet::TofKernel kernel{fwhm_mm, 0};
  const pet::MuMap map;
  const std::vector<float> image;  ///< Smooth, positive in the field of view, and with no symmetry.

  pet::PairModel model() const;

  /// Each stream gives others. Their places are whole mm.
  std::vector<pet::PackedEvent> events(Index count, Index stream) const;

  // The references: exact chords, one by one, in double precision.
  double forward(const pet::PackedEvent& event) const;
  void add_back(const pet::PackedEvent& event, double weight, std::span<double> sums) const;
  double attenuation_integral(const pet::Line& line) const;
  double sensitivity(const Shape& voxel) const;

 private:
  template <class Visit>
  void for_each_entry(const pet::PackedEvent& event, const Visit& visit) const;

  std::unique_ptr<RowSource> matrix_;
};

}  // namespace recko::bench
