#pragma once

#include "core/tracks/event.hpp"

namespace recko::io {

/// An optional dataset of /particles in a file of hits. NaN stands for a value that is not known.
struct ParticleColumn {
  const char* name;
  bool tracks::Contents::* part;
  double tracks::Particle::* member;
  tracks::Line tracks::Particle::* line = nullptr;
  double tracks::Line::* of_line = nullptr;

  auto& of(auto& particle) const {
    return member != nullptr ? particle.*member : particle.*line.*of_line;
  }
};

inline constexpr std::array particle_columns = [] {
  using tracks::Contents, tracks::Line, tracks::Particle;
  return std::to_array<ParticleColumn>({
      {"scattering", &Contents::given, &Particle::scattering},
      {"backward", &Contents::given, &Particle::backward},
      {"pt", &Contents::momenta, &Particle::pt},
      {"phi", &Contents::momenta, &Particle::phi},
      {"charge", &Contents::momenta, &Particle::charge},
      {"vertex_r", &Contents::momenta, &Particle::vertex_r},
      {"vertex_z", &Contents::momenta, &Particle::vertex_z},
      {"tan_dip", &Contents::momenta, &Particle::tan_dip},
      {"below_x", &Contents::positions, nullptr, &Particle::below, &Line::x},
      {"below_y", &Contents::positions, nullptr, &Particle::below, &Line::y},
      {"below_tx", &Contents::slopes, nullptr, &Particle::below, &Line::tx},
      {"below_ty", &Contents::slopes, nullptr, &Particle::below, &Line::ty},
      {"above_x", &Contents::positions, nullptr, &Particle::above, &Line::x},
      {"above_y", &Contents::positions, nullptr, &Particle::above, &Line::y},
      {"above_tx", &Contents::slopes, nullptr, &Particle::above, &Line::tx},
      {"above_ty", &Contents::slopes, nullptr, &Particle::above, &Line::ty},
  });
}();

}  // namespace recko::io
