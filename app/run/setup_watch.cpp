#include "app/run/setup_watch.hpp"

#include "app/run/stopping.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/base/progress.hpp"

namespace recko {

SetupWatch::SetupWatch(Console& console) : console_(console) {
  Progress::listener() = [this](const char* what, double part) { note(what, part); };
}

SetupWatch::~SetupWatch() { Progress::listener() = nullptr; }

void SetupWatch::note(const char* what, double part) {
  if (what != what_ || part <= first_part_) {
    what_ = what;
    first_part_ = part;
    since_start_.lap();
    return;
  }
  const double left = since_start_.seconds() * (1 - part) / (part - first_part_);
  if (since_shown_.seconds() > 5 && part < 1) {
    since_shown_.lap();
    console_.say("{}: {:.0f}%  left {}", what, 100 * part, format_seconds(left));
  }
  if (const auto signal = stop_signal(); signal && !only_shows && left > 2)
    fail(Status::stopped, "stopped by {} while {}; any checkpoint is as it was", *signal, what);
}

}  // namespace recko
