#include "core/tracks/matching.hpp"

#include <bit>
#include <utility>

namespace recko::tracks {
namespace {

bool is_findable(const Event& event, const Particle& particle, const FinderOptions& options) {
  const auto& radii = options.barrel.radii;
  std::uint64_t layers = 0;
  for (const int i : event.hits_of(particle)) {
    const Hit& hit = event.hits[i];
    const double r = std::sqrt(hit.x * hit.x + hit.y * hit.y);
    layers |= std::uint64_t{1} << nearest_layer(r, radii.data(), static_cast<int>(radii.size()));
  }
  // A particle of unknown momentum or vertex counts.
  return std::popcount(layers) >= options.min_hits && !(particle.vertex_r > 1) &&
         !(options.uses_z && std::abs(particle.vertex_z) > options.max_z) &&
         !(std::abs(options.barrel.curvature(1, particle.pt)) > options.grid.max_curvature);
}

}  // namespace

Matching match_tracks(const Event& event, std::span<const FoundTrack> tracks,
                      const FinderOptions& options) {
  // Several particles can make one hit, so each hit has a chain of places in the lists.
  std::vector<int> first(event.hits.size(), -1), next(event.lists.size()),
      maker(event.lists.size());
  for (int p = 0; p < std::ssize(event.particles); ++p) {
    for (int k = 0, at = event.particles[p].first; k < event.particles[p].hits; ++k, ++at) {
      maker[at] = p;
      int& head = first[event.lists[at]];
      if (head < 0 || maker[head] != p) next[at] = std::exchange(head, at);
    }
  }
  Matching matching;
  std::vector<int> matches(event.particles.size(), 0), shared(event.particles.size(), 0), seen;
  for (const FoundTrack& track : tracks) {
    int best = -1;
    for (const int hit : std::span(track.layers, options.barrel.radii.size())) {
      for (int at = hit < 0 ? -1 : first[hit]; at >= 0; at = next[at]) {
        seen.push_back(maker[at]);
        ++shared[maker[at]];
        if (best < 0 || shared[maker[at]] > shared[best]) best = maker[at];
      }
    }
    if (best >= 0 && 10 * shared[best] < 7 * track.circle.hits) best = -1;
    for (const int p : seen) shared[p] = 0;
    seen.clear();
    matching.particle.push_back(best);
    if (best < 0) ++matching.fakes;
    if (best >= 0 && matches[best]++ > 0) ++matching.clones;
  }
  for (Index p = 0; p < std::ssize(event.particles); ++p) {
    if (!is_findable(event, event.particles[p], options)) continue;
    ++matching.findable;
    if (matches[p] > 0) ++matching.found;
  }
  return matching;
}

}  // namespace recko::tracks
