#pragma once

#include "core/pet/models/field.hpp"
#include "core/pet/motion/motion.hpp"
#include "core/pet/sensitivity/pair_sensitivity.hpp"

namespace recko::pet {

/// The sensitivity for listed events, from one sum over all pairs or from several.
///
/// If the image is warped to gates, each gate has a sum with its own mu map. If lines are moved,
///   s(x) = sum over poses P of weight * S(P x) * a(x),
/// where S is the sum with no mu map, and a is the part of the pairs from x that get out of the
/// body. That part depends on the pose only through the directions that the scanner sees, so one
/// reference pose Q serves all those near it: a(x) = S_Q(Q x) / S(Q x), with the map moved by Q.
class MovingSensitivity {
 public:
  /// Makes the matrix for a wider field.
  using ModelMaker = std::function<std::unique_ptr<RowSource>(const Field&)>;

  /// `motion` may be null. What it is given must outlive it.
  MovingSensitivity(const Communicator& world, const PairModel& model, const Motion* motion,
                    const ModelMaker& make);

  bool is_done() const { return sums_done_ == sums_; }
  void add_portion();

  struct State {
    Index sums_done = 0;
    Index portions_done = 0;
    std::vector<float> partial;  ///< Of the present sum, on the root.
    std::vector<float> bare;
    std::vector<float> totals;
  };
  State state() const;
  void resume(const State& state);

  /// Adds what is left. All ranks get one image, or one for each frame.
  std::vector<float> finish();

  /// What it needs at most, on the host and on a GPU if it has one.
  std::array<double, 2> bytes_needed(bool gpu) const;

 private:
  bool moves_lines() const { return motion_ != nullptr && motion_->moves_lines; }
  void begin_sum();
  void add_poses(Index reference, std::span<const float> attenuated);

  const Communicator& world_;
  const Motion* motion_;
  const MuMap* map_;
  Field image_;
  std::unique_ptr<RowSource> wider_;
  std::unique_ptr<PairModel> model_;
  PoseGauge gauge_;
  std::vector<WeightedPose> references_;
  Index sums_ = 1;
  Index sums_done_ = 0;
  MuMap moved_;
  std::unique_ptr<PairSensitivity> sum_;
  Array<float> bare_;
  std::vector<float> totals_;
};

}  // namespace recko::pet
