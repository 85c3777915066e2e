#include "io/pictures/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/hdf5/recko_file.hpp"

namespace recko::io {
namespace {

constexpr const char* style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 1120px; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 1.6em; border-bottom: 1px solid #ccc }
table { border-collapse: collapse; display: block; overflow-x: auto; font-variant-numeric: tabular-nums }
th, td { padding: .2em 1.4em .2em 0; text-align: left; vertical-align: top; overflow-wrap: anywhere }
th { border-bottom: 1px solid #888 }
figure { display: inline-block; vertical-align: top; margin: 0 1em 1em 0; width: 540px; max-width: 100% }
img, svg { max-width: 100% }
svg text { font-size: 12px }
pre { background: #f4f4f4; padding: 1em; overflow-x: auto }
)";

/// Okabe and Ito's colours, which stay apart for the colour-blind.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                             "#e69f00", "#56b4e9", "#000000"};

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    result += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return result;
}

std::string base64(std::span<const std::byte> bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    unsigned word = 0;
    for (std::size_t i = at; i < at + 3; ++i)
      word = word << 8U | (i < bytes.size() ? std::to_integer<unsigned>(bytes[i]) : 0);
    for (unsigned k = 0; k < 4; ++k)
      text += at + k <= bytes.size() ? digits[(word >> (18 - 6 * k)) & 63U] : '=';
  }
  return text;
}

/// A range of values with about five round ticks, drawn between two pixels.
struct Axis {
  double step;
  double low;
  double high;
  double from;
  double to;

  Axis(double least, double most, double finest, double from_pixel, double to_pixel)
      : from(from_pixel), to(to_pixel) {
    const double rough = std::max({(most - least) / 5, 1e-9 * std::abs(most), finest,
                                   most == least ? 0.01 * std::abs(most) : 0});
    const double decade = rough > 0 ? std::pow(10, std::floor(std::log10(rough))) : 1;
    step = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : rough > decade ? 2 : 1);
    low = std::floor(least / step) * step;
    high = std::max(std::ceil(most / step) * step, low + step);
  }

  double pixel(double value) const { return from + (to - from) * (value - low) / (high - low); }

  template <class Visit>
  void for_each_tick(const Visit& visit) const {
    const int digits =
        2 + static_cast<int>(std::log10(std::max(std::abs(low), std::abs(high)) / step));
    for (int i = 0; low + i * step < high + step / 2; ++i) {
      const double value = std::round(low / step + i) * step + 0.0;
      visit(pixel(value), fmt::format("{:.{}g}", value, std::max(digits, 5)));
    }
  }
};

std::string draw_curve(const std::vector<double>& values, const Axis& x, const Axis& y,
                       const char* colour) {
  std::string points;
  std::string dots;
  const std::size_t stride = values.size() / 1000 + 1;
  for (std::size_t i = (values.size() - 1) % stride; i < values.size(); i += stride) {
    if (!std::isfinite(values[i])) continue;
    const double across = x.pixel(static_cast<double>(i + 1));
    points += fmt::format("{:.1f},{:.1f} ", across, y.pixel(values[i]));
    if (values.size() <= 40)
      dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5" fill="{}"/>)", across,
                          y.pixel(values[i]), colour);
  }
  return fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="1.8"/>{})",
                     points, colour, dots);
}

}  // namespace

HtmlPage::HtmlPage(const std::string& title)
    : text_(fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="generator" content="recko {2}, format version {3}">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head><body>
<h1>{0}</h1>
)",
                        escaped(title), style, program_version(), format_version)) {}

void HtmlPage::add_heading(const std::string& text) { text_ += "<h2>" + escaped(text) + "</h2>\n"; }
void HtmlPage::add_paragraph(const std::string& text) { text_ += "<p>" + escaped(text) + "</p>\n"; }
void HtmlPage::add_code(const std::string& text) { text_ += "<pre>" + escaped(text) + "</pre>\n"; }

void HtmlPage::add_table(const std::vector<std::vector<std::string>>& rows) {
  text_ += "<table>\n";
  for (const auto& row : rows) {
    if (row.empty()) continue;
    text_ += "<tr>";
    for (const std::string& cell : row)
      text_ += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
    text_ += "</tr>\n";
  }
  text_ += "</table>\n";
}

void HtmlPage::add_picture(std::span<const std::byte> png, const std::string& caption) {
  text_ += fmt::format(
      R"(<figure><img alt="{1}" src="data:image/png;base64,{0}"><figcaption>{1}</figcaption></figure>)",
      base64(png), escaped(caption));
}

void HtmlPage::add_plot(const std::string& title, const std::string& across,
                        const std::vector<Curve>& curves) {
  std::vector<double> finite;
  std::size_t longest = 0;
  for (const Curve& curve : curves) {
    std::ranges::copy_if(curve.values, std::back_inserter(finite),
                         [](double value) { return std::isfinite(value); });
    longest = std::max(longest, curve.values.size());
  }
  if (finite.empty()) return;
  const Axis x(0, static_cast<double>(longest), 1, 90, 525);
  const Axis y(std::ranges::min(finite), std::ranges::max(finite), 0, 240, 10);
  text_ += fmt::format(
      R"(<figure><figcaption><b>{0}</b></figcaption><svg viewBox="0 0 540 280" role="img" aria-label="{0}">)",
      escaped(title));
  x.for_each_tick([&](double at, const std::string& label) {
    text_ += fmt::format(
        R"(<path d="M{0:.1f} 10V240" stroke="#ddd"/><text x="{0:.1f}" y="256" text-anchor="middle">{1}</text>)",
        at, label);
  });
  y.for_each_tick([&](double at, const std::string& label) {
    text_ += fmt::format(
        R"(<path d="M90 {0:.1f}H525" stroke="#ddd"/><text x="84" y="{0:.1f}" dy="4" text-anchor="end">{1}</text>)",
        at, label);
  });
  text_ += fmt::format(R"(<text x="308" y="275" text-anchor="middle">{}</text>)", escaped(across));
  std::string legend;
  for (std::size_t i = 0; i < curves.size(); ++i) {
    const char* colour = colours[i % colours.size()];
    if (!curves[i].values.empty()) text_ += draw_curve(curves[i].values, x, y, colour);
    if (!curves[i].name.empty())
      legend += fmt::format(R"(<span style="color:{}">&#9632;</span>&nbsp;{} )", colour,
                            escaped(curves[i].name));
  }
  text_ += fmt::format("</svg><div>{}</div></figure>\n", legend);
}

void HtmlPage::write(const Path& path) const { OutputFile(path).write(text_ + "</body></html>\n"); }

}  // namespace recko::io
