#include "app/jobs/pet/scan/scan.hpp"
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

std::optional<Field> surroundings_for(const Run& run, const Scan& scan, const Lines& lines,
                                      const Motion* motion, Index size,
                                      const std::function<CountedLine(Index)>& item) {
  const auto* sinogram = std::get_if<Sinogram>(&scan.matrix.geometry);
  if (!run.settings.reconstructs || !*run.settings.image.outside || run.settings.solver.is_fbp() ||
      !scan.model || (sinogram != nullptr && !sinogram->has_lengths()))
    return std::nullopt;
  Field inner{scan.grid, scan.field_mm};
  const auto* pairs = dynamic_cast<const PairLines*>(scan.lines.get());
  if (pairs != nullptr && pairs->table().min_angle_deg > 0) {
    // No line passes activity that is beyond the limit, but it gives the last lines counts.
    inner.radius_mm =
        std::min(inner.radius_mm,
                 furthest_line_mm(*pairs) - pairs->line_spacing_mm() - scan.grid.voxel_mm[0] / 2);
  }
  // What moves into view does so at the scanner's ends, where few counts are many.
  const bool moves = motion != nullptr && motion->moves_lines;
  const auto are_few = [&](const CountsOutside& counts) {
    return counts.outside <= (moves ? 0.0002 : 0.002) * counts.all ||
           counts.outside <= 4 * std::sqrt(counts.variance);
  };
  // This spares most runs the scanner's own grid, which takes a while for many crystals.
  Field whole{Grid::centred({1, 1, 1}, {1e7, 1e7, 1e7}), usual_field_mm(*scan.lines)};
  if (pairs != nullptr && are_few(counts_outside(inner, whole, lines, size, item)))
    return std::nullopt;
  const auto usual = whole_grid(scan.matrix.geometry);
  if (!usual) return std::nullopt;
  const Point travel = motion != nullptr && moves ? motion->travel_mm(*usual) : Point{};
  const Grid swept = grown(*usual, travel);
  whole = {swept, whole.radius_mm + std::hypot(travel[0], travel[1])};
  const CountsOutside counts = counts_outside(inner, whole, lines, size, item);
  if (are_few(counts)) return std::nullopt;
  whole.grid = grid_around(scan.grid, swept);
  if (whole.grid.shape == scan.grid.shape && scan.field_mm >= whole.radius_mm) return std::nullopt;
  if (!whole.grid.valid())
    run.settings.image.refuse(
        "is too thin to estimate the activity that lies outside it; make it larger");
  run.console.say(
      "outside: {:.1f}% of the counts pass the image by, so the activity around it is estimated "
      "first, on {}",
      100 * counts.outside / std::max(counts.all, counts.outside), format_grid(whole.grid));
  return whole;
}

}  // namespace recko::pet
