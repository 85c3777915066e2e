#pragma once

#include "core/pet/scanner/lines.hpp"

namespace recko::pet {

/// Lines between the crystals of a table.
class PairLines final : public Lines {
 public:
  /// Positions that are symmetric but for rounding are made exactly so.
  explicit PairLines(const Geometry& geometry);

  const CrystalTable& table() const { return table_; }
  Index crystals() const { return table_.size(); }

  /// Where a crystal's lines end.
  const Point& end(Index crystal) const { return ends_[crystal].point; }

  Index row(Index a, Index b) const { return std::min(a, b) * crystals() + std::max(a, b); }
  std::array<Index, 2> pair(Index row) const { return {row / crystals(), row % crystals()}; }
  Index mirror_crystal(Index crystal, unsigned axes) const { return mirrored_[axes][crystal]; }

  /// All that the rule of coincidence knows of a crystal, beside its module.
  const std::array<double, 2>& heading(Index crystal) const { return ends_[crystal].heading; }
  double level(Index crystal) const { return ends_[crystal].level; }
  Index ring(Index crystal) const { return ends_[crystal].ring; }

  /// What that rule limits. The second is 0 unless both crystals have a module.
  double cosine_around(Index a, Index b) const;
  Index modules_apart(Index a, Index b) const;

  /// Two crystals are in coincidence if both of these hold.
  bool far_enough_around(Index a, Index b) const;
  bool near_enough_along(Index a, Index b) const {
    return std::abs(level(a) - level(b)) <= table_.max_axial_mm &&
           std::abs(ring(a) - ring(b)) <= table_.max_ring_difference;
  }
  bool in_coincidence(Index a, Index b) const {
    return a != b && near_enough_along(a, b) && far_enough_around(a, b);
  }

  /// A number that is alike for pairs whose ends are alike; the least of the two orders.
  std::uint64_t nearness(Index a, Index b) const {
    return 2 * std::min(ends_[a].code, ends_[b].code) + std::max(ends_[a].code, ends_[b].code);
  }

  Index rows() const override { return table_.rows(); }
  std::optional<Line> line(Index row) const override;
  bool has_mirror(unsigned axes) const override { return !mirrored_[axes].empty(); }
  Index mirror_row(Index row, unsigned axes) const override;
  double bore_radius_mm() const override;
  double line_spacing_mm() const override { return table_.crystals.front().width_mm; }
  double axial_spacing_mm(Index /*row*/) const override {
    return table_.crystals.front().height_mm;
  }

 private:
  struct End {
    Point point;
    std::array<double, 2> heading;
    double radius;  // The length that the heading is taken to have.
    double level;
    std::uint64_t code;  // Its place on a Z curve, in every second bit.
    Index module;
    Index ring = 0;
  };

  void find_mirrors();
  void count_rings();

  CrystalTable table_;
  std::vector<End> ends_;
  Index modules_ = 0;
  double largest_cosine_;
  std::array<std::vector<std::int32_t>, 8> mirrored_;  // [axes][crystal]
};

}  // namespace recko::pet
