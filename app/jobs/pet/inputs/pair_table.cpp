#include "app/jobs/pet/inputs/pair_table.hpp"

#include <numeric>

#include "core/base/error.hpp"

namespace recko::pet {

PairTable::PairTable(BinTable table, const PairLines& lines, Index frames) : lines_(&lines) {
  const auto* sinogram = std::get_if<Sinogram>(&table.bins.geometry);
  const Index rows = sinogram != nullptr ? sinogram->rows() : lines.rows();
  if (std::ssize(table.bins.values) == rows) table.bins.frames = 1;
  if (table.bins.rows() != rows)
    fail(Status::data, "{}: it has {} bins, but is no sinogram, and {} crystals make {} pairs",
         table.name, table.bins.rows(), lines.crystals(), lines.rows());
  if (table.bins.frames != frames)
    fail(Status::data, "{}: it has {} frames, but with these events {} takes {}", table.name,
         table.bins.frames, table.key, frames);
  values_ = {std::move(table.bins.values), frames};
  if (sinogram == nullptr) return;
  if (!SinogramPairs::possible(*sinogram))
    fail(Status::data,
         "{}: events cannot be looked up in a sinogram that is arc-corrected, or whose views do "
         "not divide the ring",
         table.name);
  sinogram_.emplace(*sinogram);
  if (timed() &&
      (table.key != "data.scatter" && table.key != "data.additive" && table.key != "data.randoms"))
    fail(Status::data, "{}: the factors of events cannot depend on the time of flight", table.name);
  if (timed() && sinogram->tof_bin_ps <= 0)
    fail(Status::data, "{}: it does not give the width of its time-of-flight bins", table.name);
  for (const Crystal& crystal :
       std::span(lines.table().crystals).first(lines.crystals() - lines.table().clusters)) {
    if (crystal.ring < 0 || crystal.ring >= sinogram->rings || crystal.number < 0 ||
        crystal.number >= sinogram->crystals_per_ring) {
      fail(
          Status::data,
          "{}: it is for {} rings of {} crystals, but the ring and the number of crystal {} are {}",
          table.name, sinogram->rings, sinogram->crystals_per_ring, in_sinogram_.size(),
          crystal.ring < 0 || crystal.number < 0
              ? "not known"
              : fmt::format("{} and {}", crystal.ring, crystal.number));
    }
    in_sinogram_.push_back(crystal.ring * sinogram->crystals_per_ring + crystal.number);
  }
}

PairTable::PairTable(const Events& normalisation, const PairLines& lines) : lines_(&lines) {
  std::vector<std::pair<Index, float>> listed;
  for (Index i = 0; i < normalisation.size(); ++i) {
    const auto members = [&](const std::uint32_t& crystal) {
      return crystal < Events::first_cluster
                 ? std::span(&crystal, 1)
                 : std::span(normalisation.clusters[crystal - Events::first_cluster]);
    };
    const auto firsts = members(normalisation.first[i]);
    const auto seconds = members(normalisation.second[i]);
    const float factor = normalisation.factors.empty() ? 1 : normalisation.factors[i];
    for (std::size_t k = 0; k < firsts.size(); ++k)
      listed.emplace_back(lines.row(firsts[k], seconds[k]),
                          factor / static_cast<float>(firsts.size()));
  }
  std::ranges::sort(listed);
  std::vector<Index>& rows = listed_.emplace();
  for (const auto& [row, factor] : listed) {
    rows.push_back(row);
    values_.values.push_back(factor);
  }
  values_.frames = 1;
}

float PairTable::at(Index frame, Index first, Index second, double tof_mm) const {
  if (listed_) {
    const auto found = std::ranges::lower_bound(*listed_, lines_->row(first, second));
    return found != listed_->end() && *found == lines_->row(first, second)
               ? values_.values[found - listed_->begin()]
               : 0;
  }
  if (!sinogram_) return values_.at(frame, lines_->row(first, second), 0);
  const auto [row, pairs, reversed] = sinogram_->find(in_sinogram_[first], in_sinogram_[second]);
  if (row < 0) return 0;
  if (!timed()) return values_.at(frame, row, 0) / static_cast<float>(pairs);
  const Sinogram& g = sinogram_->lines().sinogram();
  const double width = g.tof_bin_ps * mm_per_ps;
  const double bin =
      std::floor(static_cast<double>(g.tof_bins) / 2 + (reversed ? tof_mm : -tof_mm) / width);
  if (bin < 0 || bin >= static_cast<double>(g.tof_bins)) return 0;
  return static_cast<float>(values_.at(frame, row + static_cast<Index>(bin) * g.lines(), 0) /
                            (width * static_cast<double>(pairs)));
}

double PairTable::sum(Index frame) const {
  const Index size = std::ssize(values_.values) / values_.frames;
  return std::accumulate(values_.values.begin() + frame * size,
                         values_.values.begin() + (frame + 1) * size, 0.0);
}

}  // namespace recko::pet
