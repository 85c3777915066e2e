#pragma once

#include "app/jobs/pet/inputs/event_stream.hpp"
#include "app/jobs/pet/inputs/inputs.hpp"
#include "core/pet/scatter/scatter_fit.hpp"

namespace recko::pet {

/// The scatter of all frames, a round at a time, before the image itself is reconstructed. Every
/// rank does all the work, and goes on with the root's state.
class ScatterEstimate {
 public:
  ScatterEstimate(const Run& run, const Inputs& inputs, Index frames);

  /// For a checkpoint.
  std::string identity() const;
  void save(io::State& state) const;
  /// Takes its own parts out of the state.
  void restore(io::State& state);

  /// Returns false if all frames had settled already. The data must be complete.
  bool take_round();

  /// For afterwards: adds the scatter to the terms of stored rows, or gives it to streamed events.
  void add_to_rows();
  EventStream::Scatter for_stream();
  /// Frees all but what was found.
  void close();

  const std::vector<FrameScatter>& frames() const { return states_; }
  double profile_mm() const { return field_.grid().extent(0) / 2; }

 private:
  const ScatterData& data();
  const ScatterTable& table(Index frame);
  std::span<float> activity_of(Index frame);

  const Run& run_;
  const Inputs& inputs_;
  std::unique_ptr<ScatterModel> model_;
  CoarseField field_;
  std::optional<SolidAngle> solid_angle_;
  std::optional<ScatterData> data_;
  std::vector<FrameScatter> states_;
  std::vector<float> activities_;  // [frame][voxel]
  std::optional<ScatterFit> fit_;
  std::optional<ScatterTable> table_;
  Index table_frame_ = -1;
  Array<Spot> spots_;
};

}  // namespace recko::pet
