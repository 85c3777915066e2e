#include "app/commands/describe.hpp"

#include <fmt/core.h>

namespace recko {

std::string describe(const pet::Geometry& geometry) {
  if (const auto* g = std::get_if<pet::Sinogram>(&geometry)) {
    return fmt::format(
        "sinogram of {} bins ({} segments, {} views, {} tangential positions, {}arc-corrected{}); "
        "{} rings of {} crystals, {:g} mm apart, radius {}",
        g->rows(), g->segments.size(), g->views, g->tangential_positions,
        g->arc_corrected ? "" : "not ",
        g->tof_bins > 1
            ? fmt::format(", {} time-of-flight bins of {:g} ps", g->tof_bins, g->tof_bin_ps)
            : "",
        g->rings, g->crystals_per_ring, g->ring_spacing_mm,
        g->radius_mm > 0 ? fmt::format("{:g} mm", g->radius_mm) : "unknown");
  }
  if (const auto* g = std::get_if<pet::Scanner>(&geometry)) {
    return fmt::format("{} crystals ({} modules, {} across, {} rings, {} layer{}), radius {:g} mm",
                       g->crystals(), g->modules, g->across(), g->rings(), g->layers.size(),
                       g->layers.size() == 1 ? "" : "s", g->layers.front().radius_mm);
  }
  if (const auto* table = std::get_if<pet::CrystalTable>(&geometry)) {
    Point low{1e6, 1e6, 1e6};
    Point high{-1e6, -1e6, -1e6};
    for (const pet::Crystal& crystal : table->crystals) {
      const Point place{std::hypot(crystal.centre[0], crystal.centre[1]), crystal.centre[2],
                        static_cast<double>(crystal.layer)};
      for (int k = 0; k < 3; ++k)
        std::tie(low[k], high[k]) =
            std::pair(std::min(low[k], place[k]), std::max(high[k], place[k]));
    }
    return fmt::format(
        "table of {} crystals ({} with no efficiency) in {} layer{}, {:.5g} to {:.5g} mm from the "
        "axis, z from {:.5g} to {:.5g} mm",
        table->size() - table->clusters,
        std::ranges::count(table->crystals, 0.0, &pet::Crystal::efficiency), high[2] - low[2] + 1,
        high[2] > low[2] ? "s" : "", low[0], high[0], low[1], high[1]);
  }
  return "unknown";
}

}  // namespace recko
