#include "app/jobs/pet/bench/madpet_scan.hpp"

#include "core/pet/image/phantom.hpp"
#include "core/pet/models/models.hpp"
#include "core/pet/simulation/exact_projection.hpp"
#include "core/pet/simulation/simulation.hpp"

namespace recko::bench {
namespace {

pet::Scanner madpet_scanner(bool full_size) {
  pet::Scanner scanner = pet::madpet2();
  if (!full_size) {
    scanner.layers.resize(1);
    scanner.ring_gaps_mm.resize(3);
  }
  return scanner;
}

}  // namespace

MadpetScan::MadpetScan(bool full_size)
    : name(full_size ? "MADPET-II" : "MADPET-II, cut down"),
      grid(full_size ? pet::madpet2_grid()
                     : Grid::centred({140, 140, 20}, pet::madpet2_grid().voxel_mm)),
      lines(madpet_scanner(full_size)),
      matrix(pet::tube_model(lines, grid, lines.bore_radius_mm(), {2, 1.7})) {
  const pet::Phantom phantom{pet::Phantom::Kind::cylinder, {5, -3, 1}, 20, 6, {}};
  const Communicator alone;
  pet::ExactProjection exact(alone, projection(true), draw_phantom(phantom, grid));
  const pet::SimulationOptions options{.true_counts = 1e7};
  const std::vector<double>& sums = exact.finish();
  pet::draw_counts(sums, pet::image_scale(sums, options, data), options, data);
  for (float& counts : data.counts.values) counts += 1;
}

}  // namespace recko::bench
