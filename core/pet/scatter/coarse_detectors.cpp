#include "core/pet/scatter/coarse_detectors.hpp"

#include <numbers>

#include "core/pet/scanner/scanners.hpp"
#include "core/pet/scanner/sinogram_lines.hpp"

namespace recko::pet {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;

Point as_point(const std::array<float, 3>& values) { return {values[0], values[1], values[2]}; }

Point turned_about_z(const Point& p, double angle) {
  return {p[0] * std::cos(angle) - p[1] * std::sin(angle),
          p[0] * std::sin(angle) + p[1] * std::cos(angle), p[2]};
}

}  // namespace

CoarseDetectors::CoarseDetectors(const Lines& lines, std::array<Index, 2> counts, bool with_depth)
    : lines_(lines),
      pairs_(dynamic_cast<const PairLines*>(&lines)),
      table_(pairs_ != nullptr
                 ? pairs_->table()
                 : crystals_of(dynamic_cast<const SinogramLines&>(lines).sinogram())) {
  const auto end_of = [&](Index i) {
    return pairs_ != nullptr ? pairs_->end(i) : table_.crystals[i].centre;
  };
  const Crystal& any = table_.crystals[0];
  std::int32_t layers = 1;
  for (Index i = 0; i < table_.size(); ++i) {
    const auto [x, y, z] = end_of(i);
    radius_mm_ += std::hypot(x, y) / static_cast<double>(table_.size());
    z_mm_ = {std::min(z_mm_[0], z - any.height_mm / 2), std::max(z_mm_[1], z + any.height_mm / 2)};
    layers = std::max(layers, table_.crystals[i].layer + 1);
  }
  if (with_depth) opacity_ = static_cast<float>(table_.attenuation_per_mm * any.depth_mm * layers);
  std::vector<double> outline(table_.size());
  for (Index i = 0; i < table_.size(); ++i)
    outline[i] = outline_mm(end_of(i), table_.crystals[i].axis);
  const auto [first, last] = std::ranges::minmax(outline);
  // More points than crystals would leave some without a place.
  around_ = static_cast<int>(
      std::min<Index>(counts[0] > 0 ? counts[0] : 64,
                      std::max<Index>(4, std::llround(full_turn * radius_mm_ / any.width_mm))));
  const Index usual = std::clamp<Index>(
      std::llround((last - first) * around_ / (1.5 * full_turn * radius_mm_)) + 1, 3, 16);
  along_ = static_cast<int>(std::min<Index>(counts[1] > 0 ? counts[1] : usual,
                                            std::llround((last - first) / any.height_mm) + 1));
  first_mm_ = along_ > 1 ? first : (first + last) / 2;
  step_mm_ = along_ > 1 ? (last - first) / (along_ - 1) : z_mm_[1] - z_mm_[0];
  for (Index i = 0; i < table_.size(); ++i)
    crystals_.push_back(spot_at(end_of(i), table_.crystals[i].axis));
  place_points();
}

/// It is z on a cylinder, and goes on towards the axis across a cap.
double CoarseDetectors::outline_mm(const Point& place, const Point& normal) const {
  return place[2] + normal[2] * (radius_mm_ - std::hypot(place[0], place[1]));
}

Spot CoarseDetectors::spot_at(const Point& place, const Point& normal) const {
  Spot spot{};
  for (int axis = 0; axis < 3; ++axis) {
    spot.place[axis] = static_cast<float>(place[axis]);
    spot.normal[axis] = static_cast<float>(normal[axis]);
  }
  const Point centre{0, 0, (z_mm_[0] + z_mm_[1]) / 2};
  spot.height =
      static_cast<float>(std::max(0.1 * radius_mm_, dot(difference(place, centre), normal)));
  spot.opacity = opacity_;
  const double turns = std::atan2(place[0], -place[1]) / full_turn;
  spot.around = static_cast<float>((turns - std::floor(turns)) * around_);
  if (spot.around >= static_cast<float>(around_)) spot.around = 0;
  spot.along = static_cast<float>(
      std::clamp((outline_mm(place, normal) - first_mm_) / step_mm_, 0.0, along_ - 1.0));
  return spot;
}

/// Each point is its nearest crystal, turned and moved into place.
void CoarseDetectors::place_points() {
  points_.resize(Index{around_} * along_);
  areas_.assign(points_.size(), -1);
  std::vector<float> nearest(points_.size(), -1);
  for (Index i = 0; i < table_.size() - table_.clusters; ++i) {
    for_each_corner(crystals_[i], around_, along_, [&](int point, float weight) {
      areas_[point] = std::max(0.0, areas_[point]) +
                      weight * table_.crystals[i].width_mm * table_.crystals[i].height_mm;
      if (weight <= nearest[point]) return;
      nearest[point] = weight;
      points_[point] = crystals_[i];
    });
  }
  for (int point = 0; point < size(); ++point) {
    if (areas_[point] < 0) continue;
    const Spot& crystal = points_[point];
    const int row = point / around_;
    const double angle = full_turn * (point % around_ - double{crystal.around}) / around_;
    const Point normal = turned_about_z(as_point(crystal.normal), angle);
    const Point place = turned_about_z(as_point(crystal.place), angle);
    const Point upwards = unit(cross(normal, cross({0, 0, 1}, normal)));
    points_[point] =
        spot_at(moved(place, (row - double{crystal.along}) * step_mm_, upwards), normal);
  }
}

std::array<Spot, 2> CoarseDetectors::ends_of(Index bin) const {
  if (pairs_ != nullptr) return {crystals_[pairs_->pair(bin)[0]], crystals_[pairs_->pair(bin)[1]]};
  const auto [from, to] = lines_.line(bin).value_or(Line{});
  return {spot_at(from, unit({from[0], from[1], 0})), spot_at(to, unit({to[0], to[1], 0}))};
}

}  // namespace recko::pet
