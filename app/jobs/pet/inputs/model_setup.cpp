#include "app/jobs/pet/inputs/model_setup.hpp"

#include "core/base/error.hpp"
#include "core/pet/models/models.hpp"

namespace recko::pet {
namespace {

Tube tube_from(io::Deck& deck, const Lines& lines, const Grid& grid) {
  const double fwhm =
      deck.get_or("matrix.tube_fwhm_mm",
                  std::max(lines.line_spacing_mm(), 1.5 * std::ranges::max(grid.voxel_mm)));
  const double radius = deck.get_or("matrix.tube_radius_mm", 0.85 * fwhm);
  const double least = std::ranges::max(grid.voxel_mm) / std::sqrt(2.0);
  if (radius < least) {
    deck.refuse(
        deck.given("matrix.tube_radius_mm") ? "matrix.tube_radius_mm" : "matrix.tube_fwhm_mm",
        fmt::format("makes the tube's radius {:g} mm, and under {:.3g} mm it would pass between "
                    "the voxels' centres; "
                    "widen it, or use the ray model",
                    radius, least));
  }
  if (radius > 5 * fwhm) deck.refuse("matrix.tube_radius_mm", "may be at most 5 times the FWHM");
  return {fwhm, radius};
}

const PairLines& crystals_with_depth(const io::Deck& deck, const Lines& lines) {
  const auto* pairs = dynamic_cast<const PairLines*>(&lines);
  if (pairs == nullptr)
    deck.refuse(
        "matrix.model",
        R"(can be "detector" only for pairs of crystals; for a sinogram use "ray" with matrix.rays)");
  if (pairs->table().clusters > 0)
    deck.refuse("matrix.model", R"(cannot be "detector" for events of several lines)");
  if (std::ranges::count(pairs->table().crystals, 0.0, &Crystal::depth_mm) > 0)
    deck.refuse("scanner.crystal_depth_mm", "is needed for the detector model");
  return *pairs;
}

}  // namespace

BuiltModel model_from(io::Deck& deck, const Geometry& geometry, const Lines& lines,
                      const Grid& grid) {
  const auto* sinogram = dynamic_cast<const SinogramLines*>(&lines);
  const auto name =
      deck.get_or<std::string>("matrix.model", sinogram != nullptr                         ? "stir"
                                               : std::holds_alternative<Scanner>(geometry) ? "tube"
                                                                                           : "ray");
  BuiltModel model{nullptr, name, name + " model"};
  if (name == "tube" && deck.given("matrix.rays"))
    deck.refuse("matrix.rays", "does not apply to the tube model");
  if (name != "ray" && deck.get<Index>("matrix.axial_rays") > 1)
    deck.refuse("matrix.axial_rays", "applies only to the ray model");
  const RayCounts rays{name == "tube" ? 1
                                      : static_cast<int>(deck.get_or<Index>(
                                            "matrix.rays", name == "detector" ? 48 : 1)),
                       static_cast<int>(deck.get<Index>("matrix.axial_rays"))};
  if (rays.across * rays.along > 1)
    model.description += fmt::format(" with {}{} rays", rays.across,
                                     rays.along > 1 ? fmt::format(" x {}", rays.along) : "");
  if (name == "stir") {
    if (sinogram == nullptr)
      deck.refuse("matrix.model",
                  R"(can be "stir" only for a sinogram; use "ray", "tube" or "detector")");
    model.rows = stir_model(*sinogram, grid, rays.across);
    return model;
  }
  const double fov = deck.get_or("matrix.fov_radius_mm", lines.bore_radius_mm());
  model.description += fmt::format(" within {:g} mm of the axis", fov);
  if (name == "ray") model.rows = ray_model(lines, grid, fov, rays);
  if (name == "detector")
    model.rows = detector_model(crystals_with_depth(deck, lines), grid, fov, rays.across);
  if (name == "tube") {
    const Tube tube = tube_from(deck, lines, grid);
    model.description +=
        fmt::format(", FWHM {:g} mm, radius {:g} mm", tube.fwhm_mm, tube.radius_mm);
    model.rows = tube_model(lines, grid, fov, tube);
  }
  return model;
}

}  // namespace recko::pet
