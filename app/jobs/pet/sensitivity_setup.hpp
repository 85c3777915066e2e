#pragma once

#include "app/jobs/pet/inputs/inputs.hpp"
#include "core/pet/motion/moving_sensitivity.hpp"

namespace recko::pet {

/// Gives listed events their sensitivity, a portion at a time, unless a checkpoint has it.
class SensitivitySetup {
 public:
  SensitivitySetup(const Run& run, const Inputs& inputs) : run_(run), inputs_(inputs) {}

  bool is_needed() const;

  /// On the host and on a GPU.
  std::array<double, 2> bytes_needed();

  /// The measurement has the sensitivity after the last.
  void add_portion();

  /// Adds as much as there is.
  void save(io::State& state) const;
  /// Takes its own parts out of the state, but leaves "sensitivity", which is that of the images.
  void restore(io::State& state);

  /// Where the frames have others than those.
  static constexpr const char* of_frames = "sensitivity of frames";

 private:
  MovingSensitivity& sum();

  const Run& run_;
  const Inputs& inputs_;
  std::unique_ptr<MovingSensitivity> sum_;
  std::optional<MovingSensitivity::State> restored_;
};

}  // namespace recko::pet
