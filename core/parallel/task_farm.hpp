#pragma once

#include <limits>

#include "core/parallel/harvest.hpp"
#include "core/parallel/mailbox.hpp"
#include "core/parallel/workers.hpp"

namespace recko {

/// Runs one task for each of a list of seeds, on whichever rank is free.
///
///     Harvest harvest;                      // or that of a checkpoint
///     TaskFarm farm(world, seeds, work, 1, harvest);
///     while (farm.left() > 0) farm.advance(1.0);
///     merge(harvest.results());             // on the root
///
/// Tasks run on threads of their own, on the root too, and the calling threads only pass seeds and
/// results. So the root answers at once, and the work goes on between calls of advance(), while the
/// ranks agree on stopping or write a checkpoint. All ranks call everything together.
class TaskFarm {
 public:
  struct Failure {
    Index seed;
    int rank;
    std::string cause;
  };

  /// Only the root's `seeds` and `harvest` count. Seeds are handed out in the order given, but for
  /// repeats and those that the harvest has. This rank runs `workers` tasks at a time.
  TaskFarm(const Communicator& world, const std::vector<Index>& seeds, Workers::Work work,
           int workers, Harvest& harvest);

  /// Returns after `seconds`, or sooner if `tasks` more, or all, have finished or failed.
  void advance(double seconds, Index tasks = std::numeric_limits<Index>::max());

  /// Starts no more tasks, and gathers those that are running.
  void wind_down();

  /// The tasks that have neither finished nor failed.
  Index left() const { return left_; }

  /// On the root: the tasks that were left out, in the order in which they failed.
  const std::vector<Failure>& failures() const { return failures_; }

  /// On the root: the seconds of the longest task so far.
  double longest_task() const { return longest_task_; }

  /// On the root: how many tasks each rank has finished.
  const std::vector<Index>& finished_by_rank() const { return finished_by_rank_; }

 private:
  enum class Subject { seed, outcome, drop_waiting, pause };

  void post(int to, Subject subject, Index number, std::vector<double> words = {});
  bool exchange();
  void receive_outcome(int rank, Index seed, std::vector<double> words);
  void hand_out();
  void run_until(const std::function<bool()>& enough);

  const Communicator& world_;
  Harvest& harvest_;
  Mailbox mailbox_;
  Index left_ = 0;
  double latest_task_ = 0;

  std::deque<Index> queue_;
  std::vector<double> workers_by_rank_;
  std::vector<Index> held_by_rank_;  // Handed out, and not yet back.
  std::vector<Index> finished_by_rank_;
  std::vector<Failure> failures_;
  double longest_task_ = 0;

  Workers workers_;
};

}  // namespace recko
