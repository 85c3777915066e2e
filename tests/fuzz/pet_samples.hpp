#pragma once

#include "io/pet/formats.hpp"
#include "io/pet/matrices/stored_rows.hpp"
#include "tests/fuzz/dice.hpp"
#include "tests/fuzz/target.hpp"

namespace recko::fuzz {

inline std::vector<float> random_values(Dice& dice, Index count) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(dice.real());
  return values;
}

/// Its lengths are multiples of 1/8 mm, which every format holds exactly.
inline io::Image random_image(Dice& dice) {
  Grid grid;
  for (int axis = 0; axis < 3; ++axis) {
    grid.shape[axis] = dice.between(1, 4);
    grid.voxel_mm[axis] = static_cast<double>(dice.between(1, 40)) / 8;
    grid.origin_mm[axis] = static_cast<double>(dice.between(-400, 400)) / 8;
  }
  return {grid, random_values(dice, grid.voxels())};
}

inline io::Bins random_sinogram(Dice& dice) {
  pet::Sinogram g;
  for (Index d = -dice.below(2); d <= 1; ++d) g.segments.push_back({d, d, dice.between(1, 2)});
  g.views = dice.between(1, 3);
  g.tangential_positions = dice.between(1, 3);
  g.view_is_slower = dice.coin();
  g.rings = dice.between(2, 9);
  g.crystals_per_ring = dice.between(8, 99);
  g.radius_mm = dice.real();
  g.ring_spacing_mm = dice.real();
  g.arc_corrected = dice.coin();
  g.bin_size_mm = dice.real();
  g.tof_bins = 1 + 2 * dice.below(2);
  if (g.tof_bins > 1) g.tof_bin_ps = g.tof_fwhm_ps = 250;
  return {random_values(dice, g.rows()), 1, false, g};
}

inline io::Matrix random_matrix(Dice& dice) {
  const Grid grid = Grid::centred({dice.between(1, 4), 3, 2}, {0.5, 1, 2});
  std::vector<Index> starts{0};
  std::vector<io::EntryPair> pairs;
  for (Index rows = dice.between(2, 6); rows > 0; --rows) {
    for (Index column = dice.below(9); column < grid.voxels(); column += dice.between(1, 9))
      pairs.push_back({static_cast<std::uint32_t>(column), static_cast<float>(dice.real())});
    starts.push_back(std::ssize(pairs));
  }
  auto file = std::make_unique<io::ScratchFile>();
  file->write(0, std::as_bytes(std::span(pairs)));
  return {std::make_unique<io::StoredRows>("sample", starts, grid.voxels(), starts.back(),
                                           io::paired_entries(std::move(file), 0)),
          {},
          grid};
}

/// Rings of crystals, numbered ring by ring.
inline pet::CrystalTable sample_rings(int rings, int around) {
  pet::CrystalTable table;
  for (int i = 0; i < rings * around; ++i) {
    pet::Crystal& crystal = table.crystals.emplace_back();
    crystal.ring = i / around;
    crystal.number = i % around;
  }
  return table;
}

inline std::string safir_file(const std::vector<std::uint64_t>& words) {
  std::string header = "SAFIR CListModeData";
  header.resize(32);
  return header + bytes_of(words);
}

}  // namespace recko::fuzz
