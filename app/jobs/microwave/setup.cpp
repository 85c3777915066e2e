#include "app/jobs/microwave/setup.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>

#include "app/run/exports.hpp"
#include "app/solvers/solver_keys.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/base/hash.hpp"
#include "core/base/vectors.hpp"
#include "core/microwave/head_scene.hpp"
#include "core/microwave/plane_scene.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/microwave/measurements.hpp"

namespace recko::microwave {
namespace {

std::string frequency_list(const Measurement& data) {
  return fmt::format("{:g} GHz", fmt::join(data.frequencies_ghz(), ", "));
}

std::string summary_of(const Measurement& data) {
  Index measured = 0;
  for (const Fields& fields : data.frequencies)
    measured += std::ranges::count_if(fields.scattered, is_measured);
  return fmt::format("{} fields of {} transmitters and {} receivers, at {}", measured,
                     data.transmitters.size(), data.receivers.size(), frequency_list(data));
}

Measurement read_measurement(const io::Deck& deck) {
  const io::Location location(deck.get<std::string>("data.file"));
  const auto setup = io::Setting<io::FresnelSetup>({deck, "data.setup"}).optional();
  if (io::is_hdf5(location.path)) {
    if (setup) deck.refuse("data.setup", "is only for tables; HDF5 gives the antennas' places");
    return io::read_hdf5_measurement(location);
  }
  return io::read_fresnel(location.path, setup);
}

void keep_wanted_frequencies(const io::Deck& deck, Measurement& data) {
  const auto wanted = deck.find<std::vector<double>>("data.frequencies_ghz");
  if (!wanted) return;
  const auto same = [](double ghz) {
    return [ghz](const Fields& fields) { return std::abs(fields.frequency_ghz / ghz - 1) < 1e-6; };
  };
  std::vector<Fields> kept;
  for (const double ghz : *wanted) {
    const auto found = std::ranges::find_if(data.frequencies, same(ghz));
    if (found == data.frequencies.end()) {
      deck.refuse("data.frequencies_ghz",
                  fmt::format("has {:g}, but the data are at {}", ghz, frequency_list(data)));
    }
    if (std::ranges::none_of(kept, same(ghz))) kept.push_back(*found);
  }
  if (kept.empty()) deck.refuse("data.frequencies_ghz", "must have a frequency");
  data.frequencies = std::move(kept);
}

Square read_square(const Context& context, const Measurement& data) {
  const io::Deck& deck = context.deck;
  const auto background = deck.get<double>("data.background_permittivity");
  const double highest = std::ranges::max(data.frequencies_ghz());
  const double wavelength_mm =
      2e3 * std::numbers::pi / vacuum_wavenumber(highest) / std::sqrt(background);
  const double step_mm =
      context.resolved.get_or("image.step_mm", std::min(3.0, wavelength_mm / 10));
  const double nodes = std::round(deck.get<double>("image.side_mm") / step_mm) + 1;
  if (step_mm > wavelength_mm / 4) {
    deck.refuse("image.step_mm",
                fmt::format("must be under a quarter of the wavelength, {:.3g} mm", wavelength_mm));
  }
  if (nodes < 2 || nodes > 10000)
    deck.refuse("image.side_mm", "must be from 1 to 10,000 times image.step_mm");
  context.hardware.require_memory(
      400 * std::pow(nodes + 24, 2) * static_cast<double>(data.frequencies.size()), 0,
      "use a larger image.step_mm");
  const auto centre = deck.get<std::vector<double>>("image.centre_mm");
  return {
      static_cast<Index>(nodes), 1e-3 * step_mm, {1e-3 * centre[0], 1e-3 * centre[1]}, background};
}

Setup measured_setup(const Context& context) {
  Measurement data = read_measurement(context.deck);
  keep_wanted_frequencies(context.deck, data);
  context.console.say("data: {}", summary_of(data));
  Hash hash;
  hash.add(data.transmitters).add(data.receivers);
  for (const Fields& fields : data.frequencies)
    hash.add(fields.frequency_ghz).add(fields.scattered).add(fields.incident);
  const Square square = read_square(context, data);
  return {plane_scene(std::move(data), square), to_text(hash.add(square.background))};
}

Setup simulated_setup(const Context& context) {
  const io::Deck& deck = context.deck;
  if (deck.given("image")) deck.refuse("image", "is only for data.file; head.cells sets the mesh");
  const auto centre = deck.get<std::vector<double>>("head.stroke_centre_mm");
  const Head head{deck.get<double>("head.frequency_ghz"),
                  moved({}, 1e-3, {centre[0], centre[1], centre[2]}),
                  1e-3 * deck.get<double>("head.stroke_radius_mm"),
                  complex_key(deck, "head.stroke_permittivity")};
  if (!Head::in_brain(head.stroke_centre))
    deck.refuse("head.stroke_centre_mm", "must be in the brain, of half axes 65, 80 and 60 mm");
  const auto cells = deck.get<Index>("head.cells");
  const auto data_cells =
      context.resolved.get_or<Index>("head.data_cells", cells + divide_up(cells, Index{4}));
  const auto noise = deck.get<double>("head.noise");
  const auto seed = deck.get<Index>("head.seed");
  if (data_cells == cells)
    context.console.warn("the data come from the inversion's own mesh, which flatters the result");
  // Single-precision factors, as measured from 20 to 66 cells.
  context.hardware.require_memory(
      900 * std::pow(static_cast<double>(std::max(cells, data_cells)), 4) / context.world.size(), 0,
      "use fewer head.cells and head.data_cells");
  context.console.say("data: a head with a stroke at {:g} GHz, simulated on {}^3 cells",
                      head.frequency_ghz, data_cells);
  auto scene = std::make_unique<HeadScene>(head, cells);
  auto simulate = [&own = *scene, &world = context.world, data_cells, noise, seed] {
    own.simulate(world, data_cells, noise, seed);
  };
  return {std::move(scene),
          fmt::format("{} {} {} {} {} {} {} {}", head.frequency_ghz, fmt::join(centre, " "),
                      head.stroke_radius, head.stroke_permittivity.real(),
                      head.stroke_permittivity.imag(), data_cells, noise, seed),
          simulate};
}

}  // namespace

io::Schema keys() {
  using enum io::Key::Type;
  io::Schema schema{
      {"data.file", input, "", "A 2D measurement: a table of the Institut Fresnel, or HDF5."},
      io::one_of("data.setup", "",
                 "The antennas of a table. By default its receivers' numbers tell.",
                 {"fresnel-2001", "fresnel-2005"}),
      {"data.frequencies_ghz", reals, "", "Those to invert, together. By default all.", 1e-9, 1e4},
      {"data.background_permittivity", real, "1", "Of the medium around the target.", 1, 1000},
      {"image.side_mm", real, "150", "The side of the square in which the target lies.", 1e-6, 1e9},
      {"image.centre_mm", reals, "[0, 0]", "Its centre.", -1e9, 1e9, 2},
      {"image.step_mm", real, "",
       "The size of an element. By default 3, or a tenth of the shortest wavelength if that is "
       "less.",
       1e-6, 1e9},
      {"head.cells", integer, "",
       "In place of `data.file`: simulate a head in a box of 240 mm, and invert on this many cells "
       "along a side.",
       6, 200},
      {"head.data_cells", integer, "", "The simulation's mesh. By default a quarter finer.", 6,
       300},
      {"head.frequency_ghz", real, "0.6", "The frequency.", 0.01, 10},
      {"head.stroke_centre_mm", reals, "[25, -30, 10]", "From the centre of the head.", -120, 120,
       3},
      {"head.stroke_radius_mm", real, "18", "The stroke is a sphere.", 1, 100},
      {"head.stroke_permittivity", reals, "[62, -35]",
       "Real and imaginary part. The default is like blood; the brain has [45, -16].", -1000, 1000,
       2},
      {"head.noise", real, "0.01", "Gaussian noise, relative to the data's root mean square.", 0,
       10},
      {"head.seed", integer, "1", "Of the noise.", 0},
      {"solver.iterations", integer, "128", "Of the inversion; each takes two solves.", 1, 1e7}};
  add_solver_keys(schema, "\"auto\"");
  return schema;
}

Setup read_setup(const Context& context) {
  return context.deck.given("head") ? simulated_setup(context) : measured_setup(context);
}

FileClaim claim_measurement(const FileRequest& request) {
  if (!io::is_fresnel_table(io::Location(request.from).path)) return {};
  return {FileClaim::Ground::likeness, "Institut Fresnel table"};
}

void describe_measurement(const std::string& file) {
  fmt::print("measurement: {}\n", summary_of(io::read_fresnel(file, {})));
}

void convert_measurement(const FileRequest& arguments, io::Outputs& outputs) {
  require_whole_hdf5(arguments, "fields");
  io::write_hdf5_output(outputs, arguments.to, "fields", [&](io::Hdf5File& file) {
    io::write_hdf5_measurement(file, io::read_fresnel(arguments.from, {}));
  });
}

io::Draft draft_measurement(const std::vector<std::string>& files) {
  if (files.size() > 1) throw Error(Status::usage, "name one table of fields");
  io::Draft draft("microwave");
  draft.set_file("data.file", files[0], summary_of(io::read_fresnel(files[0], {})));
  draft.offer("data.frequencies_ghz", std::vector{2.0, 4.0},
              "By default all are inverted together.");
  draft.set("output.export", std::vector<std::string>{"permittivity.png"}, "");
  return draft;
}

}  // namespace recko::microwave
