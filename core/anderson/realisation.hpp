#pragma once

#include "core/anderson/eigensolver.hpp"

namespace recko::anderson {

/// What is made of a spectrum.
struct Analysis {
  Window window{};
  double bin_width = 1;
  bool levels = true;
  bool participation = false;
  bool vectors = false;  ///< These bring the participation ratios with them.

  /// Bin i starts at origin() + i * bin_width.
  double origin() const { return window.low > Window{}.low ? window.low : 0; }
  bool needs_vectors() const { return participation || vectors; }
};

inline constexpr Index most_bins = 100'000;

/// Sums over the levels in an energy bin.
struct BinSums {
  double levels = 0;
  double participation = 0;
  double ratios = 0;  ///< How many levels have a gap ratio; the other two sums are over those.
  double ratio = 0;
  double energy = 0;

  BinSums& operator+=(const BinSums& other);
};

/// r_n = min / max of the gaps on either side of E_n goes to the bin of E_n. The first and last
/// levels have none, nor have those whose gaps both vanish; those at the ends of the window do.
/// Returns the words of a Realisation.
std::vector<double> analyse(const Box& box, const Analysis& analysis, const Spectrum& spectrum);

/// Solves and analyses. Fails if the potential or the levels are not finite, or if the levels do
/// not add up to the trace of H.
std::vector<double> realise(const Box& box, const Analysis& analysis,
                            std::span<const double> potential, Eigensolver& solver);

/// What is kept of one realisation, as a view of the words that travel between ranks and go into
/// checkpoints. Levels, participation ratios and vectors are those in the window, if asked for.
struct Realisation {
  /// Fails if the words are not from analyse().
  explicit Realisation(std::span<const double> words);

  Index bins() const;
  BinSums bin(Index i) const;  ///< Bin first_bin + i.

  Box box;
  double ground_state;
  Index first_bin;
  Index levels_in_window;
  std::span<const double> sums;
  std::span<const double> levels;
  std::span<const double> participation;  ///< The inverse participation ratio, sum of psi^4.
  std::span<const double> vectors;
};

/// The bytes of a realisation with this many bins and levels in the window.
double realisation_bytes(const Box& box, const Analysis& analysis, double bins, double levels);

}  // namespace recko::anderson
