#pragma once

#include <fmt/format.h>

#include <mutex>
#include <string>
#include <vector>

#include "core/base/types.hpp"

namespace recko {

/// The run's log. Only the root rank's speaks. Any thread may say() something.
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
    note_warning(fmt::format(format, std::forward<Args>(args)...));
  }

  /// Every warning so far, a line each, for the files that the run writes.
  std::string warnings() const;

  /// Takes over what warnings() gave in the run that wrote a checkpoint.
  void inherit(const std::string& warnings) { inherited_ = warnings; }

  /// A bar that is redrawn on a terminal, and a plain line anywhere else.
  void progress(const std::string& step_name, Index done, Index total, const std::string& details);

 private:
  void print(std::FILE* stream, const std::string& line);
  void end_bar();
  void note_warning(std::string text);

  bool speaks_;
  int columns_ = 0;  // 0 unless the output is a terminal.
  bool bar_open_ = false;
  std::mutex output_;
  std::vector<std::string> warnings_;
  std::string inherited_;
};

}  // namespace recko
