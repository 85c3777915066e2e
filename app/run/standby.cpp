#include "app/run/standby.hpp"

#include <utility>

#include "app/run/stopping.hpp"

namespace recko {

void Standby::offer(std::function<void()> action) {
  const std::scoped_lock lock(mutex_);
  action_ = std::move(action);
  if (!thread_.joinable()) thread_ = std::jthread([this](const auto& token) { watch(token); });
}

void Standby::withdraw() {
  const std::scoped_lock lock(mutex_);
  action_ = nullptr;
}

void Standby::watch(const std::stop_token& token) {
  std::unique_lock lock(mutex_);
  const auto is_due = [&] { return action_ && stop_signalled(); };
  while (!token.stop_requested()) {
    if (sleep_.wait_for(lock, token, std::chrono::milliseconds(20), is_due))
      std::exchange(action_, nullptr)();
  }
}

}  // namespace recko
