#include "core/pet/system/speed.hpp"

#include <algorithm>

#include "core/parallel/sharing.hpp"
#include "core/pet/system/row_loader.hpp"

namespace recko::pet {
namespace {

/// Below this an iteration is too short to time, or for the split to matter.
constexpr double smallest_timed_entries = 1e7;
constexpr double timing_seconds = 0.4;

class Unchanged final : public RowRule {
  void apply_to_rows(Index /*first*/, std::span<float> /*rows*/) const override {}
  void apply_to_all(std::span<float> /*rows*/) const override {}
};

/// A few stretches of neighbouring rows, in one layout.
class Sample {
 public:
  Sample(const Projection& projection, const Plan& plan, const Placement::Part& part, int ranks)
      : fraction_(part.fraction) {
    const double lanes = plan.shape().coding.lanes;
    const double wanted = (runs_on_gpu(part.place) ? 2e8 : 2e7 * host_threads()) / std::sqrt(lanes);
    // It must be no burden beside the rank's real share.
    const double share = std::min(wanted / plan.kept_entries(), part.fraction / (2 * ranks));
    RowList rows;
    const RowList& all = plan.rows(0);
    const Index period = std::max<Index>(1, std::ssize(all.rows) / 8);
    for (Index i = 0; i < std::ssize(all.rows); ++i) {
      if (all.kept[i] == 0 || static_cast<double>(i % period) >
                                  share * plan.shape().subsets * static_cast<double>(period))
        continue;
      rows.add(all.rows[i], projection.matrix.expected_entries(all.rows[i]), true);
      cost_ += rows.costs.back();
    }
    const LayoutShape& shape = plan.shape();
    const auto loader = make_row_loader(projection, plan, 0, {}, make_layout);
    projector_ = loader->make(part, 1);
    PhaseTimes times;
    loader->load(rows, 0, std::ssize(rows.rows), 0, *projector_, times);
    if (auto* stored = dynamic_cast<Layout*>(projector_.get())) stored->finish(times);
    image_ = {memory_of(part.place), "pet::speed::image",
              std::vector<float>(shape.image_size(), 1)};
    back_ = {memory_of(part.place), "pet::speed::back", shape.image_size()};
    run();
  }

  /// The time that this part would take for each unit of the rank's cost. It is a mean and not a
  /// best time, because waiting for a shared core is part of it.
  double seconds_per_cost() {
    const Stopwatch watch;
    int runs = 0;
    for (; watch.seconds() < timing_seconds; ++runs) run();
    return fraction_ * watch.seconds() / (runs * cost_);
  }

 private:
  void run() {
    Probe idle;
    projector_->round_trip(0, image_.span(), Unchanged(), back_.span(), idle);
    fence(projector_->place());
  }

  double fraction_;
  double cost_ = 1;
  std::unique_ptr<Projector> projector_;
  Array<float> image_;
  Array<float> back_;
};

}  // namespace

std::vector<double> measure_weights(const Communicator& world, const Projection& projection,
                                    const Plan& plan, const Placement& placement) {
  std::vector<double> equal(world.size(), 1.0);
  if (world.size() == 1 || plan.kept_entries() * plan.shape().coding.lanes < smallest_timed_entries)
    return equal;
  const Profiled region("pet::speed");
  std::vector<Sample> samples;
  samples.reserve(placement.parts.size());
  for (const Placement::Part& part : placement.parts)
    samples.emplace_back(projection, plan, part, world.size());
  world.max(0);  // Start together.
  double slowest = 0;
  for (Sample& sample : samples) slowest = std::max(slowest, sample.seconds_per_cost());
  return weights_from_speeds(world.gather(1 / slowest));
}

}  // namespace recko::pet
