#include "app/jobs/pet/surroundings.hpp"

#include <numeric>
#include <utility>

#include "core/pet/data/subset_counts.hpp"
#include "core/pet/models/derived_rows.hpp"
#include "core/pet/solvers/estimate.hpp"
#include "core/pet/solvers/osem.hpp"
#include "core/pet/system/system.hpp"

namespace recko::pet {
namespace {

constexpr Index updates_around = 40;

/// Terms are in counts, so its unit need not be that of the image's model.
std::unique_ptr<RowSource> model_around(const Scan& scan, const Field& whole,
                                        const SolidAngle* solid_angle) {
  const auto* pairs = dynamic_cast<const PairLines*>(scan.lines.get());
  if (scan.model != ModelKind::aperture && solid_angle == nullptr)
    return ray_model(*scan.lines, whole.grid, whole.radius_mm);
  return aperture_model(*pairs, whole.grid, whole.radius_mm, usual_rays(*pairs, whole.grid),
                        solid_angle);
}

/// Events are already dealt out to their subsets.
Schedule schedule_around(const Projection& projection, const Measurement& data) {
  const Index rows = projection.matrix.rows();
  std::vector<double> totals(data.frames());
  for (Index frame = 0; frame < data.frames(); ++frame) {
    const auto [begin, end] =
        data.groups ? data.groups->rows_of(frame) : std::array{Index{0}, rows};
    for (Index row = begin; row < end; ++row) totals[frame] += data.counts.at(frame, row, 0);
  }
  const SubsetNeeds needs = subset_needs(projection.matrix, [&](Index row) {
    double sum = 0;
    for (Index frame = 0; frame < data.counts.frames; ++frame) sum += data.counts.at(frame, row, 0);
    return sum;
  });
  const Index subsets = data.groups ? data.groups->subsets : std::min<Index>(8, needs.most_subsets);
  const std::vector<Index> filled = needs.filled(totals, subsets);
  return {subsets, divide_up(updates_around, std::ranges::min(filled)), filled};
}

/// The rows are stored if that is sure to fit.
std::vector<float> reconstructed(const Run& run, const Projection& projection,
                                 const Measurement& data) {
  const Schedule schedule = schedule_around(projection, data);
  SystemOptions options{.layout = {},
                        .subsets = static_cast<int>(schedule.subsets),
                        .subset_rule = SubsetRule::mirrored_if_known};
  const Resources resources{gpu_in_use(), gpu_in_use() ? run.hardware.gpu_bytes() : 0};
  std::optional<Plan> plan(std::in_place, projection, data, data.frames(), options);
  const auto place = [&] { return place_rows(*plan, 1.0 / run.world.size(), resources); };
  if (gpu_in_use() || !run.hardware.lack_of_memory(2 * place().host_bytes, 0).empty()) {
    options.layout = LayoutKind::matrix_free;
    plan.emplace(projection, data, data.frames(), options);
  }
  const Placement placement = place();
  run.hardware.require_memory(placement.host_bytes, placement.gpu_bytes,
                              "take an image that holds all the activity");
  PhaseTimes times;
  System system(run.world, projection, data, *plan, placement,
                std::vector<double>(run.world.size(), 1), times);
  Objective objective(run.world, system, {.filled_subsets = schedule.filled_subsets});
  Estimate estimate(objective, {});
  for (Index frame = 0; frame < data.frames(); ++frame) {
    estimate.set_image(frame, std::vector(projection.grid.voxels(),
                                          static_cast<float>(objective.default_start(frame))));
  }
  Osem osem(objective);
  for (Index pass = 0; pass < schedule.iterations; ++pass) estimate.iterate(osem, times);
  return estimate.images();
}

}  // namespace

void subtract_surroundings(const Run& run, const Inputs& inputs, const Field& whole) {
  const Profiled region("pet::surroundings");
  const Scan& scan = inputs.scan();
  Measurement& data = inputs.data().measurement;
  std::optional<SolidAngle> of_detector;
  if (scan.model == ModelKind::detector)
    of_detector.emplace(dynamic_cast<const PairLines&>(*scan.lines));
  const auto model =
      model_around(scan, whole, of_detector ? &*of_detector : scan.solid_angle.get());
  const Projection own = inputs.data().projection();
  const auto* derived = dynamic_cast<const DerivedRows*>(&own.matrix);
  const auto rows = derived != nullptr ? derived->of(*model, whole.grid) : nullptr;
  const Projection projection{rows ? *rows : *model, own.lines, whole.grid, own.lines != nullptr};

  std::vector<float> sensitivity =
      inputs.data().sensitivity_of(run, {*model, scan.lines.get(), whole.grid, true});
  std::swap(sensitivity, data.sensitivity);
  std::vector<float> images = reconstructed(run, projection, data);
  std::swap(sensitivity, data.sensitivity);

  const Field inner{scan.grid, scan.field_mm};
  const Index voxels = whole.grid.voxels();
  for (Index i = 0; i < std::ssize(images); ++i) {
    if (inner.holds(whole.grid.centre(whole.grid.indices(i % voxels)))) images[i] = 0;
  }
  add_counts_of(run.world, projection, images, data);
  for (Index frame = 0; frame < data.frames() && !sensitivity.empty(); ++frame) {
    data.groups.value().backgrounds[frame] +=
        data.scale(frame) * std::inner_product(sensitivity.begin(), sensitivity.end(),
                                               images.begin() + frame * voxels, 0.0);
  }
}

}  // namespace recko::pet
