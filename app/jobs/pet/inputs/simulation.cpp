#include "app/jobs/pet/inputs/simulation.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "io/files/memory.hpp"

namespace recko::pet {
namespace {

Phantom phantom_from(const Run& run, const Grid& grid) {
  const PhantomSettings& keys = run.settings.phantom;
  Phantom phantom;
  phantom.kind = run.resolved.get_or(keys.kind, Phantom::Kind::derenzo);
  const bool sphere = phantom.kind == Phantom::Kind::sphere;
  phantom.centre_mm =
      run.resolved.get_or(keys.centre_mm, {grid.middle(0), grid.middle(1), grid.middle(2)});
  phantom.radius_mm = run.resolved.get_or(
      keys.radius_mm,
      0.35 * std::min({grid.extent(0), grid.extent(1), grid.extent(sphere ? 2 : 0)}));
  if (!sphere) phantom.length_mm = run.resolved.get_or(keys.length_mm, 0.6 * grid.extent(2));
  if (phantom.kind != Phantom::Kind::derenzo) return phantom;

  std::vector<double> diameters{0.18, 0.15, 0.12, 0.1, 0.08, 0.06};
  for (double& diameter : diameters) diameter *= phantom.radius_mm;
  phantom.rod_diameters_mm = run.resolved.get_or(keys.rod_diameters_mm, diameters);
  const auto& rods = phantom.rod_diameters_mm;
  if (rods.empty() || rods.size() > 12 || std::ranges::min(rods) < phantom.radius_mm / 500) {
    keys.rod_diameters_mm.refuse("needs from 1 to 12 values, each at least 1/500 of the radius");
  }
  return phantom;
}

}  // namespace

Simulation::Simulation(const Run& run, const Inputs& inputs)
    : randoms_(*run.settings.simulation.randoms) {
  const SimulationSettings& keys = run.settings.simulation;
  const File& file = run.settings.phantom.file;
  const Setting<double>& given_activity = run.settings.phantom.activity;
  const double activity = given_activity.value_or(1);
  options_.noise = *keys.noise;
  options_.true_counts =
      run.resolved.get_or(keys.counts, file || !options_.noise || given_activity ? 0 : 1e7);
  options_.seed = *keys.seed;
  options_.frames = keys.frames.value_or(std::max<Index>(1, std::ssize(inputs.data().frames)));
  identity_ = fmt::format("{} {} {} {} {} {} ", randoms_, activity, options_.noise,
                          options_.true_counts, options_.seed, options_.frames);
  if (file) {
    phantom_ = image_from(run.settings, file, inputs.grid());
    phantom_ = {inputs.grid(), std::move(phantom_.values)};
    identity_ += to_text(Hash().add(phantom_.values));
  } else {
    const Phantom phantom = phantom_from(run, inputs.grid());
    phantom_ = {inputs.grid(), draw_phantom(phantom, inputs.grid())};
    identity_ += fmt::format("{} {:.4f} {:.4f} {:.4f} {:.4f}", static_cast<int>(phantom.kind),
                             fmt::join(phantom.centre_mm, " "), phantom.radius_mm,
                             phantom.length_mm, fmt::join(phantom.rod_diameters_mm, " "));
  }
  for (float& value : phantom_.values) value = static_cast<float>(value * activity);
  phantom_.units = inputs.units();
}

double Simulation::bytes(const Inputs& inputs) const {
  return static_cast<double>(inputs.scan().matrix.rows->rows()) *
             (8 + 8 * static_cast<double>(frames())) +
         32 * static_cast<double>(inputs.grid().voxels());
}

Events Simulation::events(const Inputs& inputs) const {
  const RowValues& counts = inputs.data().measurement.counts;
  io::require_memory(60 * (std::accumulate(counts.values.begin(), counts.values.end(), 0.0) +
                           randoms_ * static_cast<double>(frames())),
                     "the events");
  std::vector<Frame> times = inputs.data().frames;
  while (std::ssize(times) < frames()) times.push_back({static_cast<double>(times.size()), 1});
  return draw_events(dynamic_cast<const PairLines&>(*inputs.scan().lines), counts, even_randoms_,
                     times, options_.seed);
}

void Simulation::draw(const Run& run, Inputs& inputs) {
  io::require_memory(bytes(inputs), "the simulation");
  const Stopwatch watch;
  ExactProjection projection(run.world, inputs.scan().projection(), phantom_.values);
  projection.finish();
  run.times[Phase::simulate] += watch.seconds();
  draw(run, inputs, projection.sums());
}

void Simulation::draw(const Run& run, Inputs& inputs, std::span<const double> sums) {
  const Profiled region("pet::simulate");
  const Stopwatch watch;
  Measurement& data = inputs.data().measurement;
  if (randoms_ > 0) even_randoms_ = add_even_randoms(inputs.scan().projection(), randoms_, data);
  const double scale = simulate(sums, options_, data);
  for (float& value : phantom_.values) value = static_cast<float>(value * scale);
  run.times[Phase::simulate] += watch.seconds();
}

}  // namespace recko::pet
