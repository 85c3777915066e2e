#include "io/pictures/html.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "io/hdf5/recko_file.hpp"
#include "io/pictures/chart.hpp"

namespace recko::io {
namespace {

constexpr const char* style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 1120px; margin: 2em auto; padding: 0 1em }
h2 { margin-top: 1.6em; border-bottom: 1px solid #ccc }
table { border-collapse: collapse; display: block; overflow-x: auto; font-variant-numeric: tabular-nums }
th, td { padding: .2em 1.4em .2em 0; text-align: left; vertical-align: top; overflow-wrap: anywhere }
th { border-bottom: 1px solid #888 }
figure { display: inline-block; vertical-align: top; margin: 0 1em 1em 0; width: 540px; max-width: 100% }
img, svg { max-width: 100%; height: auto }
pre { background: #f4f4f4; padding: 1em; overflow-x: auto }
)";

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    result += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return result;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    unsigned word = 0;
    for (std::size_t i = at; i < at + 3; ++i)
      word = word << 8U | (i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0);
    for (unsigned k = 0; k < 4; ++k)
      text += at + k <= bytes.size() ? digits[(word >> (18 - 6 * k)) & 63U] : '=';
  }
  return text;
}

/// What follows "<svg" in an SVG file, with a prefix on its ids, which a page's pictures all share.
std::string inline_svg(std::string svg, const std::string& prefix) {
  for (const std::string_view mark : {" id=\"", "href=\"#", "url(#"}) {
    for (auto at = svg.find(mark); at != std::string::npos; at = svg.find(mark, at + 1))
      svg.insert(at + mark.size(), prefix);
  }
  return svg.substr(svg.find("<svg") + 4);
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

void HtmlPage::add_picture(const std::string& png, const std::string& caption) {
  text_ += fmt::format(
      R"(<figure><img alt="{1}" src="data:image/png;base64,{0}"><figcaption>{1}</figcaption></figure>)",
      base64(png), escaped(caption));
}

void HtmlPage::add_plot(const std::string& title, const std::string& across,
                        const std::vector<Curve>& curves) {
  // Cairo turns letters into shapes, so the title and the legend are the page's own text.
  Chart chart{"", across, ""};
  std::string legend;
  bool any_finite = false;
  for (const auto& [name, values, places] : curves) {
    if (!name.empty())
      legend += fmt::format(R"(<span style="color:#{:02x}">&#9632;</span>&nbsp;{} )",
                            fmt::join(series_colour(chart.series.size()), ""), escaped(name));
    Series& series = chart.series.emplace_back();
    if (values.size() <= 40) series.style = Series::Style::line_and_points;
    const std::size_t stride = values.size() / 1000 + 1;
    for (std::size_t i = (values.size() - 1) % stride; i < values.size(); i += stride) {
      series.x.push_back(places.empty() ? static_cast<double>(i + 1) : places[i]);
      series.y.push_back(values[i]);
      any_finite |= std::isfinite(values[i]);
    }
  }
  if (!any_finite) return;
  text_ += fmt::format(
      R"(<figure><figcaption><b>{0}</b></figcaption><svg role="img" aria-label="{0}"{1}<div>{2}</div></figure>
)",
      escaped(title), inline_svg(chart_as_svg(chart), fmt::format("plot{}-", ++plots_)), legend);
}

void HtmlPage::write(const Path& path) const { OutputFile(path).write(text_ + "</body></html>\n"); }

}  // namespace recko::io
