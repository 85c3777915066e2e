#pragma once

#include "core/pet/lines.hpp"

namespace recko::pet {

/// MADPET-II: 18 modules of 4 x 8 crystals in two layers, and the grid that was used with it.
Scanner madpet2();
Grid madpet2_grid();

/// Lines between the centres of crystals. Module 0 is at the top (x = 0, y < 0), crystal numbers
/// grow from there towards +x, and ring 0 has the lowest z.
class ScannerLines final : public Lines {
 public:
  explicit ScannerLines(Scanner scanner);

  Index rows() const override { return scanner_.rows(); }
  std::optional<Line> line(Index row) const override;
  bool has_mirror(unsigned axes) const override { return !mirrored_[axes].empty(); }
  Index mirror_row(Index row, unsigned axes) const override;
  double bore_radius_mm() const override;
  double line_spacing_mm() const override { return scanner_.layers.front().width_mm; }

 private:
  std::vector<Index> mirror_crystals(unsigned axes) const;

  Scanner scanner_;
  std::vector<Point> centres_;
  std::vector<Index> modules_;
  std::array<std::vector<Index>, 8> mirrored_;  // [axes][crystal]
};

}  // namespace recko::pet
