#include "app/jobs/anderson/settings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "app/run/exports.hpp"
#include "core/base/error.hpp"
#include "io/files/text.hpp"

namespace recko::anderson {
namespace {

using Numbers = std::vector<double>;

double read_grain(const Context& context) {
  const io::Deck& deck = context.deck;
  if (!deck.given("optics.focal_length") && !deck.given("optics.aperture"))
    return context.resolved.get_or("optics.grain", 1.0);
  return deck.get<double>("optics.wavelength") * deck.get<double>("optics.focal_length") /
         deck.get<double>("optics.aperture");
}

Speckle read_speckle(const Context& context) {
  const io::Deck& deck = context.deck;
  Speckle speckle;
  speckle.model = io::named<Model>(model_names,
                                   context.resolved.get_or<std::string>("potential.model", "shell"))
                      .value_or(Model::shell);
  speckle.waves = deck.get<Index>("potential.waves");
  speckle.grain = speckle.second_grain = read_grain(context);
  speckle.wavelength =
      context.resolved.get_or("optics.wavelength", speckle.wavelength * speckle.grain);
  if (speckle.model == Model::sum2) {
    speckle.second_grain = context.resolved.get_or("optics.second_grain", speckle.grain);
    speckle.phase = deck.get<double>("optics.phase");
    speckle.rescale = deck.get<bool>("potential.rescale");
  } else {
    deck.refuse_changed({"optics.second_grain", "optics.phase", "potential.rescale"},
                        "is only for the model sum2");
  }
  const double finest = std::min(speckle.grain, speckle.second_grain);
  if (finest < speckle.wavelength / 2) {
    deck.refuse(
        "optics.wavelength",
        fmt::format("is {:g}, but a grain of {:g} is less than half of that, which no light "
                    "can make: the aperture would be more than twice the focal length",
                    speckle.wavelength, finest));
  }
  return speckle;
}

std::vector<Box> read_boxes(const Context& context, const Disorder& disorder) {
  const io::Deck& deck = context.deck;
  const io::Potentials* stored = disorder.stored.get();
  const Numbers points = context.resolved.get_or(
      "box.points", Numbers{stored != nullptr ? static_cast<double>(stored->points) : 16});
  if (points.empty()) deck.refuse("box.points", "is empty");
  for (const double n : points) {
    if (std::fmod(n, 2) != 0) deck.refuse("box.points", fmt::format("must be even, not {}", n));
    if (std::ranges::count(points, n) > 1)
      deck.refuse("box.points", fmt::format("has {} twice", n));
  }
  if (stored != nullptr && points != Numbers{static_cast<double>(stored->points)}) {
    fail(Status::data,
         "{}: it has {} points along a side, which box.points must be too, or left out",
         stored->name, stored->points);
  }
  std::optional<double> side = stored != nullptr ? stored->length : std::nullopt;
  if (disorder.speckle) side = 0.6875 * disorder.speckle->grain * points[0];
  const auto lengths = side ? context.resolved.get_or("box.length", Numbers{*side})
                            : deck.get<Numbers>("box.length");
  if (lengths.size() != 1 && lengths.size() != points.size())
    deck.refuse("box.length", "must be one number, or one for each of box.points");
  std::vector<Box> boxes;
  boxes.reserve(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    boxes.push_back({static_cast<Index>(points[i]),
                     i < lengths.size() ? lengths[i] : lengths[0] * points[i] / points[0]});
  }
  return boxes;
}

void check_optics(const Context& context, const Speckle& speckle, const Box& box) {
  const auto [finest, coarsest] = std::minmax(speckle.grain, speckle.second_grain);
  if (box.length < 2 * coarsest) {
    context.deck.refuse(
        "box.length",
        fmt::format("makes a box of side {:g}, which is less than two grains of {:g}, "
                    "so no wave of the light fits in it",
                    box.length, coarsest));
  }
  if (box.step() > 100 * finest) {
    context.deck.refuse("box.length",
                        fmt::format("makes a grid step of {:g}, which is over 100 grains of {:g}; "
                                    "lengths and optics must have the same unit",
                                    box.step(), finest));
  }
  if (speckle.model != Model::sum2) return;
  const double fringes = box.length / speckle.wavelength;
  if (std::abs(fringes - std::round(fringes)) > 1e-6)
    context.console.warn("a side of {:.6g} wavelengths leaves a seam in the fringes", fringes);
}

std::vector<Index> read_realisations(const Context& context, const Settings& settings) {
  const io::Deck& deck = context.deck;
  const io::Potentials* stored = settings.disorder.stored.get();
  const bool merges = deck.given("ensemble.merge");
  const Index usual = merges ? 0 : stored != nullptr ? stored->count : 100;
  const Numbers given =
      context.resolved.get_or("ensemble.realisations", Numbers{static_cast<double>(usual)});
  if (given.size() != 1 && given.size() != settings.boxes.size())
    deck.refuse("ensemble.realisations", "must be one number, or one for each of box.points");
  std::vector<Index> counts(given.begin(), given.end());
  counts.resize(settings.boxes.size(), counts[0]);
  if (!merges && std::ranges::min(counts) == 0)
    deck.refuse("ensemble.realisations", "must be at least 1, unless there is ensemble.merge");
  if (stored != nullptr && counts[0] > stored->count) {
    deck.refuse("ensemble.realisations",
                fmt::format("is {}, but {} holds only {}", counts[0], stored->name, stored->count));
  }
  return counts;
}

std::optional<Window> read_window(const io::Deck& deck, const char* name, double unit) {
  const auto ends = deck.find<Numbers>(name);
  if (!ends) return std::nullopt;
  if ((*ends)[0] >= (*ends)[1]) deck.refuse(name, "must have its lower energy first");
  return Window{(*ends)[0] * unit, (*ends)[1] * unit};
}

void read_analysis(const Context& context, double unit, Settings& settings) {
  const io::Deck& deck = context.deck;
  Analysis& analysis = settings.analysis;
  analysis.window = read_window(deck, "energy.window", unit).value_or(Window{});
  const Window range = settings.energy_range(settings.boxes[0]);
  const auto& speckle = settings.disorder.speckle;
  const double usual = speckle ? speckle->e_sigma() / unit / 20
                               : std::exp2(std::round(std::log2((range.high - range.low) / 100)));
  analysis.bin_width = unit * context.resolved.get_or("energy.bin_width", usual);
  for (const Box& box : settings.boxes) {
    const Window all = settings.energy_range(box);
    const double low = std::max(all.low, analysis.window.low);
    const double high = std::min(all.high, analysis.window.high);
    const double reach =
        std::max(std::abs(low - analysis.origin()), std::abs(high - analysis.origin()));
    if (!(reach / analysis.bin_width <= most_bins)) {
      deck.refuse("energy.bin_width",
                  fmt::format("makes {:.3g} bins, and the most is {}; widen it, or narrow "
                              "energy.window",
                              reach / analysis.bin_width, most_bins));
    }
  }
  if (analysis.window.high <= range.low)
    deck.refuse("energy.window", "lies below the potential, where there is no level");
  analysis.levels = deck.get<bool>("output.levels");
  analysis.vectors = deck.get<bool>("output.eigenvectors");
  analysis.participation = analysis.vectors || deck.get<bool>("output.participation");
  settings.crossing = {deck.get<double>("crossing.exponent"),
                       read_window(deck, "crossing.window", unit),
                       deck.get<Index>("crossing.resamples")};
}

SolverOptions read_solver(const Context& context, const Settings& settings) {
  const Analysis& analysis = settings.analysis;
  const auto name = context.deck.get<std::string>("solver.method");
  const auto chosen = io::named<Method>(method_names, name);
  const Index all = std::reduce(settings.realisations.begin(), settings.realisations.end());
  SolverOptions solver{
      chosen.value_or(usual_method(analysis.needs_vectors(), all / context.world.size()))};
  const bool lacks_gpu = context.checking ? !built_for_gpu() : !gpu_in_use();
  if (context.world.max(chosen && needs_gpu(*chosen) && lacks_gpu ? 1 : 0) == 1) {
    context.deck.refuse("solver.method",
                        fmt::format("is {}, which needs a GPU for every rank", name));
  }
  if (!analysis.needs_vectors()) return solver;
  if (!gives_vectors(solver.method))
    context.deck.refuse("solver.method", fmt::format("is {}, which gives no eigenvectors", name));
  solver.vectors = analysis.window;
  return solver;
}

void describe_settings(Console& console, const Settings& settings) {
  if (const auto& speckle = settings.disorder.speckle) {
    console.say("potential: {} speckle, V0 = {:.6g} = {:.6g} E_sigma, sigma = {:.6g}",
                model_names[static_cast<int>(speckle->model)], speckle->mean,
                speckle->mean / speckle->e_sigma(), speckle->sigma());
  } else {
    console.say("potential: {}, which holds {}", settings.disorder.stored->name,
                settings.disorder.stored->count);
  }
  for (std::size_t i = 0; i < settings.boxes.size(); ++i) {
    const Box& box = settings.boxes[i];
    console.say("box: {}^3 points, side {:g}, grid step {:g}; realisations: {}", box.points,
                box.length, box.step(), settings.realisations[i]);
  }
}

}  // namespace

std::vector<double> Disorder::potential(const Box& box, Index seed) const {
  if (speckle) return speckle_potential(*speckle, box, seed);
  const auto values = stored->at(seed);
  return {values.begin(), values.end()};
}

Box Settings::largest_box() const { return std::ranges::max(boxes, {}, &Box::points); }

std::optional<std::string> Settings::aliasing() const {
  if (!disorder.speckle) return std::nullopt;
  const Speckle& speckle = *disorder.speckle;
  // The light has wave numbers up to pi / grain, and fringes have 2 pi / wavelength.
  const double grain = std::min(speckle.grain, speckle.second_grain);
  const bool has_fringes = speckle.model == Model::sum2;
  const double longest = has_fringes ? (1 - 1e-9) * speckle.wavelength / 2 : (1 + 1e-9) * grain;
  for (const Box& box : boxes) {
    if (box.step() <= longest) continue;
    return fmt::format(
        "the grid step of {:g} does not resolve {} of {:g}, so the potential on it is not the "
        "model's; a side of {:g} needs {:.0f} points, and {} points a side under {:g}",
        box.step(), has_fringes ? "fringes" : "grains", has_fringes ? speckle.wavelength : grain,
        box.length, 2 * std::ceil(box.length / longest / 2), box.points,
        longest * static_cast<double>(box.points));
  }
  return std::nullopt;
}

Window Settings::energy_range(const Box& box) const {
  Window range{0, 0};
  if (const auto& speckle = disorder.speckle) {
    // One point in 500 million is brighter than 20 V0. Rescaling can take V a little past 0.
    const double dark = speckle->rescale ? -speckle->mean : 0;
    range = {std::min(dark, 20 * speckle->mean), std::max(dark, 20 * speckle->mean)};
  } else {
    range = {Window{}.high, Window{}.low};
    for (const double v : disorder.stored->values) {
      if (std::isfinite(v)) range = {std::min(range.low, v), std::max(range.high, v)};
    }
  }
  return {range.low, range.high + box.kinetic_limit()};
}

Settings read_settings(const Context& context) {
  const io::Deck& deck = context.deck;
  allow_exports(deck, {".png", ".csv"});
  Settings settings;
  double unit = 1;
  if (const auto file = deck.find<std::string>("potential.file")) {
    deck.refuse_changed({"potential.mean", "potential.waves", "potential.rescale", "optics.grain",
                         "optics.wavelength", "optics.focal_length", "optics.aperture",
                         "optics.second_grain", "optics.phase", "energy.unit"},
                        "is only for a speckle model; potential.file is used as it is");
    settings.disorder.stored = std::make_shared<io::Potentials>(io::read_potentials(*file));
  } else {
    Speckle& speckle = settings.disorder.speckle.emplace(read_speckle(context));
    if (deck.get<std::string>("energy.unit") == "e_sigma") unit = speckle.e_sigma();
    speckle.mean = unit * context.resolved.get_or("potential.mean", speckle.e_sigma() / unit);
    if (speckle.mean == 0) deck.refuse("potential.mean", "is 0, which leaves no disorder");
    settings.first_seed = deck.get<Index>("ensemble.seed");
  }
  settings.boxes = read_boxes(context, settings.disorder);
  if (const auto& speckle = settings.disorder.speckle) {
    for (const Box& box : settings.boxes) check_optics(context, *speckle, box);
  }
  settings.realisations = read_realisations(context, settings);
  read_analysis(context, unit, settings);
  settings.solver = read_solver(context, settings);
  describe_settings(context.console, settings);
  return settings;
}

}  // namespace recko::anderson
