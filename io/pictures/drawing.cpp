#include "io/pictures/drawing.hpp"

#include <cairo-svg.h>
#include <fontconfig/fontconfig.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "core/base/error.hpp"

namespace recko::io {
namespace {

using CairoSurface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

#if defined(__SANITIZE_ADDRESS__)
/// The caches of fonts last as long as the process, and would count as leaks.
const int font_caches_released = std::atexit([] {
  cairo_debug_reset_static_data();
  FcFini();
});
#endif

void check_cairo(cairo_status_t status) {
  if (status == CAIRO_STATUS_NO_MEMORY) throw std::bad_alloc();
  if (status != CAIRO_STATUS_SUCCESS)
    fail(Status::internal, "Cairo: {}", cairo_status_to_string(status));
}

cairo_status_t append_to_string(void* string, const unsigned char* bytes, unsigned size) try {
  static_cast<std::string*>(string)->append(reinterpret_cast<const char*>(bytes), size);
  return CAIRO_STATUS_SUCCESS;
} catch (const std::bad_alloc&) {
  return CAIRO_STATUS_NO_MEMORY;
}

cairo_surface_t* new_pixels(Index width, Index height) {
  return cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
}

void use_colour(cairo_t* pen, Colour colour) {
  cairo_set_source_rgb(pen, colour[0] / 255.0, colour[1] / 255.0, colour[2] / 255.0);
}

/// Names from files may hold any bytes, and Cairo refuses those that are not UTF-8.
std::string in_utf8(const std::string& words) {
  using Json = nlohmann::json;
  return Json::parse(Json(words).dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace

Colour heat(double level) {
  const auto ramp = [&](double from, double to) {
    return static_cast<std::uint8_t>(
        std::lround(255 * std::clamp((level - from) / (to - from), 0.0, 1.0)));
  };
  return std::isnan(level) ? Colour{0, 0, 255} : Colour{ramp(0, 0.4), ramp(0.3, 0.8), ramp(0.7, 1)};
}

Colour grey(double level) {
  const auto part =
      static_cast<std::uint8_t>(level > 0 ? std::lround(255 * std::min(level, 1.0)) : 0);
  return {part, part, part};
}

struct Drawing::State {
  std::string bytes;  // First, since an SVG surface writes to it as it goes.
  CairoSurface surface{nullptr, cairo_surface_destroy};
  std::unique_ptr<cairo_t, decltype(&cairo_destroy)> pen{nullptr, cairo_destroy};
};

Drawing::Drawing(Kind kind, Spot size, Colour background) : state_(std::make_unique<State>()) {
  state_->surface.reset(kind == Kind::png ? new_pixels(std::llround(size.x), std::llround(size.y))
                                          : cairo_svg_surface_create_for_stream(
                                                append_to_string, &state_->bytes, size.x, size.y));
  state_->pen.reset(cairo_create(state_->surface.get()));
  cairo_t* pen = state_->pen.get();
  use_colour(pen, background);
  cairo_paint(pen);
  cairo_translate(pen, 0.5, 0.5);
  cairo_set_line_cap(pen, CAIRO_LINE_CAP_ROUND);
  cairo_set_line_join(pen, CAIRO_LINE_JOIN_ROUND);
}

Drawing::~Drawing() = default;

void Drawing::clip(Spot low, Spot high) {
  cairo_t* pen = state_->pen.get();
  cairo_rectangle(pen, low.x - 0.5, low.y - 0.5, high.x - low.x + 1, high.y - low.y + 1);
  cairo_clip(pen);
}

void Drawing::unclip() { cairo_reset_clip(state_->pen.get()); }

void Drawing::paint(Index left, Index top, Index columns, Index rows,
                    const std::function<Colour(Index, Index)>& colour) {
  const CairoSurface block(new_pixels(columns, rows), cairo_surface_destroy);
  check_cairo(cairo_surface_status(block.get()));
  unsigned char* data = cairo_image_surface_get_data(block.get());
  for (Index y = 0; y < rows; ++y, data += cairo_image_surface_get_stride(block.get())) {
    for (Index x = 0; x < columns; ++x) {
      const auto [red, green, blue] = colour(x, y);
      reinterpret_cast<std::uint32_t*>(data)[x] = red << 16 | green << 8 | blue;
    }
  }
  cairo_surface_mark_dirty(block.get());
  cairo_set_source_surface(state_->pen.get(), block.get(), left - 0.5, top - 0.5);
  cairo_paint(state_->pen.get());
}

void Drawing::line(const std::vector<Spot>& spots, double thickness, Colour colour, bool dashed) {
  constexpr double farthest = 1e6;  // Cairo's coordinates wrap around at 2^23.
  constexpr double dash = 6;
  cairo_t* pen = state_->pen.get();
  for (const Spot spot : spots) {
    if (!std::isfinite(spot.x + spot.y)) {
      cairo_new_sub_path(pen);
      continue;
    }
    const double x = std::clamp(spot.x, -farthest, farthest);
    const double y = std::clamp(spot.y, -farthest, farthest);
    if (cairo_has_current_point(pen) == 0) cairo_move_to(pen, x, y);
    cairo_line_to(pen, x, y);
  }
  use_colour(pen, colour);
  cairo_set_line_width(pen, thickness);
  cairo_set_dash(pen, &dash, dashed ? 1 : 0, 0);
  cairo_stroke(pen);
}

double Drawing::text_width(const std::string& words) {
  cairo_t* pen = state_->pen.get();
  cairo_select_font_face(pen, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(pen, 16);
  cairo_text_extents_t extents;
  cairo_text_extents(pen, in_utf8(words).c_str(), &extents);
  return extents.x_advance;
}

void Drawing::text(Spot at, double anchor, const std::string& words, Colour colour, bool upright) {
  constexpr double half_capital = 5.5;
  const double width = text_width(words);  // This also selects the font.
  cairo_t* pen = state_->pen.get();
  cairo_save(pen);
  cairo_translate(pen, at.x, at.y);
  if (upright) cairo_rotate(pen, -M_PI / 2);
  cairo_move_to(pen, -anchor * width, half_capital);
  use_colour(pen, colour);
  cairo_show_text(pen, in_utf8(words).c_str());
  cairo_new_path(pen);
  cairo_restore(pen);
}

std::string Drawing::finish() {
  cairo_surface_t* surface = state_->surface.get();
  check_cairo(cairo_status(state_->pen.get()));
  if (cairo_surface_get_type(surface) == CAIRO_SURFACE_TYPE_IMAGE)
    check_cairo(cairo_surface_write_to_png_stream(surface, append_to_string, &state_->bytes));
  cairo_surface_finish(surface);
  check_cairo(cairo_surface_status(surface));
  return std::move(state_->bytes);
}

}  // namespace recko::io
