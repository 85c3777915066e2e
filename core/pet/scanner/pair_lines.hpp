#pragma once

#include "core/pet/scanner/lines.hpp"

namespace recko::pet {

struct LineEnd {
  Point point;
  std::array<double, 2> heading;
  double radius;  ///< The length that the heading is taken to have.
  double level;
  std::uint64_t code;  ///< Its place on a Z curve, in every second bit.
  std::int32_t module;
  std::int32_t ring = 0;
};

struct CoincidenceRule {
  double largest_cosine;
  double max_axial_mm;
  Index max_ring_difference;
  Index min_module_distance;
  Index modules = 0;

  /// 0 unless both have a module.
  constexpr Index modules_apart(const LineEnd& p, const LineEnd& q) const {
    const Index apart = std::max(p.module, q.module) - std::min(p.module, q.module);
    return std::min(p.module, q.module) >= 0 ? std::min(apart, modules - apart) : 0;
  }
  constexpr bool around(const LineEnd& p, const LineEnd& q) const {
    return (std::min(p.module, q.module) < 0 || modules_apart(p, q) >= min_module_distance) &&
           p.heading[0] * q.heading[0] + p.heading[1] * q.heading[1] <=
               largest_cosine * p.radius * q.radius;
  }
  constexpr bool along(const LineEnd& p, const LineEnd& q) const {
    return std::max(p.level - q.level, q.level - p.level) <= max_axial_mm &&
           std::max(p.ring - q.ring, q.ring - p.ring) <= max_ring_difference;
  }
  constexpr bool operator()(const LineEnd& p, const LineEnd& q) const {
    return along(p, q) && around(p, q);
  }
};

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

  /// What that rule limits.
  double cosine_around(Index a, Index b) const;
  Index modules_apart(Index a, Index b) const { return rule_.modules_apart(ends_[a], ends_[b]); }

  /// Two crystals are in coincidence if both of these hold.
  bool far_enough_around(Index a, Index b) const { return rule_.around(ends_[a], ends_[b]); }
  bool near_enough_along(Index a, Index b) const { return rule_.along(ends_[a], ends_[b]); }
  bool in_coincidence(Index a, Index b) const { return a != b && rule_(ends_[a], ends_[b]); }

  /// For kernels.
  const std::vector<LineEnd>& ends() const { return ends_; }
  const CoincidenceRule& rule() const { return rule_; }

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
  void find_mirrors();
  void count_rings();

  CrystalTable table_;
  std::vector<LineEnd> ends_;
  CoincidenceRule rule_;
  std::array<std::vector<std::int32_t>, 8> mirrored_;  // [axes][crystal]
};

}  // namespace recko::pet
