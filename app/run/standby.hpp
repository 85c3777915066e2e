#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace recko {

/// Calls a function on a thread of its own as soon as a stop signal comes. mpirun kills its ranks
/// about a second after it has passed SIGTERM on, which may be long before a step ends.
class Standby {
 public:
  void offer(std::function<void()> action);

  /// After this the action is not running, and will not be called.
  void withdraw();

 private:
  void watch(const std::stop_token& token);

  std::mutex mutex_;
  std::condition_variable_any sleep_;
  std::function<void()> action_;
  std::jthread thread_;
};

}  // namespace recko
