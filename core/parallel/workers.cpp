#include "core/parallel/workers.hpp"

#include <sched.h>

#include <string>
#include <system_error>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/timing.hpp"
#include "core/device/runtime.hpp"

namespace recko {
namespace {

/// With OMP_PROC_BIND a new thread inherits a single core, and OpenMP may bind it again later.
void let_thread_run_on(const std::vector<int>& cpus) {
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int cpu : cpus) CPU_SET(cpu, &mask);
  if (!cpus.empty()) sched_setaffinity(0, sizeof(mask), &mask);
}

}  // namespace

Workers::Workers(int count, Work work) : work_(std::move(work)), cpus_(allowed_cpus()) {
  try {
    for (int worker = 0; worker < count; ++worker)
      threads_.emplace_back([this, worker](const std::stop_token& stop) { serve(stop, worker); });
  } catch (const std::system_error& error) {
    fail(Status::data, "cannot start {} threads: {}", count, error.what());
  }
}

Workers::~Workers() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

void Workers::add(Index seed) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(seed);
  has_seed_.notify_one();
}

void Workers::drop_waiting() {
  const std::lock_guard lock(mutex_);
  for (const Index seed : waiting_) outcomes_.push_back({seed, Outcome::Kind::dropped});
  waiting_.clear();
}

std::vector<Workers::Outcome> Workers::collect(double seconds) {
  std::unique_lock lock(mutex_);
  has_outcome_.wait_for(lock, std::chrono::duration<double>(seconds),
                        [&] { return !outcomes_.empty(); });
  return std::exchange(outcomes_, {});
}

Workers::Outcome Workers::attempt(Index seed, int worker) const {
  const Stopwatch watch;
  std::string cause;
  try {
    std::vector<double> result = work_(seed, worker);
    return {seed, Outcome::Kind::finished, watch.seconds(), std::move(result)};
  } catch (const std::bad_alloc&) {
    cause = "out of memory";
  } catch (const std::exception& error) {
    cause = error.what();
  }
  return {seed, Outcome::Kind::failed, watch.seconds(), {cause.begin(), cause.end()}};
}

void Workers::serve(const std::stop_token& stop, int worker) {
  std::unique_lock lock(mutex_);
  while (has_seed_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    const Index seed = waiting_.front();
    waiting_.pop_front();
    lock.unlock();
    let_thread_run_on(cpus_);
    Outcome outcome = attempt(seed, worker);
    lock.lock();
    outcomes_.push_back(std::move(outcome));
    has_outcome_.notify_one();
  }
}

}  // namespace recko
