#pragma once

// Files of hits, read an event at a time.

#include <functional>
#include <memory>

#include "core/tracks/event.hpp"
#include "io/hdf5/hdf5.hpp"

namespace recko::io {

/// Finishes the reading of an event. Any thread may call it. It throws an Error that says where and
/// how the event is malformed.
using PendingEvent = std::function<tracks::Event()>;

/// Cuts a file into events, from its start to its end. What makes the whole file useless is thrown.
class EventFile {
 public:
  virtual ~EventFile() = default;

  virtual tracks::Contents contents() const = 0;

  /// How many hits all its events have, if it can tell without reading them.
  virtual std::optional<Index> hits() const { return std::nullopt; }

  /// Empty after the last event.
  virtual PendingEvent next() = 0;
  virtual bool skip() { return static_cast<bool>(next()); }
};

/// The volume_id of the hits to keep; empty for all.
using Volumes = std::vector<Index>;

enum class HitFormat { hdf5, json, track_text, table };

inline constexpr std::array hit_format_names{"hits in HDF5", "VELO events in JSON",
                                             "tracks as text", "a table of hits"};

/// By its content. Text of no other format is taken for a table.
HitFormat hit_format_of(const Path& path);

std::unique_ptr<EventFile> open_event_file(const Path& path, const Volumes& volumes);

/// Whether its content shows that it is a file of hits.
bool is_event_file(const Path& path);

/// A malformed event gives one that holds only its fault.
tracks::Event finish_event(const PendingEvent& pending);

// For the readers.

std::unique_ptr<EventFile> open_velo_json(const Path& path);
std::unique_ptr<EventFile> open_track_text(const Path& path);
std::unique_ptr<EventFile> open_hit_table(const Path& path, const Volumes& volumes);
std::unique_ptr<EventFile> open_hit_hdf5(const Path& path);

/// Fails if the event's numbers are unusable. `place` starts the message.
void check_event(const tracks::Event& event, const std::string& place);

PendingEvent malformed_event(const std::string& fault);

/// Makes a particle of the hits that share a number above 0. The pairs are (number, hit).
void group_hits(std::vector<std::pair<Index, int>> makers, const std::string& place,
                tracks::Event& event);

/// The last number in the file's name, or -1.
Index number_in_name(const Path& path);

}  // namespace recko::io
