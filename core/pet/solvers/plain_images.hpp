#pragma once

#include "core/pet/system/objective.hpp"

namespace recko::pet {

/// For solvers that work on one frame at a time, as a plain image where the objective keeps them.
class PlainImages {
 public:
  explicit PlainImages(Objective& objective);

  /// A new one, of zeros.
  Array<float> make() const;

  std::vector<Index> frames_of(int stack) const;

  void load(const Images& images, Index frame, std::span<float> plain) const;
  void store(std::span<const float> plain, Index frame, Images& images) const;

  /// A frame of its stack's back projection.
  void load_back(std::span<const float> back, Index frame, std::span<float> plain) const;

  /// plain = keep * plain + factor * the subset's sensitivity, which has the gain.
  void add_sensitivity(Index frame, int subset, float keep, double factor,
                       std::span<float> plain) const;

  /// Of all subsets, and 0 outside the support.
  Array<float> whole_sensitivity(Index frame) const;

  /// Adds a subset's expected counts to the likelihood, as OSEM's update does by itself.
  void tally(const Images& images, int stack, int subset) const;

 private:
  int stack_of(Index frame) const { return static_cast<int>(frame / space_.frames()); }
  int slot_of(Index frame) const { return static_cast<int>(frame % space_.frames()); }

  Objective& objective_;
  const ColumnSpace& space_;
  Folding folding_;
  Array<float> scratch_;
};

}  // namespace recko::pet
