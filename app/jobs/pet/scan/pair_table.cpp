#include "app/jobs/pet/scan/tables.hpp"

namespace recko::pet {

std::unique_ptr<Correction> table_for_pairs(const File& key, io::Bins bins, const PairLines& lines,
                                            Index frames) {
  const auto* sinogram = std::get_if<Sinogram>(&bins.geometry);
  const Index rows = sinogram != nullptr ? sinogram->rows() : lines.rows();
  if (std::ssize(bins.values) == rows) bins.frames = 1;
  if (bins.rows() != rows)
    fail(Status::data, "{}: it has {} bins, but is no sinogram, and {} crystals make {} pairs",
         *key, bins.rows(), lines.crystals(), lines.rows());
  if (bins.frames != frames)
    fail(Status::data, "{}: it has {} frames, but with these events {} takes {}", *key, bins.frames,
         key.name(), frames);
  RowValues values{std::move(bins.values), frames};
  if (sinogram == nullptr) return std::make_unique<LineTable>(std::move(values));
  if (!SinogramPairs::possible(*sinogram))
    fail(Status::data,
         "{}: events cannot be looked up in a sinogram that is arc-corrected, or whose views do "
         "not divide the ring",
         *key);
  if (sinogram->tof_bins > 1 && sinogram->tof_bin_ps <= 0)
    fail(Status::data, "{}: it does not give the width of its time-of-flight bins", *key);
  for (Index i = 0; i < lines.crystals() - lines.table().clusters; ++i) {
    const Crystal& crystal = lines.table().crystals[i];
    const bool named = crystal.ring >= 0 && crystal.number >= 0;
    if (named && crystal.ring < sinogram->rings && crystal.number < sinogram->crystals_per_ring)
      continue;
    fail(Status::data,
         "{}: it is for {} rings of {} crystals, but the ring and the number of crystal {} are {}",
         *key, sinogram->rings, sinogram->crystals_per_ring, i,
         named ? fmt::format("{} and {}", crystal.ring, crystal.number) : "not known");
  }
  return std::make_unique<SinogramTable>(std::move(values), *sinogram, lines.table());
}

}  // namespace recko::pet
