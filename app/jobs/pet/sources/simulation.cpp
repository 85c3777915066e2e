#include "app/jobs/pet/sources/simulation.hpp"

#include <numeric>

#include "app/jobs/pet/inputs/scatter_setup.hpp"
#include "core/pet/simulation/exact_projection.hpp"
#include "io/files/memory.hpp"

namespace recko::pet {
Simulation::Simulation(const Run& run, const Inputs& inputs)
    : randoms_(*run.settings.simulation.randoms), source_(source_from(run, inputs)) {
  const SimulationSettings& keys = run.settings.simulation;
  const File& file = run.settings.phantom.file;
  const Setting<double>& given_activity = run.settings.phantom.activity;
  if (*keys.photons) keys.photons.refuse("is only for pet-simulate");
  options_.noise = *keys.noise;
  options_.true_counts =
      run.resolved.get_or(keys.counts, file || !options_.noise || given_activity ? 0 : 1e7);
  options_.seed = *keys.seed;
  options_.frames = keys.frames.value_or(std::max<Index>(1, std::ssize(inputs.data().frames)));
  identity_ = fmt::format("{} {} {} {} {} {} ", randoms_, source_.activity, options_.noise,
                          options_.true_counts, options_.seed, options_.frames);
  identity_ += source_.identity;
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

void Simulation::add_scatter(const Run& run, Inputs& inputs, double scale) const {
  Data& data = inputs.data();
  const auto model = scatter_model_from(run, inputs.scan(), data.tof_kernel());
  ScatterTable table = scatter_of_source(run, inputs.scan(), *model, source_.image);
  const auto factor = static_cast<float>(scale);
  table.set_scales({factor, factor, factor});
  add_scatter_terms(
      data.scatter_data(), model->detectors(), frames(),
      [&](Index) -> const ScatterTable& { return table; }, data.measurement);
}

void Simulation::draw(const Run& run, Inputs& inputs) {
  io::require_memory(bytes(inputs), "the simulation");
  const Stopwatch watch;
  ExactProjection projection(run.world, inputs.scan().projection(), source_.image.values);
  projection.finish();
  run.times[Phase::simulate] += watch.seconds();
  draw(run, inputs, projection.sums());
}

void Simulation::draw(const Run& run, Inputs& inputs, std::span<const double> sums) {
  const Profiled region("pet::simulate");
  const Stopwatch watch;
  Measurement& data = inputs.data().measurement;
  if (randoms_ > 0) even_randoms_ = add_even_randoms(inputs.scan().projection(), randoms_, data);
  const double scale = image_scale(sums, options_, data);
  // A reconstruction is to find the scatter for itself.
  const bool hides_scatter = inputs.scan().estimates_scatter && run.settings.reconstructs;
  const RowValues known_terms = hides_scatter ? data.additive : RowValues{};
  if (inputs.scan().estimates_scatter) add_scatter(run, inputs, scale);
  draw_counts(sums, scale, options_, data);
  if (hides_scatter) data.additive = known_terms;
  for (float& value : source_.image.values) value = static_cast<float>(value * scale);
  run.times[Phase::simulate] += watch.seconds();
}

}  // namespace recko::pet
