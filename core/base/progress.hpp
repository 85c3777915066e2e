#pragma once

// How far some long piece of work has come, for whoever runs it.

#include <array>
#include <functional>

#include "core/base/types.hpp"

namespace recko {

/// While one exists, the work that is noted is one of `all` even parts of a larger whole. Only the
/// main thread may use any of this.
class Progress {
 public:
  Progress(Index part, Index all) : outer_(range()) {
    const double width = outer_[1] / static_cast<double>(all);
    range() = {outer_[0] + width * static_cast<double>(part), width};
  }
  ~Progress() { range() = outer_; }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// It may throw, to end the work.
  static std::function<void(const char* what, double part)>& listener() {
    static std::function<void(const char*, double)> function;
    return function;
  }

  static void note(const char* what, Index done, Index all) {
    if (listener() && all > 0)
      listener()(what,
                 range()[0] + range()[1] * static_cast<double>(done) / static_cast<double>(all));
  }

 private:
  /// Its start and its width.
  static std::array<double, 2>& range() {
    static std::array<double, 2> own{0, 1};
    return own;
  }

  std::array<double, 2> outer_;
};

}  // namespace recko
