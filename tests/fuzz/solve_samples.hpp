#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "io/microwave/measurements.hpp"
#include "io/systems/systems.hpp"
#include "tests/fuzz/dice.hpp"

namespace recko::fuzz {

inline SparseMatrix random_system(Dice& dice, int parts) {
  SparseMatrix matrix(dice.between(2, 6), parts);
  for (Index rows = dice.between(1, 6); rows > 0; --rows) {
    for (Index column = dice.below(2); column < matrix.columns; column += dice.between(1, 3))
      matrix.add(column,
                 {std::ldexp(dice.signed_real(), 90 * static_cast<int>(dice.between(-9, 9))),
                  dice.real()});
    matrix.end_row();
  }
  return matrix;
}

/// A few rows of the set-up of 2001, at 2 GHz, with the fields that they hold.
struct RandomFresnel {
  std::string lines;
  std::vector<std::pair<Index, std::array<Complex, 2>>> fields;  ///< Scattered and incident.

  explicit RandomFresnel(Dice& dice) {
    const std::string between = dice.one_of({"  ", "\t", ",", ";"});
    const bool comma = between != "," && dice.coin();
    lines = dice.one_of({"", "Target 2 of 14\n", "# tx rx GHz\n\n"});
    for (Index t = dice.below(9); t < 36; t += dice.between(5, 15)) {
      const Index r = (2 * t + dice.between(12, 60)) % 72;
      const Complex total(dice.signed_real(), dice.signed_real());
      const Complex incident(dice.signed_real(), dice.signed_real());
      fields.push_back({r * 36 + t, {total - incident, incident}});
      std::string row =
          fmt::format("{1}{0}{2}{0}2{0}{3}{0}{4}{0}{5}{0}{6}\n", between, t + 1, r + 1,
                      total.real(), total.imag(), incident.real(), incident.imag());
      if (comma) std::ranges::replace(row, '.', ',');
      lines += row;
    }
  }
};

}  // namespace recko::fuzz
