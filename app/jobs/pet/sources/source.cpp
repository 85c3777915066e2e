#include "app/jobs/pet/sources/source.hpp"

#include <fmt/ranges.h>

#include "app/jobs/pet/scan/setup.hpp"
#include "core/pet/image/resample.hpp"

namespace recko::pet {

io::Image Source::whole() const {
  if (!shape) return image;
  const Point half = shape->reach_mm();
  const Grid grid = grid_over(moved(shape->centre_mm, -1, half), moved(shape->centre_mm, 1, half),
                              std::max(half[0] / 32, half[2] / 2048));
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
    if (phantom.kind == Phantom::Kind::nema_iq) source.identity += fmt::format("{}", phantom.ratio);
  }
  for (float& value : source.image.values) value = static_cast<float>(value * source.activity);
  source.image.units = inputs.units();
  return source;
}

}  // namespace recko::pet
