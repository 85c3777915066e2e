#pragma once

#include "core/pet/corrections/correction.hpp"
#include "core/pet/scanner/sinogram_lines.hpp"

namespace recko::pet {

/// The number of pairs of rings that each bin of a sinogram holds. The lines must outlive it.
class RingPairs final : public Correction {
 public:
  explicit RingPairs(const SinogramLines& lines);

  double at(Index frame, const Site& site) const override;

  /// Whether any bin has several.
  bool are_merged() const;

  /// Whether the counts, over their factors, rise and fall with that number from plane to plane, as
  /// a scanner's do. A projection of an image does not. Nothing if they cannot tell.
  std::optional<bool> show_in(const Measurement& data) const;

 private:
  const SinogramLines& lines_;
  std::vector<std::vector<double>> pairs_;  // [segment][axial position]
};

}  // namespace recko::pet
