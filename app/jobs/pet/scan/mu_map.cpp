#include <future>

#include "app/jobs/pet/scan/scan.hpp"
#include "core/base/vectors.hpp"
#include "core/pet/corrections/coverage.hpp"
#include "core/pet/image/resample.hpp"

namespace recko::pet {
namespace {

/// At 511 keV, lung has 0.02/cm, water 0.096, bone 0.17, steel 0.66 and tungsten 2.6.
/// Returns the largest value, in 1/cm.
double check_plausible(const DataSettings& keys, const std::vector<float>& per_mm) {
  const std::string& name = *keys.mu_source();
  auto mean = std::async(std::launch::async, typical_mu, std::span(per_mm));
  const double largest = 10 * std::ranges::max(per_mm);
  if (largest == 0) fail(Status::data, "{}: the mu map is all zero", name);
  const double typical = 10 * mean.get();
  if (typical > 0.7 || largest > 3) {
    fail(Status::data,
         "{}: read in {}, the mu map is typically {:.3g}/cm and up to {:.3g}/cm, but water has "
         "0.096/cm; check data.attenuation_units, and that it is not a CT image or a mask",
         name, *keys.attenuation_units, typical, largest);
  }
  if (typical < 0.018 && !keys.attenuation_units.given() && !keys.ct && name != "phantom") {
    fail(
        Status::data,
        R"({}: read in 1/cm, the mu map is typically {:.3g}/cm, but water has 0.096/cm; set data.attenuation_units to "1/mm", or to "1/cm" if that is right)",
        name, typical);
  }
  return largest;
}

/// Of water in the shape of the phantom, in 1/cm. Its grid holds all of that.
io::Image mu_of_phantom(const Run& run, const Grid& grid) {
  const Settings& settings = run.settings;
  if (!settings.phantom.given() || settings.phantom.file)
    settings.data.attenuation.refuse(
        R"(can be "phantom" only with a shape in [phantom]; the result of such a simulation has the map as /attenuation)");
  refuse_any({settings.data.attenuation_units}, "does not apply to the phantom's own map");
  const Phantom phantom = phantom_from(run, grid);
  const Point half = phantom.reach_mm();
  const double voxel_mm = std::max(grid.voxel_mm[0], std::ranges::max(half) / 128);
  const Point reach = moved(half, 3 * voxel_mm, {1, 1, 1});
  const Grid own =
      grid_over(moved(phantom.centre_mm, -1, reach), moved(phantom.centre_mm, 1, reach), voxel_mm);
  io::Image image{own, draw_density(phantom, own)};
  for (float& value : image.values) value *= 0.096F;
  return image;
}

}  // namespace

void require_coverage(const File& key, const Scan& scan, const Data& data) {
  if (!scan.mu) return;
  const Grid& box = scan.mu->grid;
  const Coverage found = coverage_of(data.motion ? grown(box, data.motion->travel_mm(box)) : box,
                                     scan.grid, *scan.lines, data.measurement, data.bins());
  if (!found.misses_activity()) return;
  fail(Status::data,
       "{}: the mu map, {}, misses the activity: {}; check its origin and voxel size, or if there "
       "is only air, extend it with zeros",
       *key, format_grid(scan.mu->grid),
       found.missing > found.limit
           ? fmt::format("{:.0f}% of the counts are on lines that pass it by", 100 * found.missing)
           : fmt::format("beyond its end in {}{}, the counts are {:.0f}% as dense as within it",
                         found.is_high_end ? '+' : '-', "xyz"[found.axis],
                         100 * found.beyond_an_end));
}

std::optional<MuMap> mu_map_from(const Run& run, const Grid& grid, std::optional<ModelKind> model) {
  const DataSettings& keys = run.settings.data;
  const File& name = keys.mu_source();
  if (!name) return std::nullopt;
  io::Image image = name.is("phantom") ? mu_of_phantom(run, grid)
                                       : any_image_from(run.settings, name, grid, "/attenuation");
  if (image.frames() != 1)
    fail(Status::data, "{}: a mu map has one frame, not {}", *name, image.frames());
  if (!image.has_spacing) {
    if (image.grid.shape != grid.shape)
      fail(Status::data, "{}: it has no voxel size, and its shape is not the image's", *name);
    image.grid = grid;
  }
  if (keys.attenuation_units.is("1/cm")) {
    for (float& mu : image.values) mu /= 10;
  }
  const double largest = check_plausible(keys, image.values);
  for (int axis = 0; axis < 3; ++axis) {
    if (2 * std::abs(image.grid.middle(axis) - grid.middle(axis)) <
        image.grid.extent(axis) + grid.extent(axis))
      continue;
    fail(Status::data, "{}: the mu map, {}, lies wholly outside the image, {}", *name,
         format_grid(image.grid), format_grid(grid));
  }
  run.console.say("mu map: {}, up to {:.3g}/cm", format_grid(image.grid), largest);
  using enum DataSettings::AttenuationRule;
  const bool as_stir =
      model == ModelKind::stir && image.grid.matches(grid) &&
      run.resolved.get_or(keys.attenuation_rule,
                          fits_stir_rule(grid, image.values) ? stir : exact) == stir;
  return MuMap{as_stir ? grid : image.grid, std::move(image.values), as_stir};
}

}  // namespace recko::pet
