#pragma once

#include "core/pet/scanner/pair_lines.hpp"

namespace recko::pet {

struct alignas(64) CrystalFace {
  using Way = std::array<float, 3>;

  Way end;
  std::array<Way, 3> frame;
  float area;  ///< In place of a table.
  std::int32_t table = -1;
};

/// The tables of a SolidAngle, wherever they live.
struct SolidAngleTables {
  /// A table has this many nodes on either side of the normal, along each of the face's axes. They
  /// are densest near the normal, where photons pass along the gaps between crystals.
  static constexpr int half_nodes = 10;
  static constexpr int nodes = 2 * half_nodes + 1;
  static constexpr float last_node = 0.97F;

  const CrystalFace* faces = nullptr;
  const float* tables = nullptr;  ///< [kind of surroundings][up][across]: a / cosine.
  float scale = 1;

  /// In mm^2, for photons that move along `way`, times the length of that.
  RECKO_KERNEL_FUNCTION float area(const CrystalFace& face, const CrystalFace::Way& way) const {
    const auto along = [&](int axis) {
      const auto& unit = face.frame[axis];
      return way[0] * unit[0] + way[1] * unit[1] + way[2] * unit[2];
    };
    const float cosine = along(2);
    if (cosine < 1e-5F) return 0;
    if (face.table < 0) return face.area * cosine;
    const auto node_of = [&](float part) {
      const float t = std::sqrt(std::abs(part) / (std::abs(part) + cosine));
      return half_nodes + std::copysign(std::min(t / last_node, 0.9999F), part) * half_nodes;
    };
    const float x = node_of(along(0));
    const float y = node_of(along(1));
    const auto i = static_cast<int>(x);
    const auto k = static_cast<int>(y);
    const auto in_row = [&](Index row) {
      const float* at = tables + (Index{face.table} * nodes + row) * nodes + i;
      return at[0] + (x - static_cast<float>(i)) * (at[1] - at[0]);
    };
    const float low = in_row(k);
    return cosine * (low + (y - static_cast<float>(k)) * (in_row(k + 1) - low));
  }

  RECKO_KERNEL_FUNCTION float operator()(Index first, Index second) const {
    const CrystalFace& a = faces[first];
    const CrystalFace& b = faces[second];
    const CrystalFace::Way way{b.end[0] - a.end[0], b.end[1] - a.end[1], b.end[2] - a.end[2]};
    const float square = way[0] * way[0] + way[1] * way[1] + way[2] * way[2];
    const float areas = area(a, {-way[0], -way[1], -way[2]}) * area(b, way);
    return areas > 0 ? scale * areas / (square * square) : 0;
  }
};

/// How well a pair sees the activity on its line: a1 a2 / L^2, scaled to 1 for the direct pairs
/// through the middle of the scanner. L is the line's length, and a is the area with which a
/// crystal stops the photons that come along it,
///   a = mu Int exp(-mu way) dV,
/// where the way runs through this crystal and all before it. With no depth, a is the face's area
/// times the cosine.
class SolidAngle {
 public:
  explicit SolidAngle(const PairLines& lines);

  double operator()(Index first, Index second) const { return view()(first, second); }

  SolidAngleTables view() const { return {faces_.data(), tables_.data(), scale_}; }
  const std::vector<CrystalFace>& faces() const { return faces_; }
  const std::vector<float>& tables() const { return tables_; }

 private:
  void tabulate(const PairLines& lines);
  double central_pair(const PairLines& lines) const;

  std::vector<CrystalFace> faces_;
  std::vector<float> tables_;
  float scale_ = 1;
};

}  // namespace recko::pet
