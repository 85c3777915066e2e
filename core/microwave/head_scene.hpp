#pragma once

#include "core/elements/edge_mesh.hpp"
#include "core/microwave/scene.hpp"

namespace recko::microwave {

/// An ellipsoidal head with a spherical stroke, in a metal box of matching liquid. Lengths are in
/// metres.
struct Head {
  static constexpr Index antennas = 24;
  static constexpr double box = 0.24;
  static constexpr Point brain{0.065, 0.08, 0.06};  ///< Half axes.
  static constexpr double skull = 0.01;             ///< Its thickness.

  double frequency_ghz;
  Point stroke_centre;
  double stroke_radius;
  Complex stroke_permittivity;

  static bool in_brain(const Point& at, double margin = 0);
  Complex permittivity(const Point& at, bool with_stroke) const;
};

/// The inversion knows the healthy head. Its data are what the stroke changes at the antennas.
class HeadScene final : public Scene {
 public:
  HeadScene(const Head& head, Index cells) : head_(head), mesh_(cells, Head::box, Walls::removed) {}

  /// Makes the data on another mesh. `noise` is relative to their root mean square.
  void simulate(const Communicator& ranks, Index cells, double noise, std::uint64_t seed);

  Domain domain() const override;
  std::vector<double> frequencies_ghz() const override { return {head_.frequency_ghz}; }
  Index transmitters() const override { return Head::antennas; }
  Index receivers() const override { return Head::antennas; }
  LinearSystem system(Index frequency) const override;
  Illumination illumination(Index frequency, const Domain& domain,
                            LinearSolver& solver) const override;

 private:
  Head head_;
  EdgeMesh mesh_;
  std::vector<Complex> scattered_;
};

}  // namespace recko::microwave
