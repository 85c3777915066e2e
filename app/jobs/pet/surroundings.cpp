#include "app/jobs/pet/surroundings.hpp"

#include <utility>

#include "app/jobs/pet/inputs/event_stream.hpp"
#include "core/pet/data/subset_counts.hpp"
#include "core/pet/models/derived_rows.hpp"
#include "core/pet/motion/moving_sensitivity.hpp"
#include "core/pet/solvers/estimate.hpp"
#include "core/pet/solvers/osem.hpp"
#include "core/pet/system/row_system.hpp"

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
    const auto [begin, end] = data.rows_of(frame, rows);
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

std::vector<float> iterated(const Run& run, System& system, const Schedule& schedule) {
  PhaseTimes times;
  Objective objective(run.world, system, {.filled_subsets = schedule.filled_subsets});
  Estimate estimate(objective, {});
  for (Index frame = 0; frame < system.frames(); ++frame) {
    estimate.set_image(frame, std::vector(system.grid().voxels(),
                                          static_cast<float>(objective.default_start(frame))));
  }
  Osem osem(objective);
  for (Index pass = 0; pass < schedule.iterations; ++pass) estimate.iterate(osem, times);
  return estimate.images();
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
  RowSystem system(run.world, projection, data, *plan, placement,
                   std::vector<double>(run.world.size(), 1), times);
  return iterated(run, system, schedule);
}

std::vector<float> sensitivity_around(const Run& run, const Inputs& inputs, const Field& whole,
                                      const MovingSensitivity::ModelMaker& make,
                                      const SolidAngle* solid_angle) {
  if (!inputs.data().needs_sensitivity()) return {};
  const auto& lines = dynamic_cast<const PairLines&>(*inputs.scan().lines);
  const auto model = make(whole);
  const PairModel pairs{
      {*model, &lines, whole.grid, true}, lines, solid_angle, rays_of(*model)->rays_in_row() == 1};
  return MovingSensitivity(run.world, inputs.data().corrected(pairs), inputs.data().moving(), make)
      .finish();
}

/// Leaves what lies outside the image, and returns the counts that it gives in each frame.
std::vector<double> keep_outside(const Inputs& inputs, const Grid& grid,
                                 std::span<const float> sensitivity, std::span<float> images) {
  const Field inner{inputs.grid(), inputs.scan().field_mm};
  const Measurement& data = inputs.data().measurement;
  std::vector<double> counts(data.frames());
  for (Index i = 0; i < std::ssize(images); ++i) {
    const Index frame = i / grid.voxels();
    const Index voxel = i % grid.voxels();
    if (inner.holds(grid.centre(grid.indices(voxel)))) images[i] = 0;
    if (!sensitivity.empty())
      counts[frame] += data.scale(frame) * sensitivity[i % sensitivity.size()] * images[i];
  }
  return counts;
}

void add_to(std::vector<double>& sums, const std::vector<double>& more) {
  std::ranges::transform(sums, more, sums.begin(), std::plus());
}

void subtract_from_stream(const Run& run, const Inputs& inputs, const Field& whole,
                          EventStream& stream) {
  const Scan& scan = inputs.scan();
  const auto make = [&](const Field& field) {
    return aperture_model(dynamic_cast<const PairLines&>(*scan.lines), field.grid, field.radius_mm,
                          1, scan.solid_angle.get());
  };
  const auto sensitivity = sensitivity_around(run, inputs, whole, make, scan.solid_angle.get());
  EventStore& store = stream.store();
  const EventRays rays = store.rays_in(whole.grid, whole.radius_mm);
  Schedule schedule = inputs.data().schedule;
  schedule.iterations = divide_up(updates_around, schedule.filled_subsets.empty()
                                                      ? schedule.subsets
                                                      : std::ranges::min(schedule.filled_subsets));
  std::vector<float> images;
  {
    EventSystem system(run.world, store, rays, stream.totals(), sensitivity);
    images = iterated(run, system, schedule);
  }
  add_to(stream.totals().backgrounds, keep_outside(inputs, whole.grid, sensitivity, images));
  const auto tracer = make_event_tracer(store.place(), rays);
  const Index voxels = whole.grid.voxels();
  for (Index group = 0; group < store.groups(); ++group) {
    const auto image =
        std::span<const float>(images).subspan(group / schedule.subsets * voxels, voxels);
    if (group % schedule.subsets == 0)
      tracer->load(Array<float>(memory_of(store.place()), "pet::outside::image", image).span());
    store.for_each_block(group, true, [&](const EventSpan& block) {
      tracer->add_forward(block.events, block.terms);
    });
  }
  fence(store.place());
}

}  // namespace

void subtract_surroundings(const Run& run, const Inputs& inputs, const Field& whole) {
  const Profiled region("pet::surroundings");
  if (EventStream* stream = inputs.data().stream())
    return subtract_from_stream(run, inputs, whole, *stream);
  const Scan& scan = inputs.scan();
  Measurement& data = inputs.data().measurement;
  std::optional<SolidAngle> of_detector;
  if (scan.model == ModelKind::detector)
    of_detector.emplace(dynamic_cast<const PairLines&>(*scan.lines));
  const SolidAngle* solid_angle = of_detector ? &*of_detector : scan.solid_angle.get();
  const auto make = [&](const Field& field) { return model_around(scan, field, solid_angle); };
  const auto model = make(whole);
  const Projection own = inputs.data().projection();
  const auto* derived = dynamic_cast<const DerivedRows*>(&own.matrix);
  std::optional<DerivedRows> rows;
  if (derived != nullptr) rows.emplace(*derived, *model, whole.grid);
  const Projection projection{rows ? *rows : *model, own.lines, whole.grid, own.lines != nullptr};

  std::vector<float> sensitivity = sensitivity_around(run, inputs, whole, make, solid_angle);
  std::swap(sensitivity, data.sensitivity);
  std::vector<float> images = reconstructed(run, projection, data);
  std::swap(sensitivity, data.sensitivity);

  const std::vector<double> counts = keep_outside(inputs, whole.grid, sensitivity, images);
  add_counts_of(run.world, projection, images, data);
  if (data.groups) add_to(data.groups->backgrounds, counts);
}

}  // namespace recko::pet
