#include "app/run/stopping.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <utility>

#include "core/base/error.hpp"
#include "io/files/text.hpp"

namespace recko {
namespace {

constexpr std::array<std::pair<int, const char*>, 7> stop_signals{{{SIGTERM, "SIGTERM"},
                                                                   {SIGINT, "SIGINT"},
                                                                   {SIGHUP, "SIGHUP"},
                                                                   {SIGUSR1, "SIGUSR1"},
                                                                   {SIGUSR2, "SIGUSR2"},
                                                                   {SIGXCPU, "SIGXCPU"},
                                                                   {SIGPIPE, "SIGPIPE"}}};

std::atomic<int> received = 0;

extern "C" void note_signal(int signal) { received = signal; }

}  // namespace

void catch_stop_signals() {
  for (const auto& [signal, name] : stop_signals) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // As nohup asks.
    action.sa_handler = note_signal;
    action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0));
    sigaction(signal, &action, nullptr);
  }
}

std::optional<double> parse_walltime(const std::string& text) {
  const std::string word = io::lower_case(text);
  if (word.empty() || word == "0" || word == "-1" || word == "unlimited" || word == "infinite")
    return std::nullopt;
  const auto days = io::split(text, '-');
  auto fields = io::split(days.back(), ':');
  // With days, the clock starts at the hours. Without them it does so only if it has three fields.
  constexpr std::array<double, 4> seconds_in{86400, 3600, 60, 1};
  std::size_t unit = days.size() == 2 ? 0 : fields.size() == 3 ? 1 : 2;
  bool good = days.size() <= 2 && fields.size() <= 3;
  if (days.size() == 2) fields.insert(fields.begin(), days[0]);
  double seconds = 0;
  for (const std::string_view field : fields) {
    const Index value = io::parse_integer(field).value_or(-1);
    good = good && value >= 0;
    if (good) seconds += static_cast<double>(value) * seconds_in.at(unit++);
  }
  if (!good || seconds == 0) {
    fail(
        Status::usage,
        "--walltime {}: the forms are MM, [HH:]MM:SS, D-HH[:MM[:SS]] and UNLIMITED, with some time "
        "to run",
        text);
  }
  return seconds;
}

std::optional<std::string> stop_signal() {
  for (const auto& [signal, name] : stop_signals) {
    if (signal == received) return name;
  }
  return std::nullopt;
}

std::optional<std::string> StopRule::reason(const Communicator& world) const {
  constexpr int out_of_time = 1000;
  int cause = received;
  if (cause == 0 && walltime_) {
    // There must be time for another step and a checkpoint, with some to spare.
    const double spare = std::min(0.05 * *walltime_, 30.0);
    if (clock_.seconds() + 1.5 * longest_step_ + 2 * longest_checkpoint_ + spare > *walltime_)
      cause = out_of_time;
  }
  cause = world.max(cause);
  for (const auto& [signal, name] : stop_signals) {
    if (signal == cause) return name;
  }
  return cause == 0 ? std::nullopt : std::optional("the wall time drawing near");
}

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
  const auto is_due = [&] { return action_ && received != 0; };
  while (!token.stop_requested()) {
    if (sleep_.wait_for(lock, token, std::chrono::milliseconds(20), is_due))
      std::exchange(action_, nullptr)();
  }
}

}  // namespace recko
