#pragma once

#include "app/run/job.hpp"
#include "core/tracks/finder.hpp"
#include "core/tracks/kalman.hpp"

namespace recko::tracks {

struct Settings {
  std::unique_ptr<EventSource> source;
  bool skip_malformed = false;
  bool curved = false;
  Precision precision = Precision::binary32;

  std::vector<FitOptions<double>> fits;  ///< One, or upstream and downstream.
  bool file_weights = false;             ///< Whether those of the events count.
  FinderOptions finder;

  std::map<std::string, std::string> identity;
};

io::Schema keys();

/// A run that began with circles goes on with them.
std::map<std::string, std::string> kept_settings(const io::Deck& deck, const io::State* checkpoint);

/// Opens the events and counts them.
Settings read_settings(const Context& context);

}  // namespace recko::tracks
