#include "core/pet/scatter/scatter_model.hpp"

#include "core/base/error.hpp"
#include "core/pet/image/resample.hpp"

namespace recko::pet {
namespace {

/// Little scatter comes from further beyond the scanner's ends than this part of its radius.
constexpr double reach_beyond_ends = 0.6;

MuMap coarse_body(const MuMap& map, const CoarseDetectors& detectors, double voxel_mm) {
  const Grid& grid = map.grid;
  const double reach = reach_beyond_ends * detectors.radius_mm();
  const double first_z = detectors.z_mm()[0] - reach;
  const double last_z = detectors.z_mm()[1] + reach;
  const DenseVoxels body = voxels_above(map, least_body_mu, first_z, last_z);
  if (body.count == 0)
    fail(Status::data,
         "the mu map has no tissue in or near the scanner, so there is no scatter to estimate");
  const double volume =
      static_cast<double>(body.count) * grid.voxel_mm[0] * grid.voxel_mm[1] * grid.voxel_mm[2];
  Point low = moved(grid.centre(body.low), -0.5, grid.voxel_mm);
  Point high = moved(grid.centre(body.high), 0.5, grid.voxel_mm);
  low[2] = std::max(low[2], first_z);
  high[2] = std::min(high[2], last_z);
  const double longest = std::ranges::max(difference(high, low));
  if (voxel_mm > 0 && (voxel_mm < longest / 200 || volume / std::pow(voxel_mm, 3) > 2e5))
    fail(Status::usage,
         "scatter.voxel_mm is too small: it may give 200,000 points, and 200 across the body");
  const Grid coarse = grid_over(
      low, high, (voxel_mm > 0 ? voxel_mm : std::max(longest / 100, std::cbrt(volume / 2000))) / 2);
  return {coarse, resampled(grid, map.values, coarse)};
}

}  // namespace

ScatterModel::ScatterModel(Place place, const Lines& lines, const MuMap& map,
                           const Options& options)
    : place_(place),
      options_(options),
      detectors_(lines, options.detectors, options.with_depth),
      body_(coarse_body(map, detectors_, options.voxel_mm)),
      single_(place, detectors_, body_, options.window, options.tof_sigma_mm) {}

ScatterTable ScatterModel::simulate(const Grid& grid, std::span<const float> activity,
                                    std::optional<MultipleScatter>& multiple) const {
  const Profiled region("pet::scatter::simulate");
  const std::vector<float> coarse = resampled(grid, activity, body_.grid);
  ScatterTable table = single_.simulate(coarse);
  if (!options_.multiple || std::ranges::max(coarse) == 0) return table;
  if (!multiple)
    multiple = fit_multiple_scatter(
        detectors_, table,
        {place_, detectors_.table(), &body_, options_.window, body_.grid, coarse});
  add_multiple_scatter(detectors_, *multiple, table);
  return table;
}

}  // namespace recko::pet
