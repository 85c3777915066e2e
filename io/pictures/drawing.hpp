#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/base/types.hpp"

namespace recko::io {

using Colour = std::array<std::uint8_t, 3>;

/// Black through red and yellow to white, for levels from 0 to 1. NaN is blue.
Colour heat(double level);

/// Black to white. NaN is black.
Colour grey(double level);

/// In pixels, with y downwards. Whole numbers are the centres of pixels.
struct Spot {
  double x;
  double y;
};

/// A picture that Cairo draws. Fonts are loaded only once there is text.
class Drawing {
 public:
  enum class Kind { png, svg };

  Drawing(Kind kind, Spot size, Colour background);
  ~Drawing();

  /// From now on, what falls outside this box is left out.
  void clip(Spot low, Spot high);
  void unclip();

  /// Sets a block of pixels to colour(column, row).
  void paint(Index left, Index top, Index columns, Index rows,
             const std::function<Colour(Index, Index)>& colour);

  /// With round ends, so that a lone spot is a dot. A spot that is not finite makes a gap.
  void line(const std::vector<Spot>& spots, double thickness, Colour colour, bool dashed = false);

  /// Text, centred in height on `at`. `anchor` is 0 for its start, 0.5 for its middle and 1
  /// for its end. Upright text reads upwards.
  void text(Spot at, double anchor, const std::string& words, Colour colour, bool upright = false);
  double text_width(const std::string& words);

  /// The bytes of the file. Nothing can be drawn after this.
  std::string finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace recko::io
