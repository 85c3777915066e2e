// Whether the counts show activity outside the image.

#include "app/jobs/pet/scan/scan.hpp"
#include "core/pet/scanner/usual_grid.hpp"

namespace recko::pet {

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
