#pragma once

#include "core/pet/scatter/coarse_image.hpp"

namespace recko::pet {

/// All that is known of one frame's scatter, beside its coarse activity. It is only doubles.
struct FrameScatter {
  double rounds = 0;
  double settled = 0;
  double gain = 1;                        ///< Of the activity.
  std::array<double, 3> scales{1, 1, 1};  ///< Of the scatter that this then gives; see AxialScales.
  double has_multiple = 0;
  MultipleScatter multiple{};
  double counts = 0;
  double fraction = 0;  ///< Over trues and scatter.
  double in_tails = 0;  ///< The part of the scatter that the scales were fitted to.

  /// Prompts, other terms and scatter, by the distance of their lines from the axis.
  static constexpr int profile_bins = 40;
  std::array<std::array<double, profile_bins>, 3> profiles{};
};

/// The table for a frame's state. The multiple scatter is fitted if the state has none yet.
ScatterTable table_of(const ScatterModel& model, const CoarseField& field,
                      std::span<const float> activity, FrameScatter& state);

/// Finds one frame's scatter, by turns with a coarse reconstruction. The simulation has a scale of
/// its own, that of the trues. The tails, where the body gives no trues, correct that by maximum
/// likelihood as far as they have counts. What it is given must outlive it.
class ScatterFit {
 public:
  ScatterFit(const ScatterModel& model, const CoarseField& field, const ScatterData& data,
             Index frame);

  /// Returns the new state's table, unless the frame has no counts.
  std::optional<ScatterTable> take_round(FrameScatter& state, std::vector<float>& activity);

  /// The counts that it takes of a frame.
  static constexpr Index sample_size = 300000;

 private:
  std::vector<float> scaled_scatter(const FrameScatter& state) const;
  void fit_scales(std::span<const float> activity, std::span<const float> outline,
                  std::span<const float> of_bins, FrameScatter& state) const;
  void make_profiles(std::span<const float> of_bins, FrameScatter& state) const;

  const ScatterModel& model_;
  const CoarseField& field_;
  bool knows_terms_;
  TracedSample counts_;
  TracedSample bins_;
  CoarseImage image_;
  std::vector<float> of_counts_;  // Their scatter in the last round, before its scales.
};

}  // namespace recko::pet
