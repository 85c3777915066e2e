#include "core/parallel/task_farm.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "core/base/timing.hpp"

namespace recko {
namespace {

double pop_word(std::vector<double>& words) {
  const double last = words.back();
  words.pop_back();
  return last;
}

}  // namespace

TaskFarm::TaskFarm(const Communicator& world, const std::vector<Index>& seeds, Workers::Work work,
                   int workers, Harvest& harvest)
    : world_(world),
      harvest_(harvest),
      mailbox_(world),
      workers_by_rank_(world.gather(static_cast<double>(workers))),
      held_by_rank_(world.size()),
      finished_by_rank_(world.size()),
      workers_(workers, std::move(work)) {
  if (world.is_root()) {
    std::set<Index> seen;
    for (const Index seed : seeds) {
      if (!harvest.contains(seed) && seen.insert(seed).second) queue_.push_back(seed);
    }
  }
  std::vector<Index> count{std::ssize(queue_)};
  world.broadcast(count);
  left_ = count[0];
}

void TaskFarm::post(int to, Subject subject, Index number, std::vector<double> words) {
  words.push_back(std::bit_cast<double>(number));
  words.push_back(static_cast<double>(subject));
  mailbox_.post(to, std::move(words));
}

void TaskFarm::receive_outcome(int rank, Index seed, std::vector<double> words) {
  using Kind = Workers::Outcome::Kind;
  const auto kind = static_cast<Kind>(pop_word(words));
  latest_task_ = pop_word(words);
  longest_task_ = std::max(longest_task_, latest_task_);
  --held_by_rank_[rank];
  if (kind == Kind::dropped) return;
  --left_;
  if (kind == Kind::failed) return failures_.push_back({seed, rank, {words.begin(), words.end()}});
  ++finished_by_rank_[rank];
  words.shrink_to_fit();
  harvest_.add(seed, std::move(words));
}

/// Each worker has a seed in reserve, so that it never waits for the root, until the last few:
/// those go to whoever is free.
void TaskFarm::hand_out() {
  const double all_workers = std::reduce(workers_by_rank_.begin(), workers_by_rank_.end());
  for (bool gave = true; gave;) {
    gave = false;
    for (int rank = 0; rank < world_.size() && !queue_.empty(); ++rank) {
      const double depth = static_cast<double>(queue_.size()) > 3 * all_workers ? 2 : 1;
      if (static_cast<double>(held_by_rank_[rank]) >= depth * workers_by_rank_[rank]) continue;
      post(rank, Subject::seed, queue_.front());
      queue_.pop_front();
      ++held_by_rank_[rank];
      gave = true;
    }
  }
}

/// Sends this rank's outcomes and reads its mail. Returns false once the root calls a pause.
bool TaskFarm::exchange() {
  // Looking for mail takes the core from a task, so long tasks are disturbed less often.
  const double patience = mailbox_.sending() ? 1e-4 : std::clamp(latest_task_ / 20, 2e-4, 5e-3);
  for (Workers::Outcome& outcome : workers_.collect(patience)) {
    latest_task_ = outcome.seconds;
    outcome.words.push_back(outcome.seconds);
    outcome.words.push_back(static_cast<double>(outcome.kind));
    post(0, Subject::outcome, outcome.seed, std::move(outcome.words));
  }
  while (auto letter = mailbox_.take()) {
    const auto subject = static_cast<Subject>(pop_word(letter->words));
    const auto number = std::bit_cast<Index>(pop_word(letter->words));
    switch (subject) {
      case Subject::seed:
        workers_.add(number);
        break;
      case Subject::outcome:
        receive_outcome(letter->from, number, std::move(letter->words));
        hand_out();
        break;
      case Subject::drop_waiting:
        workers_.drop_waiting();
        break;
      case Subject::pause:
        left_ = number;
        return false;
    }
  }
  return true;
}

void TaskFarm::run_until(const std::function<bool()>& enough) {
  if (!world_.is_root()) {
    while (exchange()) continue;
    return;
  }
  hand_out();
  while (!enough()) exchange();
  for (int rank = 1; rank < world_.size(); ++rank) post(rank, Subject::pause, left_);
}

void TaskFarm::advance(double seconds, Index tasks) {
  const Stopwatch watch;
  const Index before = left_;
  run_until([&] { return left_ == 0 || before - left_ >= tasks || watch.seconds() >= seconds; });
}

void TaskFarm::wind_down() {
  queue_.clear();
  for (int rank = 0; rank < world_.size() && world_.is_root(); ++rank)
    post(rank, Subject::drop_waiting, 0);
  run_until([&] { return std::ranges::max(held_by_rank_) == 0; });
}

}  // namespace recko
