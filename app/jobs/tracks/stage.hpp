#pragma once

#include "app/jobs/tracks/settings.hpp"
#include "io/hdf5/row_file.hpp"
#include "io/pictures/chart.hpp"

namespace recko::tracks {

/// Turns events into rows of /tracks and /per_event.
class Stage {
 public:
  virtual ~Stage() = default;

  /// Why an event's tracks cannot be trusted; empty if they can.
  virtual std::string doubt(const Event& /*event*/) { return ""; }

  /// `first` is the place of the first event in the run. Returns the number of tracks.
  virtual Index process(std::span<Event> events, Index first, io::RowBlock& block) = 0;

  /// Pictures of one event. What they show that the result lacks goes into `file`.
  virtual std::vector<io::Chart> show(Event& event, const std::string& name,
                                      io::Hdf5File& file) = 0;
};

std::unique_ptr<Stage> make_fit_stage(const Settings& settings, PhaseTimes& times);
std::unique_ptr<Stage> make_find_stage(const Settings& settings, PhaseTimes& times);

/// Adds a column of value(i) for i in [0, rows).
template <class T, class Value>
void add_column(io::RowBlock& block, const std::string& name, Index rows, const Value& value) {
  T* column = block.add<T>(name, rows).data();
  for_each_range("tracks::results::column", rows, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) column[i] = static_cast<T>(value(i));
  });
}

inline void add_point(io::Series& series, double x, double y) {
  series.x.push_back(x);
  series.y.push_back(y);
}

}  // namespace recko::tracks
