#pragma once

// Events that are kept in 12 bytes, and whose rays are made as they are needed.

#include <memory>

#include "core/device/array.hpp"
#include "core/pet/scanner/pair_lines.hpp"
#include "core/pet/scanner/pose.hpp"
#include "core/pet/scanner/tof.hpp"

namespace recko::pet {

struct PackedEvent {
  static constexpr Index most_poses = 1 << 16;

  PackedEvent() = default;
  constexpr PackedEvent(std::uint32_t a, std::uint32_t b, float mm, std::uint32_t pose = 0)
      : first(a), pose_low(pose & 255U), second(b), pose_high(pose >> 8U), tof_mm(mm) {}

  constexpr Index pose() const { return pose_low + 256 * pose_high; }

  std::uint32_t first : 24;
  std::uint32_t pose_low : 8;
  std::uint32_t second : 24;  ///< The same as the first if the event is left out.
  std::uint32_t pose_high : 8;
  float tof_mm;  ///< From the middle of its line towards the second crystal.
};
static_assert(sizeof(PackedEvent) == 12 && max_crystals == 1 << 24);

/// Where events run in an image. Both tables live where the tracer does.
struct EventLines {
  const LineEnd* ends;
  const Pose* undoing = nullptr;  ///< [pose]: from the scanner to the image. Null at rest.

  RECKO_KERNEL_FUNCTION Line operator()(const PackedEvent& event) const {
    const Line line{ends[event.first].point, ends[event.second].point};
    if (undoing == nullptr) return line;
    const Pose pose = undoing[event.pose()];
    return {pose(line.from), pose(line.to)};
  }
};

/// The rays of events in an image. It must all outlive the tracer.
struct EventRays {
  EventLines lines;
  Grid grid;
  double fov_radius_mm;
  const TofKernel* tof;  ///< Null without time of flight.
};

/// Projects plain images to events and back. A row is the chords of its line, times the kernel of
/// its time of flight. Arrays live where the tracer does; those of events may also be pinned.
class EventTracer {
 public:
  virtual ~EventTracer() = default;

  /// Takes the image that the calls below project. `events` and `typical_term` are about those
  /// that will be summed, and set the unit of sums in whole numbers.
  virtual void load(std::span<const float> image, double events = 1, double typical_term = 0) = 0;

  /// sums += A image
  virtual void add_forward(std::span<const PackedEvent> events, std::span<float> sums) = 0;

  /// Returns the sum of log(A image + terms), and with `goes_back` keeps A^T of one over that.
  /// `terms` may be empty.
  virtual double round_trip(std::span<const PackedEvent> events, std::span<const float> terms,
                            bool goes_back) = 0;

  /// What has been kept since the last call, times `gain`.
  virtual void take_back(double gain, std::span<float> back) = 0;
};

/// Each thread adds to an image of its own, and takes the same events in every run.
std::unique_ptr<EventTracer> make_host_event_tracer(const EventRays& rays);

/// A thread follows each event. All sums are whole numbers, so their order does not matter.
std::unique_ptr<EventTracer> make_device_event_tracer(const EventRays& rays);

inline std::unique_ptr<EventTracer> make_event_tracer(Place place, const EventRays& rays) {
  return place == Place::device ? make_device_event_tracer(rays) : make_host_event_tracer(rays);
}

}  // namespace recko::pet
