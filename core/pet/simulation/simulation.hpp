#pragma once

#include <span>

#include "core/device/array.hpp"
#include "core/parallel/communicator.hpp"
#include "core/pet/data/events.hpp"
#include "core/pet/data/measurement.hpp"
#include "core/pet/scanner/pair_lines.hpp"
#include "core/pet/scanner/symmetry.hpp"

namespace recko::pet {

/// A x in double precision, straight from the source, with no matrix held. It goes in portions, so
/// that a run can stop between them. Ranks share each portion, and all get its sums.
class ExactProjection {
 public:
  ExactProjection(const Communicator& world, const Projection& projection,
                  std::span<const float> image);

  bool done() const { return rows_done_ == std::ssize(sums_); }
  void add_portion();
  Index rows_done() const { return rows_done_; }
  const std::vector<double>& sums() const { return sums_; }
  void resume(Index rows_done, std::vector<double> sums);

  /// Adds what is left.
  const std::vector<double>& finish();

 private:
  const Communicator& world_;
  const RowSource& matrix_;
  Orbits orbits_;
  Array<float> images_;  // [voxel][mirror]
  std::vector<double> sums_;
  Index rows_done_ = 0;
};

struct SimulationOptions {
  double true_counts = 0;  ///< The expected total in each frame; 0 leaves the image as it is.
  bool noise = true;
  std::uint64_t seed = 1;
  Index frames = 1;
};

/// What an image with this projection is multiplied by, to give the true counts that are asked for.
double image_scale(std::span<const double> sums, const SimulationOptions& options,
                   const Measurement& data);

/// Fills in the counts of `data` from the projection of an image, using its corrections.
void draw_counts(std::span<const double> sums, double scale, const SimulationOptions& options,
                 Measurement& data);

/// A `total` of randoms, spread evenly over the bins that have a line and any efficiency. They are
/// added to the terms of `data`, and returned.
RowValues add_even_randoms(const Projection& projection, double total, Measurement& data);

/// Gives each count of the pairs a random time within its frame, and draws delayed events from
/// `randoms`, the mean in each bin. The events are in the order of time.
Events draw_events(const PairLines& lines, const RowValues& counts, const RowValues& randoms,
                   std::span<const Frame> frames, std::uint64_t seed);

}  // namespace recko::pet
