#include "core/pet/corrections/tables.hpp"

namespace recko::pet {

SinogramTable::SinogramTable(RowValues values, const Sinogram& sinogram, const CrystalTable& table)
    : values_(std::move(values)), bins_(sinogram) {
  for (const Crystal& crystal : table.crystals)
    in_sinogram_.push_back(crystal.ring * sinogram.crystals_per_ring + crystal.number);
}

double SinogramTable::at(Index frame, const Site& site) const {
  const auto [row, pairs, reversed] =
      bins_.find(in_sinogram_[site.first], in_sinogram_[site.second]);
  if (row < 0) return 0;
  if (!timed()) return values_.at(frame, row, 0) / static_cast<float>(pairs);
  const Sinogram& g = bins_.lines().sinogram();
  const double width = g.tof_bin_ps * mm_per_ps;
  const double bin = std::floor(static_cast<double>(g.tof_bins) / 2 +
                                (reversed ? site.tof_mm : -site.tof_mm) / width);
  if (bin < 0 || bin >= static_cast<double>(g.tof_bins)) return 0;
  const float counts = values_.at(frame, row + static_cast<Index>(bin) * g.lines(), 0);
  return site.tof_width_mm * static_cast<float>(counts / (width * static_cast<double>(pairs)));
}

ListedFactors::ListedFactors(const Events& normalisation, const PairLines& lines) {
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
  for (const auto& [bin, factor] : listed) {
    bins_.push_back(bin);
    values_.push_back(factor);
  }
}

double ListedFactors::at(Index /*frame*/, const Site& site) const {
  const auto found = std::ranges::lower_bound(bins_, site.bin);
  return found != bins_.end() && *found == site.bin ? values_[found - bins_.begin()] : 0;
}

PairEfficiencies::PairEfficiencies(std::vector<float> crystals, const Sinogram* sinogram)
    : crystals_(std::move(crystals)) {
  if (sinogram != nullptr) bins_.emplace(*sinogram);
}

double PairEfficiencies::at(Index /*frame*/, const Site& site) const {
  if (!bins_) return crystals_[site.first] * crystals_[site.second];
  const auto pairs = static_cast<float>(bins_->pairs_in(site.bin));
  float mean = 0;
  bins_->for_each_pair(site.bin,
                       [&](Index a, Index b) { mean += crystals_[a] * crystals_[b] / pairs; });
  return mean;
}

void apply_own_factors(const PairLines& lines, const EventRows& rows, std::span<const float> own,
                       bool own_has_efficiency, std::span<float> factors) {
  for_each_range("pet::corrections::own", std::ssize(factors), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      if (own_has_efficiency && factors[row] > 0) factors[row] = 1;
      if (!own.empty()) factors[row] *= own[rows.events[row]];
      if (!lines.line(rows.pairs[row])) factors[row] = 0;
    }
  });
}

}  // namespace recko::pet
