#pragma once

// How an image is shown, in a picture and in the report's viewer alike.

#include <span>

#include "io/pet/common/contents.hpp"
#include "io/pictures/axes.hpp"

namespace recko::io {

/// What a run knows of an image, beyond its values.
struct Backdrop {
  Image anatomy{};  ///< On the image's grid, or without values.
  std::optional<Point> through_mm{};
  std::optional<Interval> levels{};
};

/// It is the same for all frames.
struct View {
  View(const Image& image, const Backdrop& backdrop);

  Shape through{};  ///< The voxel in which the slices meet.
  Interval levels{};
  Interval anatomy_levels{};

  /// Whether coordinates grow to the left and upwards, as they must for a patient's axes.
  bool is_reversed;
  /// For each axis, what lies at the left or the top, and what at the other end.
  std::array<std::array<std::string, 2>, 3> marks;
};

struct ViewPlane {
  const char* name;
  int across;
  int down;
  int normal;
};

inline constexpr std::array<ViewPlane, 3> view_planes{
    {{"Transverse", 0, 1, 2}, {"Sagittal", 1, 2, 0}, {"Coronal", 0, 2, 1}}};

ColourMap slice_of(const Image& image, Index frame, const ViewPlane& plane, Shape through);

/// The largest value along y, in the coronal plane.
ColourMap projection_of(const Image& image, Index frame);
Interval levels_of_projections(const Image& image);

/// "frame 2, gate 0, 60 to 90 s", or as much of that as applies.
std::string frame_label(const Image& image, Index frame);

}  // namespace recko::io
