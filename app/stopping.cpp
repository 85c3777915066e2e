#include "app/stopping.hpp"

#include <atomic>
#include <csignal>

#include "core/base/error.hpp"
#include "io/text.hpp"

namespace recko {
namespace {

std::atomic<int> received = 0;

extern "C" void note_signal(int signal) { received = signal; }

}  // namespace

void catch_stop_signals() {
  for (const int signal : {SIGTERM, SIGUSR1, SIGINT}) {
    struct sigaction action{};
    action.sa_handler = note_signal;
    action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0));
    sigaction(signal, &action, nullptr);
  }
}

double parse_walltime(const std::string& text) {
  const auto days = io::split(text, '-');
  auto fields = io::split(days.back(), ':');
  bool good = fields.size() == 3 ? days.size() <= 2 : fields.size() == 2 && days.size() == 1;
  if (days.size() == 2) fields.insert(fields.begin(), days[0]);
  double seconds = 0;
  for (std::size_t i = 0; good && i < fields.size(); ++i) {
    const Index base = fields.size() == 4 && i == 1 ? 24 : 60;
    const Index value = io::parse_integer(fields[i]).value_or(-1);
    good = value >= 0 && (i == 0 || value < base);
    seconds = seconds * static_cast<double>(base) + static_cast<double>(value);
  }
  if (!good || seconds == 0)
    fail(Status::usage, "--walltime {}: the form is [HH:]MM:SS, and more than zero", text);
  return seconds;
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
  switch (world.max(cause)) {
    case 0:
      return std::nullopt;
    case SIGTERM:
      return "SIGTERM";
    case SIGUSR1:
      return "SIGUSR1";
    case SIGINT:
      return "SIGINT";
    default:
      return "the wall time drawing near";
  }
}

}  // namespace recko
