
#include "app/jobs/pet/scan/setup.hpp"
#include "core/pet/models/models.hpp"
#include "core/pet/scanner/usual_grid.hpp"

namespace recko::pet {
namespace {

Tube tube_from(const Run& run, const Lines& lines, const Grid& grid) {
  const MatrixSettings& keys = run.settings.matrix;
  const double fwhm = run.resolved.get_or(
      keys.tube_fwhm_mm, std::max(lines.line_spacing_mm(), 1.5 * std::ranges::max(grid.voxel_mm)));
  const double radius = run.resolved.get_or(keys.tube_radius_mm, 0.85 * fwhm);
  const double least = std::ranges::max(grid.voxel_mm) / std::sqrt(2.0);
  if (radius < least) {
    (keys.tube_radius_mm ? keys.tube_radius_mm : keys.tube_fwhm_mm)
        .refuse(fmt::format(
            "makes the tube's radius {:g} mm, and under {:.3g} mm it would pass between "
            "the voxels' centres; "
            "widen it, or use the ray model",
            radius, least));
  }
  if (radius > 5 * fwhm) keys.tube_radius_mm.refuse("may be at most 5 times the FWHM");
  return {fwhm, radius};
}

const PairLines& crystals_with_depth(const Settings& settings, const Lines& lines) {
  const MatrixSettings& keys = settings.matrix;
  const auto* pairs = dynamic_cast<const PairLines*>(&lines);
  if (pairs == nullptr)
    keys.model.refuse(
        R"(can be "detector" only for pairs of crystals; for a sinogram use "ray" with matrix.rays)");
  if (pairs->table().clusters > 0)
    keys.model.refuse(R"(cannot be "detector" for events of several lines)");
  if (std::ranges::count(pairs->table().crystals, 0.0, &Crystal::depth_mm) > 0)
    settings.scanner.crystal_depth_mm.refuse("is needed for the detector model");
  return *pairs;
}

}  // namespace

ModelKind model_kind_from(const Run& run, const Geometry& geometry) {
  using enum ModelKind;
  const MatrixSettings& keys = run.settings.matrix;
  const bool shapes_tube =
      std::holds_alternative<Scanner>(geometry) && (keys.tube_fwhm_mm || keys.tube_radius_mm);
  const bool is_sinogram = std::holds_alternative<Sinogram>(geometry);
  const bool has_blocks = is_sinogram && std::get<Sinogram>(geometry).has_blocks();
  const ModelKind kind = run.resolved.get_or(keys.model, has_blocks    ? ray
                                                         : is_sinogram ? stir
                                                         : shapes_tube ? tube
                                                                       : aperture);
  if (kind == stir && has_blocks) keys.model.refuse(R"(cannot be "stir" for a scanner of blocks)");
  if (kind == aperture && is_sinogram)
    keys.model.refuse(R"(can be "aperture" only for pairs of crystals)");
  if (kind != aperture && keys.solid_angle.is(true))
    keys.solid_angle.refuse("applies only to the aperture model");
  return kind;
}

bool replaces_own_normalisation(const Settings& settings, const Events& events) {
  return events.is_normalised && (settings.data.normalisation || !settings.reconstructs);
}

bool is_normalised(const Settings& settings, const Events* events) {
  const DataSettings& keys = settings.data;
  if (keys.normalisation) return !keys.is_fitted;
  if (events != nullptr && events->is_normalised && settings.reconstructs) return true;
  // For a list, the events' own factors are matched by a sensitivity, or else by the deck's.
  if (events != nullptr && events->has_efficiency &&
      (events->kind != Events::Kind::list || (keys.sensitivity && !keys.efficiencies)))
    return true;
  // No scanner counts in fractions, so such a histogram has been corrected.
  const auto is_fraction = [](float counts) { return counts != std::floor(counts); };
  if (events != nullptr && events->kind == Events::Kind::histogram &&
      std::ranges::any_of(events->counts, is_fraction))
    return true;
  if (!keys.multiplicative) return false;
  const io::Location location(*keys.multiplicative);
  return !io::is_hdf5(location.path) || !io::Hdf5File(location.path, io::Hdf5File::Mode::read)
                                             .text(location.object_or("/multiplicative"), "lacks");
}

BuiltModel model_from(const Run& run, ModelKind kind, const Lines& lines, const Grid& grid,
                      const SolidAngle* solid_angle, double wider_mm) {
  using enum ModelKind;
  const MatrixSettings& keys = run.settings.matrix;
  const auto* sinogram = dynamic_cast<const SinogramLines*>(&lines);
  const auto* pairs = dynamic_cast<const PairLines*>(&lines);
  BuiltModel model{nullptr, fmt::format("{} model", model_names[static_cast<int>(kind)]),
                   stir_radius(grid)};
  if (kind == tube && keys.rays) keys.rays.refuse("does not apply to the tube model");
  if (kind != ray && kind != aperture && *keys.axial_rays > 1)
    keys.axial_rays.refuse("applies only to the ray and aperture models");
  const Index usual = kind == aperture   ? divide_up(usual_rays(*pairs, grid), *keys.axial_rays)
                      : kind == detector ? 48
                                         : 1;
  const Index across = kind == tube ? 1 : run.resolved.get_or(keys.rays, usual);
  const RayCounts rays{static_cast<int>(across), static_cast<int>(*keys.axial_rays)};
  if (rays.across * rays.along > 1)
    model.description += fmt::format(" with {}{} rays", rays.across,
                                     rays.along > 1 ? fmt::format(" x {}", rays.along) : "");
  if (kind == stir) {
    if (sinogram == nullptr)
      keys.model.refuse(
          R"(can be "stir" only for a sinogram; use "aperture", "ray", "tube" or "detector")");
    model.rows = stir_model(*sinogram, grid, rays.across);
    return model;
  }
  const double fov = model.field_mm =
      run.resolved.get_or(keys.fov_radius_mm, usual_field_mm(lines)) + wider_mm;
  model.description += fmt::format(" within {:g} mm of the axis", fov);
  if (kind == ray) model.rows = ray_model(lines, grid, fov, rays);
  if (kind == aperture) {
    model.rows = aperture_model(*pairs, grid, fov, rays.across * rays.along, solid_angle);
    model.description += solid_angle != nullptr ? fmt::format(", and solid angles for {:g}/mm",
                                                              pairs->table().attenuation_per_mm)
                                                : ", and no solid angles";
  }
  if (kind == detector)
    model.rows = detector_model(crystals_with_depth(run.settings, lines), grid, fov, rays.across);
  if (kind == tube) {
    const Tube shape = tube_from(run, lines, grid);
    model.description +=
        fmt::format(", FWHM {:g} mm, radius {:g} mm", shape.fwhm_mm, shape.radius_mm);
    model.rows = tube_model(lines, grid, fov, shape);
  }
  return model;
}

}  // namespace recko::pet
