#include "app/jobs/pet/sources/source.hpp"

#include <fmt/ranges.h>

#include "app/jobs/pet/scan/setup.hpp"
#include "core/pet/image/resample.hpp"

namespace recko::pet {
namespace {

Phantom phantom_from(const Run& run, const Grid& grid) {
  const PhantomSettings& keys = run.settings.phantom;
  Phantom phantom;
  phantom.kind = run.resolved.get_or(keys.kind, Phantom::Kind::derenzo);
  const bool sphere = phantom.kind == Phantom::Kind::sphere;
  phantom.centre_mm =
      run.resolved.get_or(keys.centre_mm, {grid.middle(0), grid.middle(1), grid.middle(2)});
  phantom.radius_mm = run.resolved.get_or(
      keys.radius_mm,
      phantom.kind == Phantom::Kind::line
          ? grid.voxel_mm[0] / 2
          : 0.35 * std::min({grid.extent(0), grid.extent(1), grid.extent(sphere ? 2 : 0)}));
  if (!sphere) phantom.length_mm = run.resolved.get_or(keys.length_mm, 0.6 * grid.extent(2));
  if (phantom.kind != Phantom::Kind::derenzo) return phantom;

  std::vector<double> diameters{0.18, 0.15, 0.12, 0.1, 0.08, 0.06};
  for (double& diameter : diameters) diameter *= phantom.radius_mm;
  phantom.rod_diameters_mm = run.resolved.get_or(keys.rod_diameters_mm, diameters);
  const auto& rods = phantom.rod_diameters_mm;
  if (rods.empty() || rods.size() > 12 || std::ranges::min(rods) < phantom.radius_mm / 500) {
    keys.rod_diameters_mm.refuse("needs from 1 to 12 values, each at least 1/500 of the radius");
  }
  return phantom;
}

}  // namespace

io::Image Source::whole() const {
  if (!shape) return image;
  const double radius = shape->radius_mm;
  const Point half{radius, radius,
                   shape->kind == Phantom::Kind::sphere ? radius : shape->length_mm / 2};
  const Grid grid = grid_over(moved(shape->centre_mm, -1, half), moved(shape->centre_mm, 1, half),
                              std::max(radius / 32, half[2] / 2048));
  io::Image all{grid, draw_phantom(*shape, grid)};
  for (float& value : all.values) value *= static_cast<float>(activity);
  return all;
}

Source source_from(const Run& run, const Inputs& inputs) {
  const File& file = run.settings.phantom.file;
  Source source{{inputs.grid(), {}}, {}, run.settings.phantom.activity.value_or(1), {}};
  if (file) {
    source.image.values = image_from(run.settings, file, inputs.grid()).values;
    source.identity = to_text(Hash().add(source.image.values));
  } else {
    const Phantom& phantom = source.shape.emplace(phantom_from(run, inputs.grid()));
    source.image.values = draw_phantom(phantom, inputs.grid());
    source.identity = fmt::format("{} {:.4f} {:.4f} {:.4f} {:.4f}", static_cast<int>(phantom.kind),
                                  fmt::join(phantom.centre_mm, " "), phantom.radius_mm,
                                  phantom.length_mm, fmt::join(phantom.rod_diameters_mm, " "));
  }
  for (float& value : source.image.values) value = static_cast<float>(value * source.activity);
  source.image.units = inputs.units();
  return source;
}

}  // namespace recko::pet
