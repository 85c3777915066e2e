#pragma once

// The lines that `recko info` prints of any job's values and matrices.

#include <fmt/format.h>

#include <algorithm>
#include <complex>
#include <limits>
#include <optional>

#include "core/base/format.hpp"

namespace recko {

struct Statistics {
  Index count = 0;
  Index non_zero = 0;
  Index not_finite = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double sum = 0;

  template <class Values>
  Statistics& add(const Values& values) {
    for (const double value : values) {
      if (!std::isfinite(value)) {
        ++not_finite;
        continue;
      }
      min = std::min(min, value);
      max = std::max(max, value);
      sum += value;
      non_zero += value != 0 ? 1 : 0;
    }
    count += std::ssize(values);
    return *this;
  }

  void print(std::optional<std::complex<double>> complex_sum = {}) const {
    fmt::print("values: {}, {} not zero", format_count(count), format_count(non_zero));
    if (complex_sum) {
      fmt::print(", complex, sum {:.10g} {} {:.10g}i", complex_sum->real(),
                 complex_sum->imag() < 0 ? '-' : '+', std::abs(complex_sum->imag()));
    } else if (count > not_finite) {
      fmt::print(", min {:.7g}, max {:.7g}, sum {:.10g}", min, max, sum);
    }
    fmt::print("{}\n", not_finite > 0 ? fmt::format(", {} NaN or infinite", not_finite) : "");
  }
};

template <class Length>
void print_matrix_shape(Index rows, Index columns, const Length& length_of_row) {
  Index entries = 0, filled = 0, longest = 0;
  for (Index row = 0; row < rows; ++row) {
    const Index length = length_of_row(row);
    entries += length;
    filled += length > 0 ? 1 : 0;
    longest = std::max(longest, length);
  }
  fmt::print("matrix: {} x {}, {} entries\nrows: {} not empty, the longest with {} entries\n", rows,
             columns, entries, filled, longest);
}

}  // namespace recko
