#include "io/pictures/canvas.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"

namespace recko::io {
namespace {

// Each glyph from ' ' to '~' is strokes through points of two digits: x from 0 to 4, and y from 0,
// the foot of a descender, through 2, the base line, to 8, the top of a capital.
// clang-format off
constexpr std::array<std::string_view, 95> glyphs{
    "", "2824 2222", "1817 3837", "1218 3238 0444 0646", "473818070615354443321203 2129",
    "0248 0717 3343", "420617283704031222 2244", "2827", "38272332", "18272312",
    "2327 0446 0644", "2327 0545", "232211", "1535", "2222", "0248",
    "120307183847433212 2426", "172822 1232", "07183847460242", "07183847463525 354443321203",
    "32380444", "480805354443321203", "38180703123243443505", "084812",
    "15060718384746351504031232434435", "12324347381807061545",
    "2323 2626", "232211 2626", "470543", "0444 0646", "074503", "07183847462524 2222",
    "3212030718384744242646", "022842 1434", "02083847463505 3544433202", "4738180703123243",
    "02082846442202", "48080242 0535", "480802 0535", "47381807031232434525", "0208 4248 0545",
    "1232 1838 2228", "4843321203", "0208 4804 1542", "080242", "0208254842", "02084248",
    "120307183847433212", "02083847463505", "120307183847433212 2441", "02083847463505 2542",
    "473818070615354443321203", "0848 2822", "080312324348", "082248", "0812253248",
    "0248 0842", "082548 2522", "08480242", "38181232", "0842", "18383212", "162836", "0141",
    "1827", "16364542 441403123243", "0802 0516364543321203", "4536160503123243",
    "4842 4536160503123243", "044445361605031242", "48281712 0636", "4641301001 4536160504133344",
    "0802 0516364542", "162622 2828", "26363120 1020 3838", "0802 4603 2442", "18282332",
    "0206 05162522 25364542", "0206 0516364542", "120305163645433212", "0600 0516364543321203",
    "4640 4536160503123243", "0206 04263645", "4616051434433202", "18132242 0636",
    "0603123243 4642", "062246", "0612243246", "0246 0642", "0622 461000", "06460242",
    "38272615242332", "2129", "18272635242312", "05163445"};
// clang-format on

constexpr double glyph_unit = 1.7;
constexpr double glyph_advance = 6 * glyph_unit;

}  // namespace

Colour heat(double level) {
  const auto ramp = [&](double from, double to) {
    return static_cast<std::uint8_t>(
        std::lround(255 * std::clamp((level - from) / (to - from), 0.0, 1.0)));
  };
  return std::isnan(level) ? Colour{0, 0, 255} : Colour{ramp(0, 0.4), ramp(0.3, 0.8), ramp(0.7, 1)};
}

Canvas::Canvas(Index width, Index height, Colour background)
    : width_(width), height_(height), pixels_(width * height, background) {
  unclip();
}

void Canvas::clip(Spot low, Spot high) {
  low_ = low;
  high_ = high;
}

void Canvas::unclip() {
  clip({0, 0}, {static_cast<double>(width_ - 1), static_cast<double>(height_ - 1)});
}

void Canvas::line(Spot from, Spot to, double thickness, Colour colour) {
  const Spot along{to.x - from.x, to.y - from.y};
  const double squared = along.x * along.x + along.y * along.y;
  if (!std::isfinite(squared)) return;
  const double reach = thickness / 2 + 0.5;
  const auto pixels = [&](double a, double b, double low, double high) {
    return std::pair(std::llround(std::clamp(std::min(a, b) - reach, low, high + 1)),
                     std::llround(std::clamp(std::max(a, b) + reach, low - 1, high)));
  };
  const auto [top, bottom] = pixels(from.y, to.y, low_.y, high_.y);
  for (Index y = top; y <= bottom; ++y) {
    const double dy = static_cast<double>(y) - from.y;
    const auto x_at = [&](double rise, double if_level) {
      return from.x + along.x * (along.y == 0 ? if_level : std::clamp(rise / along.y, 0.0, 1.0));
    };
    const auto [left, right] = pixels(x_at(dy - reach, 0), x_at(dy + reach, 1), low_.x, high_.x);
    for (Index x = left; x <= right; ++x) {
      const double dx = static_cast<double>(x) - from.x;
      const double t =
          squared > 0 ? std::clamp((dx * along.x + dy * along.y) / squared, 0.0, 1.0) : 0;
      const double cover =
          std::clamp(reach - std::hypot(dx - t * along.x, dy - t * along.y), 0.0, 1.0);
      Colour& pixel = pixels_[y * width_ + x];
      for (int c = 0; c < 3; ++c)
        pixel[c] = static_cast<std::uint8_t>(std::lround(std::lerp(pixel[c], colour[c], cover)));
    }
  }
}

double Canvas::text_width(std::string_view words) {
  return static_cast<double>(words.size()) * glyph_advance;
}

void Canvas::text(Spot at, double anchor, std::string_view words, Colour colour, bool upright) {
  double start = glyph_unit - anchor * text_width(words);
  for (const char letter : words) {
    const std::string_view strokes = glyphs[(letter >= ' ' && letter <= '~' ? letter : '?') - ' '];
    const auto spot = [&](std::size_t i) {
      const double along = start + glyph_unit * (strokes[i] - '0');
      const double down = glyph_unit * ('5' - strokes[i + 1]);
      return upright ? Spot{at.x + down, at.y - along} : Spot{at.x + along, at.y + down};
    };
    for (std::size_t i = 0; i + 3 < strokes.size(); i += strokes[i + 2] == ' ' ? 3 : 2) {
      if (strokes[i + 2] != ' ') line(spot(i), spot(i + 2), 1.3, colour);
    }
    start += glyph_advance;
  }
}

std::vector<std::byte> Canvas::to_png() const {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(width_);
  image.height = static_cast<png_uint_32>(height_);
  image.format = PNG_FORMAT_RGB;
  std::vector<std::byte> bytes(PNG_IMAGE_PNG_SIZE_MAX(image));
  png_alloc_size_t size = bytes.size();
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) == 0) {
    fail(Status::internal, "libpng: {}", static_cast<const char*>(image.message));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace recko::io
