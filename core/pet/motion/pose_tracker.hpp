#pragma once

#include "core/pet/models/field.hpp"
#include "core/pet/scanner/pose.hpp"
#include "core/pet/streams/event_tracer.hpp"

namespace recko::pet {

struct ShortFrame {
  double start_s;
  std::vector<PackedEvent> events;
};

struct TrackedPoses {
  PoseTable table;
  /// The standard errors of one short frame's pose, before its neighbours are averaged in: of the
  /// place of the middle of the activity, and of the angles about x, y and z.
  Point error_mm{};
  Point error_rad{};

  /// A turn that is less certain than this is taken to be none.
  static constexpr double most_error_rad = 0.07;
};

/// Finds the poses from the events alone. Each short frame gets a coarse image, with no correction
/// for attenuation, and is registered to the mean of its neighbours (after Spangler-Bickell and
/// others, Med. Phys. 48, 3031, 2021). The pose of the frame `reference` is no motion.
/// `sensitivity` is on the host, and holds no attenuation. Only what is within `rigid` counts.
TrackedPoses track_poses(Place place, const EventRays& rays, std::span<const float> sensitivity,
                         const Field& rigid, std::span<const ShortFrame> frames, Index reference);

}  // namespace recko::pet
