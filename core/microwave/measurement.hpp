#pragma once

#include <algorithm>
#include <array>

#include "core/solvers/sparse_matrix.hpp"

namespace recko::microwave {

/// A place in the plane, in metres.
using Spot = std::array<double, 2>;

/// Fields at the receivers, as [receiver][transmitter]. NaN marks a pair that was not measured.
struct Fields {
  double frequency_ghz;
  std::vector<Complex> scattered;
  std::vector<Complex> incident{};  ///< Empty if the transmitters are unit line sources.
};

/// A 2D measurement with the electric field along the cylinders (TM).
struct Measurement {
  std::vector<Spot> transmitters;
  std::vector<Spot> receivers;
  std::vector<Fields> frequencies;

  std::vector<double> frequencies_ghz() const {
    std::vector<double> all(frequencies.size());
    std::ranges::transform(frequencies, all.begin(), &Fields::frequency_ghz);
    return all;
  }
};

inline bool is_measured(Complex field) { return !std::isnan(field.real()); }

}  // namespace recko::microwave
