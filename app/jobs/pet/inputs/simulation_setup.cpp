#include "app/jobs/pet/inputs/simulation_setup.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "app/jobs/pet/inputs/setup.hpp"
#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/pet/image/phantom.hpp"
#include "io/files/memory.hpp"

namespace recko::pet {
namespace {

Phantom phantom_from(io::Deck& deck, const Grid& grid) {
  const auto name = deck.get_or<std::string>("phantom.kind", "derenzo");
  Phantom phantom;
  phantom.kind = name == "derenzo"  ? Phantom::Kind::derenzo
                 : name == "sphere" ? Phantom::Kind::sphere
                                    : Phantom::Kind::cylinder;
  const bool sphere = phantom.kind == Phantom::Kind::sphere;
  phantom.centre_mm = to_point(
      deck.get_or("phantom.centre_mm", to_list({grid.middle(0), grid.middle(1), grid.middle(2)})));
  phantom.radius_mm =
      deck.get_or("phantom.radius_mm",
                  0.35 * std::min({grid.extent(0), grid.extent(1), grid.extent(sphere ? 2 : 0)}));
  if (!sphere) phantom.length_mm = deck.get_or("phantom.length_mm", 0.6 * grid.extent(2));
  if (phantom.kind != Phantom::Kind::derenzo) return phantom;

  std::vector<double> diameters{0.18, 0.15, 0.12, 0.1, 0.08, 0.06};
  for (double& diameter : diameters) diameter *= phantom.radius_mm;
  phantom.rod_diameters_mm = deck.get_or("phantom.rod_diameters_mm", diameters);
  const auto& rods = phantom.rod_diameters_mm;
  if (rods.empty() || rods.size() > 12 || std::ranges::min(rods) < phantom.radius_mm / 500) {
    deck.refuse("phantom.rod_diameters_mm",
                "needs from 1 to 12 values, each at least 1/500 of the radius");
  }
  return phantom;
}

}  // namespace

Simulation::Simulation(io::Deck& deck, const Inputs& inputs) {
  deck.choose_between("phantom.file", "phantom.kind");
  const bool from_file = deck.given("phantom.file");
  options_.noise = deck.get<bool>("simulation.noise");
  options_.true_counts =
      deck.get_or("simulation.counts",
                  from_file || !options_.noise || deck.given("phantom.activity") ? 0 : 1e7);
  options_.seed = deck.get<Index>("simulation.seed");
  options_.frames = deck.get<Index>("simulation.frames");
  randoms_ = deck.get<double>("simulation.randoms");
  identity_ =
      fmt::format("{} {} {} {} {} {} ", randoms_, deck.find<double>("phantom.activity").value_or(1),
                  options_.noise, options_.true_counts, options_.seed, options_.frames);
  if (from_file) {
    phantom_ = image_from(deck, "phantom.file", inputs.grid());
    phantom_ = {inputs.grid(), std::move(phantom_.values)};
    identity_ += to_text(Hash().add(phantom_.values));
  } else {
    const Phantom phantom = phantom_from(deck, inputs.grid());
    phantom_ = {inputs.grid(), draw_phantom(phantom, inputs.grid())};
    identity_ += fmt::format("{} {:.4f} {:.4f} {:.4f} {:.4f}", static_cast<int>(phantom.kind),
                             fmt::join(phantom.centre_mm, " "), phantom.radius_mm,
                             phantom.length_mm, fmt::join(phantom.rod_diameters_mm, " "));
  }
  const double activity = deck.find<double>("phantom.activity").value_or(1);
  for (float& value : phantom_.values) value = static_cast<float>(value * activity);
  phantom_.units = inputs.units();
}

double Simulation::bytes(const Inputs& inputs) const {
  return static_cast<double>(inputs.scan().matrix.rows->rows()) *
             (8 + 8 * static_cast<double>(frames())) +
         32 * static_cast<double>(inputs.grid().voxels());
}

void Simulation::add_randoms(const Scan& scan, Measurement& data) {
  const Index rows = scan.matrix.rows->rows();
  std::vector<float>& even = even_randoms_.values;
  for (Index row = 0; row < rows; ++row)
    even.push_back(data.factor(0, row) > 0 && (!scan.lines || scan.lines->line(row)) ? 1 : 0);
  const auto level =
      static_cast<float>(randoms_ / std::max(1.0, std::accumulate(even.begin(), even.end(), 0.0)));
  for (float& value : even) value *= level;
  even_randoms_.frames = 1;
  if (!data.additive.given()) data.additive = {std::vector<float>(rows), 1};
  for (Index i = 0; i < std::ssize(data.additive.values); ++i)
    data.additive.values[i] += even[i % rows];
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

void Simulation::run(const Context& context, Inputs& inputs) {
  const Profiled region("pet::simulate");
  io::require_memory(bytes(inputs), "the simulation");
  const Stopwatch watch;
  Measurement& data = inputs.data().measurement;
  if (randoms_ > 0) add_randoms(inputs.scan(), data);
  const double scale =
      simulate(context.world, inputs.scan().projection(), phantom_.values, options_, data);
  for (float& value : phantom_.values) value = static_cast<float>(value * scale);
  context.times[Phase::simulate] += watch.seconds();
}

}  // namespace recko::pet
