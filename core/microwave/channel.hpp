#pragma once

#include "core/microwave/csi_kernels.hpp"
#include "core/microwave/scene.hpp"

namespace recko::microwave {

/// The two terms of the cost, each relative to its size with no sources.
struct Cost {
  double data = 0;   ///< eta_s |f - G_S w|^2
  double state = 0;  ///< eta_d |chi E - w|^2
};

/// The contrast sources w of one frequency, with the fields that they make. With P the domain's
/// sampling, H the background's matrix and c = k_0^2 times a row's size, the field in the domain
/// is G_D w = c P H^-1 P^T w, and by reciprocity that at the receivers G_S w = c received^T w.
class Channel {
 public:
  /// The solver must outlive it. Fails if the data are all zero.
  Channel(const Domain& domain, double frequency_ghz, const Illumination& illumination,
          Inverse& solver, Place place);

  /// The bytes that it keeps in its place.
  static double bytes(const Domain& domain, Index transmitters, Index receivers);

  /// The multiple of the back-propagated data that fits them best.
  void start();

  /// A conjugate-gradient step with the contrast frozen. It takes two solves.
  void improve_sources(const Contrast& chi);

  /// The parts of that step. The gradient is such that the cost changes by Re <g, v> along v.
  const Block& renew_direction(const Contrast& chi);
  void move(const PerVector& lengths, const Block& along);

  /// Adds its terms for the contrast that fits the sources best.
  void add_to_contrast(Block& sums) const;

  /// Renews eta_d for a new contrast.
  void weigh(const Contrast& chi);
  Cost cost(const Contrast& chi) const;

  /// All that the next step depends on, besides the contrast.
  std::vector<Block*> state() { return {&sources_, &field_, &residual_, &gradient_, &direction_}; }

 private:
  void respond(const Block& sources);
  void radiate(const Block& sources);
  void advance(const PerVector& lengths, const Block& along);

  Inverse& solver_;
  BlockAlgebra algebra_;
  CsiKernels kernels_;
  BlockMatrix sampling_;
  BlockMatrix spreading_;
  BlockMatrix to_receivers_;
  BlockMatrix from_receivers_;
  Block incident_;
  Block mask_;
  Block sources_;
  Block field_;
  Block residual_;
  Block gradient_;
  Block direction_;
  Block response_;  // G_D of the last argument of respond().
  Block radiated_;  // G_S of that of radiate().
  Block work_;
  std::array<Block, 2> on_mesh_;
  double eta_s_ = 0;
  double eta_d_ = 0;
};

}  // namespace recko::microwave
