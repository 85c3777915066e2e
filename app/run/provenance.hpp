#pragma once

#include "app/run/job.hpp"

namespace recko {

/// How a file was made, as of one moment of the run.
class Provenance {
 public:
  explicit Provenance(const Context& context)
      : deck_(context.resolved.text()),
        backend_(backend_name()),
        ranks_(context.world.size()),
        threads_(host_threads()) {
    for (const Phase phase : kind_of(context.deck).phases)
      seconds_.emplace_back(name_of(phase), context.times[phase]);
  }

  void write(io::Hdf5File& file) const {
    file.set("/", "deck", deck_);
    file.set("/", "backend", backend_);
    file.set("/", "ranks", ranks_);
    file.set("/", "threads", threads_);
    for (const auto& [phase, seconds] : seconds_) file.set("/seconds", phase, seconds);
  }

 private:
  std::string deck_;
  std::string backend_;
  Index ranks_;
  Index threads_;
  std::vector<std::pair<std::string, double>> seconds_;
};

}  // namespace recko
