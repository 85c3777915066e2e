#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/base/types.hpp"

namespace recko {

/// Threads that work through a queue of seeds, and leave the calling thread free for MPI.
class Workers {
 public:
  /// The result for a seed; it fails by throwing. `worker` counts this rank's threads from 0, so
  /// that each can have a work space of its own. It may not call MPI, HDF5 or Kokkos.
  using Work = std::function<std::vector<double>(Index seed, int worker)>;

  struct Outcome {
    enum class Kind { finished, failed, dropped };

    Index seed;
    Kind kind;
    double seconds = 0;
    std::vector<double> words{};  ///< The result, or the characters of the cause of failure.
  };

  Workers(int count, Work work);

  /// Waits for the tasks that are running.
  ~Workers();

  void add(Index seed);

  /// Gives up the tasks that have not started.
  void drop_waiting();

  /// The outcomes since the last call. If there is none, it waits up to `seconds` for one.
  std::vector<Outcome> collect(double seconds);

 private:
  void serve(const std::stop_token& stop, int worker);
  Outcome attempt(Index seed, int worker) const;

  Work work_;
  std::vector<int> cpus_;
  std::mutex mutex_;
  std::condition_variable_any has_seed_;
  std::condition_variable has_outcome_;
  std::deque<Index> waiting_;
  std::vector<Outcome> outcomes_;
  std::vector<std::jthread> threads_;
};

}  // namespace recko
