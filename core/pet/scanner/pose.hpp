#pragma once

// Where a rigid subject is. It is plain data, shared with the file formats and with kernels.

#include <algorithm>
#include <vector>

#include "core/base/vectors.hpp"

namespace recko::pet {

/// w, x, y, z
using Quaternion = std::array<double, 4>;

/// The point x of the image is at rotation * x + shift in the scanner.
struct alignas(16) Pose {
  std::array<Point, 3> rotation{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};  ///< Its rows.
  Point shift_mm{};

  /// The quaternion may have any length but 0.
  static Pose of(const Quaternion& q, const Point& shift_mm = {}) {
    const auto [w, x, y, z] = q;
    const double s = 2 / (w * w + x * x + y * y + z * z);
    return {{{{1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)},
              {s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)},
              {s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)}}},
            shift_mm};
  }

  /// A right-handed turn about an axis, by its length in radians.
  static Pose about(const Point& axis) {
    const Point part = moved({}, std::sin(norm(axis) / 2), unit(axis));
    return of({std::cos(norm(axis) / 2), part[0], part[1], part[2]});
  }

  constexpr Point turned(const Point& x) const {
    return {dot(rotation[0], x), dot(rotation[1], x), dot(rotation[2], x)};
  }
  constexpr Point operator()(const Point& x) const { return moved(shift_mm, 1, turned(x)); }

  /// With the same rotation, and a shift that takes `from` to `to`.
  Pose taking(const Point& from, const Point& to) const {
    return {rotation, difference(to, turned(from))};
  }

  Pose inverse() const {
    Pose back;
    for (int i = 0; i < 9; ++i) back.rotation[i / 3][i % 3] = rotation[i % 3][i / 3];
    return back.taking(shift_mm, {});
  }

  Pose after(const Pose& first) const {
    const Pose columns = first.inverse();
    return {{columns.turned(rotation[0]), columns.turned(rotation[1]), columns.turned(rotation[2])},
            (*this)(first.shift_mm)};
  }

  /// Of length 1, and with w >= 0. Each row of the table below is a multiple of it.
  Quaternion quaternion() const {
    const auto& [a, b, c] = rotation;
    const std::array<Quaternion, 4> rows{
        {{1 + a[0] + b[1] + c[2], c[1] - b[2], a[2] - c[0], b[0] - a[1]},
         {c[1] - b[2], 1 + a[0] - b[1] - c[2], a[1] + b[0], a[2] + c[0]},
         {a[2] - c[0], a[1] + b[0], 1 - a[0] + b[1] - c[2], b[2] + c[1]},
         {b[0] - a[1], a[2] + c[0], b[2] + c[1], 1 - a[0] - b[1] + c[2]}}};
    int best = 0;
    for (int i = 1; i < 4; ++i) best = rows[i][i] > rows[best][best] ? i : best;
    Quaternion q = rows[best];
    const double length = std::copysign(std::hypot(q[0], norm({q[1], q[2], q[3]})), q[0]);
    for (double& part : q) part /= length;
    return q;
  }

  /// As about() takes it.
  Point axis() const {
    const auto [w, x, y, z] = quaternion();
    return moved({}, 2 * std::atan2(norm({x, y, z}), w), unit({x, y, z}));
  }
};

/// Each pose holds from its time until the next, and the first also before that.
struct PoseTable {
  /// The time, the shift and the quaternion.
  static constexpr int row_width = 8;

  std::vector<double> start_s;
  std::vector<Pose> poses;

  static PoseTable of_rows(const std::vector<double>& rows) {
    PoseTable table;
    for (const double* r = rows.data(); r < rows.data() + rows.size(); r += row_width)
      table.add(r[0], Pose::of({r[4], r[5], r[6], r[7]}, {r[1], r[2], r[3]}));
    return table;
  }

  std::vector<double> rows() const {
    std::vector<double> all;
    for (Index i = 0; i < size(); ++i) {
      const auto [x, y, z] = poses[i].shift_mm;
      const Quaternion q = poses[i].quaternion();
      all.insert(all.end(), {start_s[i], x, y, z, q[0], q[1], q[2], q[3]});
    }
    return all;
  }

  Index size() const { return std::ssize(poses); }

  void add(double time_s, const Pose& pose) {
    start_s.push_back(time_s);
    poses.push_back(pose);
  }

  /// It is quick if `guess` is right.
  Index at(double time_s, Index guess = 0) const {
    const double time = time_s + 1e-9;  // A time of 0.3 is not before 0.1 + 0.2.
    if (start_s[guess] <= time && (guess + 1 == size() || time < start_s[guess + 1])) return guess;
    return std::max<Index>(0, std::ranges::upper_bound(start_s, time) - start_s.begin() - 1);
  }
};

}  // namespace recko::pet
