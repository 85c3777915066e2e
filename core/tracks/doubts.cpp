#include "core/tracks/doubts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace recko::tracks {
namespace {

/// Turns each layer by an angle of its own, which keeps the crowding and leaves no true track.
Event scrambled(const Event& event, std::span<const double> radii) {
  Event turned{.hits = event.hits};
  for (Hit& hit : turned.hits) {
    const int layer =
        nearest_layer(std::hypot(hit.x, hit.y), radii.data(), static_cast<int>(radii.size()));
    const auto angle = static_cast<double>(layer * layer);
    hit = {hit.x * std::cos(angle) - hit.y * std::sin(angle),
           hit.x * std::sin(angle) + hit.y * std::cos(angle), hit.z};
  }
  return turned;
}

struct Yield {
  Index tracks = 0;
  Index by_chance = 0;
};

Yield yield_of(const Event& event, Place place, const FinderOptions& options) {
  Finder finder(place, options);
  finder.pack(std::array{event, scrambled(event, options.barrel.radii)});
  finder.upload();
  finder.find();
  finder.download();
  const auto found = finder.tracks();
  Yield yield{std::ssize(found[0])};
  for (int hits = options.min_hits; hits <= std::ssize(options.barrel.radii); ++hits) {
    const auto has_them = [hits](const FoundTrack& track) { return track.circle.hits == hits; };
    yield.by_chance += std::min(std::ranges::count_if(found[0], has_them),
                                std::ranges::count_if(found[1], has_them));
  }
  return yield;
}

Index chance_votes(const Event& event, const FinderOptions& options) {
  return 2 * std::ssize(event.hits) / options.grid.columns;
}

/// About as many as the finder tries, if the hits are spread evenly.
double pairs_to_try(const Event& event, const FinderOptions& options) {
  const auto& radii = options.barrel.radii;
  const double in_layer =
      static_cast<double>(event.hits.size()) / static_cast<double>(radii.size());
  const double turn = options.grid.max_curvature * (radii.back() - radii.front());
  return in_layer * in_layer * std::min(turn, two_pi) / two_pi;
}

/// Circles that far outnumber the helices show that z is worse than the deck says.
std::string doubt_about_z(const Event& event, Place place, FinderOptions options, Index helices) {
  if (chance_votes(event, options) >= options.threshold) {
    if (helices > 0) return "";
    return fmt::format(
        "an event of {} hits has no track; see to detector.z_resolution_mm and "
        "finder.max_z_mm",
        event.hits.size());
  }
  options.uses_z = false;
  const Yield flat = yield_of(event, place, options);
  const Index circles = flat.tracks - 2 * flat.by_chance;
  if (circles - helices < std::max<Index>(3, circles / 5)) return "";
  return fmt::format(
      "an event has {} tracks in x and y, but only {} of them fit in z; raise "
      "detector.z_resolution_mm or finder.max_z_mm, or set finder.dimensions = 2",
      flat.tracks, helices);
}

}  // namespace

std::string doubt_about(const Event& event, Place place, const FinderOptions& options) {
  if (!options.uses_z && chance_votes(event, options) >= options.threshold) {
    return fmt::format(
        "two cells get about {} votes by chance, which hides peaks of {}; raise "
        "finder.phi_bins, or choose hits with data.volumes",
        chance_votes(event, options), options.threshold);
  }
  if (options.uses_z && pairs_to_try(event, options) > 1e8) {
    return fmt::format(
        "an event of {} hits is too crowded: it has about {:.0e} pairs of hits to try, and the "
        "limit is 1e8; raise finder.min_pt_gev, or choose hits with data.volumes",
        event.hits.size(), pairs_to_try(event, options));
  }
  const Yield yield = yield_of(event, place, options);
  if (yield.by_chance >= 20 && 4 * yield.by_chance >= yield.tracks) {
    return fmt::format(
        "an event of {} hits is too crowded: chance alone would give {} of its {} tracks; raise "
        "finder.min_hits or finder.min_pt_gev, or choose hits with data.volumes",
        event.hits.size(), yield.by_chance, yield.tracks);
  }
  return options.uses_z ? doubt_about_z(event, place, options, yield.tracks) : "";
}

}  // namespace recko::tracks
