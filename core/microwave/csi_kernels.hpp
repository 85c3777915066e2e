#pragma once

#include "core/solvers/block_kernels.hpp"

namespace recko::microwave {

/// The contrast chi, the permittivity less the background's, with a row for each cell.
struct Contrast {
  Block values;
  Index rows_per_cell;
};

/// The point-wise parts of the inversion. Blocks are complex, and sums are for each transmitter.
class CsiKernels {
 public:
  CsiKernels(Place place, Index width);

  /// The sums of |chi a - b|^2, where b may be missing.
  std::vector<double> misfit(const Contrast& chi, const Block& a, const Block* b) const;

  /// out = chi conj(chi E - w)
  static void adjoint_source(const Contrast& chi, const Block& field, const Block& sources,
                             Block& out);

  /// g = -2 (eta_s back + eta_d (chi E - w - conj(response))). Returns Re <g, g - old g> as the
  /// real part, and |old g|^2 as the imaginary part.
  Complex renew_gradient(const Contrast& chi, const Block& field, const Block& sources,
                         const Block& back, const Block& response, double eta_s, double eta_d,
                         Block& gradient) const;

  /// Multiplies by the real block `measured`, of zeros and ones.
  static void mask(const Block& measured, Block& values);

  /// Adds each cell's weighted sums of w conj(E) and |E|^2 to its two columns of `sums`.
  static void add_to_contrast(const Block& field, const Block& sources, double weight, Block& sums);
  static void finish_contrast(const Block& sums, Contrast& chi);

 private:
  Array<double> sums_;
};

}  // namespace recko::microwave
