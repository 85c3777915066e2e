#include "app/jobs/pet/scan/setup.hpp"
#include "core/base/format.hpp"
#include "core/pet/scanner/usual_grid.hpp"

namespace recko::pet {
namespace {

std::optional<Grid> grid_of_other_image(const Settings& settings) {
  for (const File& key : {settings.phantom.file, settings.solver.initial}) {
    if (!key || key.is("fbp") || io::format_of(io::Location(*key).path).lacks_grid) continue;
    if (const io::Image image = any_image_from(settings, key, {}); image.has_spacing)
      return image.grid;
  }
  return std::nullopt;
}

Grid grid_from_keys(const ImageSettings& keys, std::optional<Grid> usual) {
  const auto& shape = keys.shape;
  if (!usual) shape.refuse("is needed, with image.voxel_size_mm, or else image.like");
  Grid grid = *usual;
  grid.voxel_mm = keys.voxel_size_mm.value_or(grid.voxel_mm);
  for (int axis = 0; axis < 3; ++axis) {
    grid.shape[axis] = shape ? static_cast<Index>((*shape)[axis])
                             : voxels_across(usual->extent(axis), grid.voxel_mm[axis]);
  }
  if (!shape && !keys.voxel_size_mm) return *usual;
  return Grid::centred(grid.shape, grid.voxel_mm);
}

}  // namespace

Grid grid_from(const Settings& settings, const Geometry& geometry, const io::Matrix& stored) {
  const ImageSettings& keys = settings.image;
  // A matrix that knows nothing of its image gives a line of voxels.
  const bool has_grid = stored.grid && stored.grid->shape != Shape{stored.rows->columns(), 1, 1};
  Grid grid;
  if (keys.like) {
    grid = grid_like(settings);
  } else if (has_grid) {
    grid = grid_from_keys(keys, stored.grid);
  } else {
    auto usual = keys.shape && keys.voxel_size_mm ? Grid{} : grid_of_other_image(settings);
    if (!usual && stored.rows) usual = Grid::centred({stored.rows->columns(), 1, 1}, {1, 1, 1});
    const bool from_image = usual && !keys.shape && !keys.voxel_size_mm;
    const auto of_scanner = usual ? std::nullopt : usual_grid(geometry);
    grid = grid_from_keys(keys, usual ? usual : of_scanner);
    const auto* table = std::get_if<CrystalTable>(&geometry);
    if (of_scanner && !keys.shape) {
      for (int axis = 0; axis < 3 && keys.voxel_size_mm; ++axis)
        grid.origin_mm[axis] += of_scanner->middle(axis);
    } else if (table != nullptr && !from_image) {
      grid.origin_mm[2] += axial_middle(*table);
    }
  }
  if (keys.centre_mm) {
    grid = Grid::centred(grid.shape, grid.voxel_mm);
    for (int axis = 0; axis < 3; ++axis) grid.origin_mm[axis] += (*keys.centre_mm)[axis];
  }
  if (!grid.valid()) {
    const double voxels = static_cast<double>(grid.shape[0]) * static_cast<double>(grid.shape[1]) *
                          static_cast<double>(grid.shape[2]);
    fail(Status::data,
         "the image would have {:.3g} voxels, and need {} of memory for one copy; the limit is {} "
         "voxels",
         voxels, format_bytes(4 * voxels), format_count(max_voxels));
  }
  if (stored.rows &&
      (grid.voxels() != stored.rows->columns() || (has_grid && grid.shape != stored.grid->shape))) {
    fail(Status::data,
         "{}: the matrix has {} columns{}, but the deck's image is {}, which makes {}",
         *settings.matrix.file, stored.rows->columns(),
         has_grid ? " for " + format_grid(*stored.grid) : "", format_grid(grid), grid.voxels());
  }
  if (stored.grid && !stored.model.empty() && !grid.matches(*stored.grid)) {
    fail(Status::data, "{}: the matrix was built for {}, but the deck's image is {}",
         *settings.matrix.file, format_grid(*stored.grid), format_grid(grid));
  }
  return grid;
}

}  // namespace recko::pet
