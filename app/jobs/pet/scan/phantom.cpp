#include "app/jobs/pet/scan/setup.hpp"
#include "core/pet/image/nema_phantom.hpp"

namespace recko::pet {

Phantom phantom_from(const Run& run, const Grid& grid) {
  const PhantomSettings& keys = run.settings.phantom;
  Phantom phantom;
  phantom.kind = run.resolved.get_or(keys.kind, Phantom::Kind::derenzo);
  const bool sphere = phantom.kind == Phantom::Kind::sphere;
  phantom.centre_mm =
      run.resolved.get_or(keys.centre_mm, {grid.middle(0), grid.middle(1), grid.middle(2)});
  if (phantom.kind == Phantom::Kind::nema_iq) {
    refuse_any({keys.radius_mm, keys.length_mm, keys.rod_diameters_mm},
               "does not apply to NEMA's phantom, whose sizes are fixed");
    phantom.radius_mm = nema::large_radius_mm;
    phantom.length_mm = 2 * nema::long_end_mm;
    phantom.ratio = run.resolved.get_or(keys.ratio, 4);
    return phantom;
  }
  refuse_any({keys.ratio}, R"(is only for kind = "nema-iq")");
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

}  // namespace recko::pet
