#include "app/jobs/pet/outputs/image_quality.hpp"

#include <fmt/ranges.h>

#include "app/jobs/pet/scan/setup.hpp"
#include "core/base/format.hpp"
#include "core/base/sampling.hpp"
#include "io/pet/pictures/view.hpp"
#include "io/pictures/chart.hpp"

namespace recko::pet {
namespace {

using nema::Figures;

io::Series circle_at(const Point& centre, double diameter, io::Colour colour) {
  io::Series circle{.name = "", .x = {}, .y = {}, .colour = colour};
  for (int i = 0; i <= 36; ++i) {
    circle.x.push_back(centre[0] + diameter / 2 * std::cos(i * std::numbers::pi / 18));
    circle.y.push_back(centre[1] + diameter / 2 * std::sin(i * std::numbers::pi / 18));
  }
  return circle;
}

io::Chart chart_of(const nema::Regions& regions, const io::Image& image) {
  constexpr io::Colour blue{80, 190, 255};
  constexpr io::Colour green{60, 230, 140};
  const Shape at{0, 0, image.grid.nearest(2, regions.centre_mm[2])};
  io::Chart chart{fmt::format("The regions, at z = {:.1f} mm", image.grid.centre(at)[2]), "x (mm)",
                  "y (mm)"};
  chart.map = io::slice_of(image, image.frames() - 1, io::view_planes[0], at);
  chart.y = {chart.map->y.high, chart.map->y.low};
  chart.to_scale = true;
  for (std::size_t i = 0; i < regions.spheres.size(); ++i)
    chart.series.push_back(circle_at(regions.spheres[i], nema::diameters_mm[i], blue));
  chart.series.push_back(circle_at(regions.centre_mm, nema::lung_circle_mm, blue));
  for (const Point& centre : regions.background)
    chart.series.push_back(circle_at(centre, nema::diameters_mm.back(), green));
  return chart;
}

}  // namespace

void ImageQuality::check(const Settings& settings, const Grid& grid) {
  if (!settings.nema_ratio) return;
  if (settings.phantom.given() && !settings.phantom.file)
    settings.nema_ratio.refuse(
        R"(is not for a simulated shape; kind = "nema-iq" has phantom.ratio)");
  const auto [shorter, longer] = std::minmax({grid.extent(0), grid.extent(1)});
  const Point& least = nema::least_extent_mm;
  if (longer < least[0] || shorter < least[1] || grid.extent(2) < least[2])
    settings.nema_ratio.refuse(fmt::format("needs an image of at least {} mm, but it is {}",
                                           fmt::join(least, " x "), format_grid(grid)));
}

std::optional<ImageQuality> ImageQuality::of(const Run& run, const io::Image& image) {
  const Grid& grid = image.grid;
  ImageQuality quality;
  std::optional<nema::Ring> known;
  if (run.settings.phantom.kind.is(Phantom::Kind::nema_iq)) {
    const Phantom phantom = phantom_from(run, grid);
    known = nema::Ring{phantom.centre_mm};
    quality.ratio_ = phantom.ratio;
  } else if (run.settings.nema_ratio) {
    quality.ratio_ = *run.settings.nema_ratio;
  } else {
    return std::nullopt;
  }
  std::vector<float> sum(grid.voxels());
  for (Index i = 0; i < std::ssize(image.values); ++i) sum[i % grid.voxels()] += image.values[i];
  const auto regions = nema::place_regions(grid, sum, known);
  if (!regions) {
    run.console.warn(
        "NEMA's figures are left out: the image must show the whole section of the phantom, with "
        "six hot spheres in order of size, and 20 mm to either side of them");
    return std::nullopt;
  }
  quality.regions_ = *regions;
  for (const Index z : regions->lung_planes)
    quality.lung_z_mm_.push_back(grid.centre({0, 0, z})[2]);
  quality.frames_.resize(image.frames());
  for_each_task("pet::nema::measure", image.frames(), [&](Index frame) {
    quality.frames_[frame] =
        nema::measure(grid, image.frame(frame), quality.regions_, quality.ratio_);
  });
  return quality;
}

std::vector<double> ImageQuality::means(std::array<double, 6> Figures::* figure) const {
  std::vector<double> sums(nema::diameters_mm.size());
  for (const Figures& frame : frames_) {
    for (std::size_t i = 0; i < sums.size(); ++i)
      sums[i] += 100 * (frame.*figure)[i] / static_cast<double>(frames_.size());
  }
  return sums;
}

std::vector<double> ImageQuality::lung_percents() const {
  std::vector<double> sums(lung_z_mm_.size());
  for (const Figures& frame : frames_) {
    for (std::size_t i = 0; i < sums.size(); ++i)
      sums[i] += 100 * frame.lung_residuals[i] / static_cast<double>(frames_.size());
  }
  return sums;
}

std::vector<std::vector<std::string>> ImageQuality::table() const {
  std::vector<std::vector<std::string>> rows{{"sphere (mm)"},
                                             {"contrast recovery (%)"},
                                             {"background variability (%)"},
                                             {"lung residual (%)"}};
  for (const double diameter : nema::diameters_mm) rows[0].push_back(fmt::format("{}", diameter));
  for (const double mean : means(&Figures::contrast_recovery))
    rows[1].push_back(fmt::format("{:.1f}", mean));
  for (const double mean : means(&Figures::background_variability))
    rows[2].push_back(fmt::format("{:.1f}", mean));
  rows[3].push_back(fmt::format("{:.1f}", mean_of(lung_percents())));
  rows[3].resize(rows[0].size());
  return rows;
}

void ImageQuality::write(io::Hdf5File& file, const io::Image& image) const {
  const auto write_rows = [&](const std::string& name, const auto& row_of) {
    std::vector<double> values;
    for (const Figures& frame : frames_)
      std::ranges::copy(std::invoke(row_of, frame), std::back_inserter(values));
    io::Dimensions extents{std::ssize(values) / image.frames()};
    if (image.framed) extents.insert(extents.begin(), image.frames());
    file.write<double>("/nema/" + name, values, extents);
  };
  write_rows("contrast_recovery", &Figures::contrast_recovery);
  write_rows("background_variability", &Figures::background_variability);
  write_rows("lung_residual", &Figures::lung_residuals);
  file.write("/nema/lung_z_mm", lung_z_mm_);
  file.write<double>("/nema/diameter_mm", nema::diameters_mm, {6});
  for (const auto& [name, centres] :
       {std::pair<const char*, std::span<const Point>>{"/nema/sphere_centres_mm", regions_.spheres},
        {"/nema/background_centres_mm", regions_.background}}) {
    std::vector<double> values;
    for (const Point& centre : centres) values.insert(values.end(), centre.begin(), centre.end());
    file.write<double>(name, values, {std::ssize(centres), 3});
  }
}

void ImageQuality::add_to(io::HtmlPage& page, const io::Image& image) const {
  page.add_heading("Image quality, by NEMA NU 2");
  page.add_paragraph(
      fmt::format("The spheres have {:g} times the background's activity.{}", ratio_,
                  frames_.size() > 1 ? " The figures are means over the frames." : ""));
  page.add_table(table());
  page.add_picture(io::draw_chart(chart_of(regions_, image), io::Drawing::Kind::png),
                   "The circles of the spheres, the lung and the background.");
  const std::vector diameters(nema::diameters_mm.begin(), nema::diameters_mm.end());
  page.add_plot("Contrast recovery (%)", "diameter (mm)",
                {{"", means(&Figures::contrast_recovery), diameters}});
  page.add_plot("Background variability (%)", "diameter (mm)",
                {{"", means(&Figures::background_variability), diameters}});
  page.add_plot("Lung residual (%)", "z (mm)", {{"", lung_percents(), lung_z_mm_}});
}

}  // namespace recko::pet
