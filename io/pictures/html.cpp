#include "io/pictures/html.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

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
figure.picture { width: auto }
figure[hidden] { display: none }
img, svg, canvas { max-width: 100%; height: auto }
.controls { display: flex; flex-wrap: wrap; gap: .4em 1.6em; margin: .6em 0 }
.controls input[type=number] { width: 7em }
.controls input[type=range] { vertical-align: middle }
canvas { cursor: crosshair; vertical-align: top }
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

/// What follows "<svg" in an SVG file, with a prefix on its ids, which a page's pictures all share.
std::string inline_svg(std::string svg, const std::string& prefix) {
  for (const std::string_view mark : {" id=\"", "href=\"#", "url(#"}) {
    for (auto at = svg.find(mark); at != std::string::npos; at = svg.find(mark, at + 1))
      svg.insert(at + mark.size(), prefix);
  }
  return svg.substr(svg.find("<svg") + 4);
}

}  // namespace

std::string base64(std::string_view bytes) {
  std::string text(4 * ((bytes.size() + 2) / 3), '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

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
      R"(<figure class="picture"><img alt="{1}" src="data:image/png;base64,{0}"><figcaption>{1}</figcaption></figure>)",
      base64(png), escaped(caption));
}

void HtmlPage::add_plot(const std::string& title, const std::string& across,
                        const std::vector<Curve>& curves, bool shows_zero) {
  // Cairo turns letters into shapes, so the title and the legend are the page's own text.
  Chart chart{"", across, ""};
  chart.shows_zero = shows_zero;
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
      escaped(title),
      inline_svg(draw_chart(chart, Drawing::Kind::svg), fmt::format("plot{}-", ++plots_)), legend);
}

void HtmlPage::add_program(std::string_view script, const std::string& json) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(script.data()), script.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  allowed_ += fmt::format("; script-src 'sha256-{}'", base64(digest));
  text_ += R"(<script type="application/json">)";
  for (const char c : json) c == '<' ? text_.append("\\u003c") : text_.append(1, c);
  text_ += fmt::format("</script><script>{}</script>\n", script);
}

void HtmlPage::write(const Path& path) const {
  OutputFile file(path);
  file.write(fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="generator" content="{2}">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'{3}">
<title>{0}</title><style>{1}</style></head><body>
<h1>{0}</h1>
)",
                         escaped(title_), style, written_by(), allowed_));
  file.write(text_);
  file.write(std::string_view("</body></html>\n"));
}

}  // namespace recko::io
