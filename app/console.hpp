#pragma once

#include <fmt/core.h>

#include <string>

#include "core/base/types.hpp"

namespace recko {

/// The run's log. Only the root rank's speaks. A log that cannot be written does not stop the run.
class Console {
 public:
  explicit Console(bool speaks);
  ~Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;

  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) {
    print(stdout, fmt::format(format, std::forward<Args>(args)...));
  }

  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    print(stderr, "recko: warning: " + fmt::format(format, std::forward<Args>(args)...));
  }

  /// A bar that is redrawn on a terminal, and a plain line anywhere else.
  void progress(const std::string& step_name, Index done, Index total, const std::string& details);

 private:
  void print(std::FILE* stream, const std::string& line);
  void end_bar();

  bool speaks_;
  int columns_ = 0;  // 0 unless the output is a terminal.
  bool bar_open_ = false;
};

}  // namespace recko
