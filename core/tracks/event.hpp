#pragma once

// Lengths are in mm, momenta in GeV and angles in radians.

#include <array>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "core/base/types.hpp"

namespace recko::tracks {

inline constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

inline constexpr Index most_hits_in_event = Index{1} << 20;
inline constexpr Index most_particles_in_event = Index{1} << 18;
inline constexpr Index most_hits_in_track = 256;

enum class Precision { binary32, binary64 };

struct Hit {
  double x = 0, y = 0, z = 0;
};

/// A straight path, with its position at z = 0.
struct Line {
  double x = unknown, y = unknown, tx = unknown, ty = unknown;
};

/// A list of hits that belong together: what the filter fits, and what the finder should find.
struct Particle {
  Index id = 0;
  int first = 0;  ///< Its place in Event::lists.
  int hits = 0;
  double scattering = unknown;  ///< The filter's q, if the input gives it.
  double backward = unknown;    ///< 0 or 1, if the input gives it.
  Line below{}, above{};  ///< The true path before the least z of its hits, and after the most.
  double pt = unknown, phi = unknown, charge = unknown;  ///< The truth at its vertex.
  double vertex_r = unknown;                             ///< How far from the z axis that lies.
  double vertex_z = unknown, tan_dip = unknown;          ///< The second is pz / pT.
};

struct Event {
  Index id = -1;  ///< The number that its file gives it, if any.
  std::vector<Hit> hits{};
  std::vector<std::array<double, 2>> weights{};  ///< 1 / variance of each hit's x and y, or empty.
  std::vector<Index> hit_ids{};  ///< The numbers that its file gives the hits, or empty.
  std::vector<Particle> particles{};
  std::vector<int> lists{};  ///< The hits of one particle after another.
  std::string fault{};       ///< Where and how it is malformed. Such an event holds nothing else.

  std::span<const int> hits_of(const Particle& particle) const {
    return std::span(lists).subspan(particle.first, particle.hits);
  }

  /// Starts a particle, to which add_to_list() then adds hits.
  Particle& add_particle(Index particle_id) {
    return particles.emplace_back(Particle{particle_id, static_cast<int>(lists.size())});
  }
  void add_to_list(int hit) {
    lists.push_back(hit);
    ++particles.back().hits;
  }
};

/// What a source's events hold beyond their hits.
struct Contents {
  bool curved = false;     ///< The tracks are circles.
  bool lists = false;      ///< Particles.
  bool weights = false;    ///< Event::weights.
  bool given = false;      ///< Particle::scattering or Particle::backward.
  bool slopes = false;     ///< Those of Particle::below and Particle::above.
  bool positions = false;  ///< Their positions.
  bool momenta = false;    ///< Particle::pt, and all after it.

  Contents either(const Contents& other) const {
    return {curved || other.curved,  lists || other.lists,   weights || other.weights,
            given || other.given,    slopes || other.slopes, positions || other.positions,
            momenta || other.momenta};
  }
};

/// Events by their place in a run, from 0.
class EventSource {
 public:
  virtual ~EventSource() = default;

  virtual Contents contents() const = 0;
  virtual Index events() const = 0;

  /// About as many as an event has.
  virtual double mean_hits() const = 0;

  /// Fills `events` from place `first` on, with all host threads. Going forwards is cheapest.
  virtual void read(Index first, std::span<Event> events) = 0;
};

}  // namespace recko::tracks
