#pragma once

#include <cmath>
#include <initializer_list>
#include <string>

#include "core/base/hash.hpp"
#include "core/base/types.hpp"

namespace recko::fuzz {

/// Random choices from a seed.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(scramble(seed)) {}

  Index below(Index limit) { return static_cast<Index>(scramble(++state_) % limit); }
  Index between(Index least, Index most) { return least + below(most - least + 1); }
  bool coin() { return below(2) == 1; }

  /// Positive, with all 53 bits in use, over six decades.
  double real() {
    const double fraction = 1 + static_cast<double>(below(Index{1} << 52)) * 0x1p-52;
    return std::ldexp(fraction, static_cast<int>(between(-10, 10)));
  }
  double signed_real() { return coin() ? real() : -real(); }

  std::string one_of(std::initializer_list<const char*> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

  /// Text of the characters that formats give a meaning to.
  std::string awkward_text() {
    std::string text = "t";
    for (Index count = below(6); count > 0; --count)
      text += one_of(
          {" ", "\"", "'", "\\", "#", ",", ";", "\t", "=", "[", ".", "é", "日本", "😀", "a"});
    return text + 'x';
  }

  /// The lines as one of the usual editors would save them.
  std::string saved(const std::string& lines) {
    const std::string end = one_of({"\n", "\r\n", "\r", " \n", "\n\n"});
    std::string text = coin() ? "\xef\xbb\xbf" : "";
    const bool last_end = coin();
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (lines[i] != '\n') {
        text += lines[i];
      } else if (last_end || i + 1 < lines.size()) {
        text += end;
      }
    }
    return text;
  }

 private:
  std::uint64_t state_;
};

}  // namespace recko::fuzz
