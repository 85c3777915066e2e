#pragma once

#include "core/pet/corrections/attenuation.hpp"
#include "core/pet/corrections/calibration.hpp"
#include "core/pet/data/event_rows.hpp"
#include "core/pet/motion/pose_clusters.hpp"

namespace recko::pet {

/// How the subject moves during the frames of a measurement, in which each gate is a frame. There
/// are poses, or fields, or neither if frames are only merged.
struct Motion {
  PoseTable table;
  /// [frame]: its poses, by their shares of its decays. Poses that are close together are one.
  std::vector<std::vector<WeightedPose>> stays;
  std::vector<DisplacementField> fields;  ///< The frames take them in turn.

  /// Whether the line of each event is moved back to the image. If not, the image is warped.
  bool moves_lines = false;
  Index frames_in_image = 1;

  /// Fills in `stays`. A frame's decays are those of its cuts.
  void weigh_poses(const Cuts& cuts, const Calibration& decay, const Grid& image);

  bool warps_images() const { return !moves_lines || frames_in_image > 1; }

  /// [pose]: from the scanner to the image. Empty unless it moves lines.
  std::vector<Pose> undoing() const;

  /// The furthest that the points of a box go along each axis, either way.
  Point travel_mm(const Grid& box) const;

  /// From the image to the scanner, as far as the lines do not see to that.
  Warp warp(Index frame, Place place, const Warp::Grids& grids) const;

  /// As the scanner sees it in a frame, and on average over frames that have these counts.
  MuMap map_in(Index frame, const MuMap& map) const;
  MuMap mean_map(std::span<const double> counts, const MuMap& map) const;
};

/// Its mean over some poses.
MuMap moved_map(const MuMap& map, std::span<const WeightedPose> poses);

/// Lines of the scanner, each moved by a pose of its own.
class MovedLines final : public Lines {
 public:
  /// `origin` gives the scanner's row and the pose for each of `rows`.
  MovedLines(const Lines& lines, Index rows, std::function<std::pair<Index, Pose>(Index)> origin)
      : lines_(lines), rows_(rows), origin_(std::move(origin)) {}

  Index rows() const override { return rows_; }
  std::optional<Line> line(Index row) const override {
    const auto [bin, pose] = origin_(row);
    const auto own = lines_.line(bin);
    return own ? std::optional(Line{pose(own->from), pose(own->to)}) : std::nullopt;
  }
  bool has_mirror(unsigned axes) const override { return axes == 0; }
  Index mirror_row(Index row, unsigned axes) const override { return axes == 0 ? row : -1; }
  double bore_radius_mm() const override { return lines_.bore_radius_mm(); }
  double line_spacing_mm() const override { return lines_.line_spacing_mm(); }
  double axial_spacing_mm(Index row) const override {
    return lines_.axial_spacing_mm(origin_(row).first);
  }

 private:
  const Lines& lines_;
  Index rows_;
  std::function<std::pair<Index, Pose>(Index)> origin_;
};

}  // namespace recko::pet
