#include "app/jobs/tracks/settings.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "app/run/exports.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/tracks/generator.hpp"
#include "io/tracks/event_files.hpp"

namespace recko::tracks {
namespace {

using Reals = std::vector<double>;

/// One thread cuts the files into events, and all parse them.
class FileSource final : public EventSource {
 public:
  explicit FileSource(io::EventFiles files) : files_(std::move(files)) {}

  Contents contents() const override { return files_.contents(); }
  Index events() const override { return files_.events(); }
  double mean_hits() const override { return files_.hits() / static_cast<double>(events()); }

  void read(Index first, std::span<Event> events) override {
    std::vector<io::PendingEvent> pending(events.size());
    for (Index e = 0; e < std::ssize(events); ++e) pending[e] = files_.at(first + e);
    for_each_range("tracks::read::parse", std::ssize(events), [&](Index begin, Index end) {
      for (Index e = begin; e < end; ++e) events[e] = io::finish_event(pending[e]);
    });
  }

 private:
  io::EventFiles files_;
};

void choose_detector(const Context& context, bool curved_by_default, Settings& settings) {
  const io::Deck& deck = context.deck;
  settings.curved = context.resolved.get_or<std::string>(
                        "detector.kind", curved_by_default ? "barrel" : "velo") == "barrel";
  if (settings.curved) {
    return deck.refuse_changed({"detector.beam_mm", "detector.end_z_mm", "fit.hit_weight",
                                "fit.direction", "fit.transport", "generator.short_tracks"},
                               "applies only with detector.kind = \"velo\"");
  }
  deck.refuse_changed({"detector.radii_mm", "detector.field_tesla", "detector.resolution_mm",
                       "detector.z_resolution_mm", "detector.scattering", "finder.",
                       "generator.pt_gev", "generator.hit_efficiency"},
                      "applies only with detector.kind = \"barrel\"");
}

Barrel read_barrel(const io::Deck& deck) {
  Barrel barrel{deck.get<Reals>("detector.radii_mm"), deck.get<double>("detector.field_tesla"),
                deck.get<double>("detector.resolution_mm"),
                1e-3 * deck.get<double>("detector.scattering_mrad_gev")};
  barrel.z_resolution = deck.find<double>("detector.z_resolution_mm").value_or(barrel.resolution);
  if (barrel.radii.size() < 3 || std::ssize(barrel.radii) > most_layers ||
      std::ranges::adjacent_find(barrel.radii, std::greater_equal()) != barrel.radii.end()) {
    deck.refuse("detector.radii_mm", fmt::format("must have 3 to {} rising radii", most_layers));
  }
  if (std::abs(barrel.field) < 1e-3)
    deck.refuse("detector.field_tesla", "must be at least 0.001 in size, or no track has a pT");
  return barrel;
}

void open_generator(const Context& context, Settings& settings) {
  const io::Deck& deck = context.deck;
  deck.refuse_changed({"data.volumes"}, "needs data.file");
  choose_detector(context, false, settings);
  const auto pt = deck.get<Reals>("generator.pt_gev");
  if (pt[0] > pt[1]) deck.refuse("generator.pt_gev", "must have the least pT first");
  const GeneratorOptions options{settings.curved,
                                 deck.get<Index>("generator.events"),
                                 deck.get<Index>("generator.tracks"),
                                 static_cast<std::uint64_t>(deck.get<Index>("generator.seed")),
                                 deck.get<double>("generator.noise"),
                                 deck.get<double>("generator.hit_efficiency"),
                                 deck.get<double>("generator.short_tracks"),
                                 pt[0],
                                 pt[1],
                                 read_barrel(deck)};
  settings.source = std::make_unique<Generator>(options);
  if (settings.source->mean_hits() > static_cast<double>(most_hits_in_event)) {
    deck.refuse("generator.tracks",
                fmt::format("with this noise makes more than {} hits in an event",
                            format_count(most_hits_in_event)));
  }
  settings.identity["events"] =
      fmt::format("generated {} {} {} {} {} {}", options.tracks, options.seed, options.noise,
                  options.hit_efficiency, options.short_tracks, fmt::join(pt, " "));
  context.console.say("events: {} generated, each with {} particles", format_count(options.events),
                      format_count(options.tracks));
}

void open_files(const Context& context, Settings& settings) {
  const io::Deck& deck = context.deck;
  deck.refuse_changed({"generator."}, "needs generator.events in place of data.file");
  const Reals volumes = deck.find<Reals>("data.volumes").value_or(Reals());
  const auto name = deck.get<std::string>("data.file");
  io::EventFiles files(name, io::Volumes(volumes.begin(), volumes.end()));
  choose_detector(context, files.contents().curved, settings);
  if (!settings.curved && !files.contents().lists) {
    fail(Status::data,
         "{}: it does not say which hits belong together, and the VELO's fit needs that", name);
  }
  if (context.world.is_root()) {
    settings.identity["events"] =
        fmt::format("{:016x} {} {}", files.fingerprint(), files.events(), fmt::join(volumes, " "));
  }
  context.console.say(
      "events: {} from {}, {}", format_count(files.events()),
      files.files() == 1 ? files.first_path().string() : format_count(files.files()) + " files",
      files.format());
  settings.source = std::make_unique<FileSource>(std::move(files));
}

void read_fits(const Context& context, Settings& settings) {
  const io::Deck& deck = context.deck;
  const auto weight = deck.find<double>("fit.hit_weight");
  settings.file_weights = settings.source->contents().weights && !weight;
  const auto direction = deck.get<std::string>("fit.direction");
  const auto transport = deck.get<std::string>("fit.transport");
  const auto beam = deck.get<Reals>("detector.beam_mm");
  FitOptions<double> fit{.downstream = direction == "downstream",
                         .transport = *io::Setting<Transport>({deck, "fit.transport"}),
                         .beam_x = beam[0],
                         .beam_y = beam[1],
                         .end_z = deck.get<double>("detector.end_z_mm")};
  if (weight) fit.variance = 1 / *weight;
  settings.fits.push_back(fit);
  if (direction == "both") {
    fit.downstream = true;
    if (fit.transport != Transport::none) fit.transport = Transport::to_end;
    settings.fits.push_back(fit);
  }
  settings.identity["detector"] = fmt::format("velo {} {}", fmt::join(beam, " "), fit.end_z);
  settings.identity["fit"] =
      fmt::format("{} {} {} {}", direction, transport, fit.variance, settings.file_weights);
  context.console.say("fit: Kalman filter, {}, in {} precision, with {}",
                      direction == "both" ? "upstream and downstream" : direction,
                      deck.get<std::string>("fit.precision"),
                      settings.file_weights
                          ? "the hit weights of the file"
                          : fmt::format("a hit weight of {:g}", 1 / fit.variance));
}

void read_finder(const Context& context, Settings& settings) {
  const io::Deck& deck = context.deck;
  FinderOptions& finder = settings.finder;
  const Barrel& barrel = finder.barrel = read_barrel(deck);
  const double at_1_gev = std::abs(barrel.curvature(1, 1));
  finder.grid = {static_cast<int>(deck.get<Index>("finder.curvature_bins")),
                 static_cast<int>(deck.get<Index>("finder.phi_bins")),
                 deck.given("finder.max_curvature_per_mm")
                     ? deck.get<double>("finder.max_curvature_per_mm")
                     : at_1_gev / context.resolved.get_or("finder.min_pt_gev", 1.0)};
  finder.precision = settings.precision;
  const auto count = [&](const char* key, Index usual) {
    return static_cast<int>(context.resolved.get_or(key, usual));
  };
  const Index layers = std::ssize(barrel.radii);
  finder.min_hits = count("finder.min_hits", std::max<Index>(3, divide_up(7 * layers, 10)));
  if (finder.min_hits > layers)
    deck.refuse("finder.min_hits", fmt::format("is more than the {} layers", layers));
  finder.threshold = count("finder.threshold", std::min(finder.min_hits, most_votes));
  finder.max_shared_hits = count("finder.max_shared_hits", (finder.min_hits - 1) / 2);
  finder.max_chi2 = deck.get<double>("finder.max_chi2");
  finder.uses_z = deck.get<Index>("finder.dimensions") == 3;
  finder.max_z = deck.get<double>("finder.max_z_mm");

  settings.identity["detector"] = fmt::format("barrel {} {} {} {}", barrel.field, barrel.resolution,
                                              barrel.scattering, fmt::join(barrel.radii, " "));
  settings.identity["finder"] = fmt::format(
      "{} {} {} {} {} {} {}", finder.grid.rows, finder.grid.columns, finder.grid.max_curvature,
      finder.min_hits, finder.threshold, finder.max_shared_hits, finder.max_chi2);
  if (finder.uses_z)
    settings.identity["finder"] += fmt::format(" in 3D {} {}", barrel.z_resolution, finder.max_z);
  context.console.say("finder: {}, for pT above {:.4g} GeV in {:g} T",
                      finder.uses_z ? "helices from pairs of hits"
                                    : fmt::format("Hough transform of {} x {} cells",
                                                  finder.grid.rows, finder.grid.columns),
                      at_1_gev / finder.grid.max_curvature, barrel.field);
}

}  // namespace

std::map<std::string, std::string> kept_settings(const io::Deck& /*deck*/,
                                                 const io::State* checkpoint) {
  if (checkpoint == nullptr || !checkpoint->identity.contains("finder") ||
      checkpoint->identity.at("finder").find("3D") != std::string::npos)
    return {};
  return {{"finder.dimensions", "2"}};
}

Settings read_settings(const Context& context) {
  const io::Deck& deck = context.deck;
  allow_exports(deck, {".csv", ".png"});
  if (!deck.given("data.file") && !deck.given("generator.events"))
    deck.refuse("data.file", "is needed, or generator.events");
  Settings settings;
  settings.skip_malformed = deck.get<std::string>("data.on_malformed") == "skip";
  const auto precision = settings.identity["precision"] = deck.get<std::string>("fit.precision");
  settings.precision = precision == "single" ? Precision::binary32 : Precision::binary64;
  (deck.given("data.file") ? open_files : open_generator)(context, settings);
  (settings.curved ? read_finder : read_fits)(context, settings);
  if (deck.find<Index>("output.event").value_or(0) >= settings.source->events()) {
    deck.refuse("output.event",
                fmt::format("must be below {}, the number of events", settings.source->events()));
  }
  return settings;
}

}  // namespace recko::tracks
