#include "core/tracks/generator.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/device/random.hpp"
#include "core/device/runtime.hpp"
#include "core/tracks/kalman.hpp"

namespace recko::tracks {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;

/// The z of the VELO's modules on one side of the beam. Those opposite lie 12.5 mm further on.
constexpr std::array stations{-287.5, -262.5, -237.5, -212.5, -137.5, -62.5, -37.5, -12.5, 12.5,
                              37.5,   62.5,   87.5,   112.5,  137.5,  162.5, 187.5, 212.5, 237.5,
                              262.5,  312.5,  387.5,  487.5,  587.5,  637.5, 687.5, 737.5};
constexpr double nearest_pixel = 5.1, farthest_pixel = 42;

class Draws : public Random {
 public:
  using Random::Random;

  double between(double low, double high) { return low + (high - low) * uniform(); }

  /// Two independent normal variates, by Marsaglia's polar method.
  std::array<double, 2> normals(double sigma) {
    while (true) {
      const double a = between(-1, 1), b = between(-1, 1), s = a * a + b * b;
      if (s >= 1) continue;
      const double scale = sigma * std::sqrt(-2 * std::log(s) / s);
      return {a * scale, b * scale};
    }
  }
};

void add_hit(Event& event, const Hit& hit) {
  event.add_to_list(static_cast<int>(event.hits.size()));
  event.hits.push_back(hit);
}

/// A line from the beam through neighbouring stations, with the filter's kink at each.
void add_line(const GeneratorOptions& options, double vertex, Draws& draws, Event& event) {
  const double phi = draws.between(0, full_turn);
  const double side = std::cos(phi) > 0 ? 12.5 : 0;
  const double u = draws.uniform();
  const bool is_short = draws.uniform() < options.short_tracks;
  const int way = is_short && draws.uniform() < 0.25 ? -1 : 1;
  const auto z_of = [&](Index i) {
    return stations[way > 0 ? i : std::ssize(stations) - 1 - i] + side;
  };
  Index first = 0;
  while (way * (z_of(first) - vertex) < 15) ++first;
  const Index ahead = std::ssize(stations) - first;
  const Index hits = std::min(ahead, static_cast<Index>(is_short ? 3 + 3 * u : 6 + 15 * u * u));
  first +=
      static_cast<Index>(draws.uniform() * draws.uniform() * static_cast<double>(ahead - hits));
  const double slope =
      std::max(nearest_pixel / std::abs(z_of(first) - vertex),
               draws.between(0.5, 1) * farthest_pixel / std::abs(z_of(first + hits - 1) - vertex));

  const double tx = way * slope * std::cos(phi), ty = way * slope * std::sin(phi);
  const double kink = std::sqrt(scattering_variance<double>(tx, ty));
  Line line{-tx * vertex, -ty * vertex, tx, ty};
  Particle& particle = event.add_particle(std::ssize(event.particles) + 1);
  (way > 0 ? particle.below : particle.above) = line;
  for (Index i = first; i < first + hits; ++i) {
    // The VELO's hits lie this many mm before or behind their module's z.
    const double z = z_of(i) + (draws.below(2) == 0 ? -0.581 : 0.581);
    const auto [dx, dy] = draws.normals(std::sqrt(FitOptions<double>{}.variance));
    add_hit(event, {line.x + line.tx * z + dx, line.y + line.ty * z + dy, z});
    const auto [kx, ky] = draws.normals(kink);
    line = {line.x - kx * z, line.y - ky * z, line.tx + kx, line.ty + ky};
  }
  (way > 0 ? particle.above : particle.below) = line;
}

/// A helix from the axis, with a kink at each layer. With alpha the angle between the track and
/// the radius, r sin(alpha) - kappa r^2 / 2 is constant between layers, and so is the direction of
/// the circle's centre. The dip's kinks have draws of their own, so x and y do not depend on them.
void add_helix(const GeneratorOptions& options, double vertex, Draws& draws, Draws& of_dips,
               Event& event) {
  const Barrel& barrel = options.barrel;
  Particle& particle = event.add_particle(std::ssize(event.particles) + 1);
  particle.pt = 1 / draws.between(1 / options.max_pt, 1 / options.min_pt);
  particle.phi = draws.between(0, full_turn);
  particle.charge = draws.below(2) == 0 ? -1 : 1;
  const double kappa = barrel.curvature(particle.charge, particle.pt);
  double dz_by_ds = particle.tan_dip = draws.between(-1, 1);
  particle.vertex_z = vertex;
  const auto centre = [&](double r, double alpha) {
    return std::atan2(std::cos(alpha), kappa * r - std::sin(alpha));
  };
  double r = 0, phi = particle.phi, alpha = 0, z = vertex;
  for (const double next : barrel.radii) {
    const double sine = (r * std::sin(alpha) + kappa * (next * next - r * r) / 2) / next;
    if (std::abs(sine) >= 1 || std::cos(alpha) <= 0) return;
    const double arrival = std::asin(sine);
    const double turn = centre(r, alpha) - centre(next, arrival);
    z += dz_by_ds * (turn + arrival - alpha) / kappa;
    r = next, phi += turn;
    const auto [dx, dy] = draws.normals(barrel.resolution);
    const auto [dz, kink] = draws.normals(1);
    alpha = arrival + kink * barrel.scattering / particle.pt;
    dz_by_ds += of_dips.normals(barrel.scattering / particle.pt)[0] * std::hypot(1, dz_by_ds);
    if (draws.uniform() < options.hit_efficiency)
      add_hit(event,
              {r * std::cos(phi) + dx, r * std::sin(phi) + dy, z + dz * barrel.z_resolution});
  }
}

Hit noise_hit(const GeneratorOptions& options, Draws& draws) {
  const double phi = draws.between(0, full_turn);
  if (options.curved) {
    const double r = options.barrel.radii[draws.below(options.barrel.radii.size())];
    return {r * std::cos(phi), r * std::sin(phi), r * draws.between(-1, 1)};
  }
  const double r = draws.between(nearest_pixel, farthest_pixel);
  return {r * std::cos(phi), r * std::sin(phi),
          stations[draws.below(stations.size())] + (std::cos(phi) > 0 ? 12.5 : 0)};
}

/// The order of the hits must not tell the finder which belong together.
void shuffle_hits(Draws& draws, Event& event) {
  std::vector<int> place(event.hits.size());
  std::iota(place.begin(), place.end(), 0);
  for (std::size_t i = place.size(); i > 1; --i) std::swap(place[i - 1], place[draws.below(i)]);
  const std::vector<Hit> before = event.hits;
  for (std::size_t i = 0; i < place.size(); ++i) event.hits[place[i]] = before[i];
  for (int& hit : event.lists) hit = place[hit];
}

}  // namespace

Contents Generator::contents() const {
  const bool curved = options_.curved;
  return {
      .curved = curved, .lists = true, .slopes = !curved, .positions = !curved, .momenta = curved};
}

double Generator::mean_hits() const {
  const double length = options_.curved ? static_cast<double>(options_.barrel.radii.size())
                                        : 10.5 - 6.5 * options_.short_tracks;
  return static_cast<double>(options_.tracks) * length / (1 - options_.noise);
}

void Generator::read(Index first, std::span<Event> events) {
  for_each_range("tracks::generator::events", std::ssize(events), [&](Index begin, Index end) {
    for (Index e = begin; e < end; ++e) {
      Event& event = events[e] = {};
      event.particles.reserve(options_.tracks);
      event.hits.reserve(static_cast<std::size_t>(1.1 * mean_hits()));
      Draws draws(options_.seed, first + e);
      const double vertex = std::clamp(draws.normals(45)[0], -150.0, 150.0);
      Draws of_dips(~options_.seed, first + e);
      for (Index i = 0; i < options_.tracks; ++i) {
        options_.curved ? add_helix(options_, vertex, draws, of_dips, event)
                        : add_line(options_, vertex, draws, event);
      }
      const double noise = options_.noise / (1 - options_.noise);
      for (Index i = std::llround(noise * static_cast<double>(event.hits.size())); i > 0; --i)
        event.hits.push_back(noise_hit(options_, draws));
      if (options_.curved) shuffle_hits(draws, event);
    }
  });
}

}  // namespace recko::tracks
