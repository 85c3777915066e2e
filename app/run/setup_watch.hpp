#pragma once

#include "app/run/console.hpp"
#include "core/base/timing.hpp"

namespace recko {

/// While one exists, long work that reports to Progress is shown now and then, and is ended
/// by a stop signal unless it is nearly done.
class SetupWatch {
 public:
  explicit SetupWatch(Console& console);
  ~SetupWatch();
  SetupWatch(const SetupWatch&) = delete;
  SetupWatch& operator=(const SetupWatch&) = delete;

  /// For work that the run loop stops itself, with a checkpoint.
  bool only_shows = false;

 private:
  void note(const char* what, double part);

  Console& console_;
  std::string what_;
  double first_part_ = 0;  // That was done when `since_start_` began.
  Stopwatch since_start_;
  Stopwatch since_shown_;
};

}  // namespace recko
