#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/base/types.hpp"

namespace recko::io {

using Colour = std::array<std::uint8_t, 3>;

/// Black through red and yellow to white, for levels from 0 to 1. NaN is blue.
Colour heat(double level);

/// Pixels to draw on, with y downwards. What falls outside the clip box is left out.
class Canvas {
 public:
  struct Spot {
    double x;
    double y;
  };

  Canvas(Index width, Index height, Colour background);

  void clip(Spot low, Spot high);
  void unclip();

  void set(Index x, Index y, Colour colour) { pixels_[y * width_ + x] = colour; }

  /// Smooth, with round ends, so a line of no length is a dot.
  void line(Spot from, Spot to, double thickness, Colour colour);

  /// ASCII text, centred in height on `at`. `anchor` is 0 for its start, 0.5 for its middle and 1
  /// for its end. Upright text reads upwards.
  void text(Spot at, double anchor, std::string_view words, Colour colour, bool upright = false);
  static double text_width(std::string_view words);

  std::vector<std::byte> to_png() const;

 private:
  Index width_;
  Index height_;
  Spot low_{};
  Spot high_{};
  std::vector<Colour> pixels_;
};

}  // namespace recko::io
