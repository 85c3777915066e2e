#include "core/pet/corrections/mmr.hpp"

#include <numeric>

namespace recko::pet {
namespace {

constexpr Index mmr_rings = 64;
constexpr Index mmr_around = 504;
constexpr Index mmr_positions = 344;
constexpr Index buckets_around = 28;

}  // namespace

MmrFactors::MmrFactors(MmrComponents components, const Sinogram* sinogram)
    : components_(std::move(components)), axial_(mmr_rings * mmr_rings) {
  if (sinogram != nullptr) bins_.emplace(*sinogram);
  const SinogramPairs planes(mmr_sinogram(11));
  for (Index i = 0; i < std::ssize(axial_); ++i) {
    const Index row =
        planes.find(i / mmr_rings * mmr_around, i % mmr_rings * mmr_around + mmr_around / 2).row;
    if (row >= 0) axial_[i] = 1 / components_.axial[row / (mmr_positions * mmr_around / 2)];
  }
}

double MmrFactors::of_pair(Index first, Index second) const {
  if (view_and_position(first, second, mmr_around)[0] >= mmr_around / 2) std::swap(first, second);
  const auto [view, position] = view_and_position(first, second, mmr_around);
  const Index j = position + mmr_positions / 2;
  if (j < 0 || j >= mmr_positions) return 0;
  const Index a = first / mmr_around;
  const Index b = second / mmr_around;
  return components_.geometric[(a + b) * mmr_positions + j] *
         components_.interference[9 * j + view % 9] * axial_[a * mmr_rings + b];
}

double MmrFactors::at(Index /*frame*/, const Site& site) const {
  if (!bins_) return of_pair(site.first, site.second);
  double sum = 0;
  bins_->for_each_pair(site.bin, [&](Index first, Index second) { sum += of_pair(first, second); });
  return sum / std::max(1.0, static_cast<double>(bins_->pairs_in(site.bin)));
}

LiveLog live_log_of(const SinglesLog& singles, const std::function<double(Index, double)>& alive) {
  constexpr double blocks_in_bucket = 2;
  LiveLog log{singles.time_s, {}, {}, std::vector<float>(mmr_rings * mmr_around)};
  std::vector<double> rates(SinglesLog::buckets);
  std::vector<double> own(mmr_rings * buckets_around);
  std::vector<double> pattern(own.size());
  for (Index reading = 0; reading < std::ssize(singles.time_s); ++reading) {
    const auto read =
        std::span(singles.per_s).subspan(reading * SinglesLog::buckets, SinglesLog::buckets);
    std::ranges::transform(read, rates, rates.begin(),
                           [](double now, double last) { return now > 0 ? now : last; });
    const double usual =
        std::accumulate(rates.begin(), rates.end(), 1e-9) /
        std::max(1.0, static_cast<double>(SinglesLog::buckets - std::ranges::count(rates, 0.0)));
    for (Index i = 0; i < std::ssize(own); ++i) {
      const double rate = rates[i / buckets_around / 8 * buckets_around + i % buckets_around];
      own[i] = alive(i / buckets_around, (rate > 0 ? rate : usual) / blocks_in_bucket);
    }
    const double mean =
        std::accumulate(own.begin(), own.end(), 0.0) / static_cast<double>(own.size());
    log.of_pairs.push_back(mean * mean);
    const bool is_last = reading + 1 == std::ssize(singles.time_s);
    log.duration_s.push_back(
        is_last ? 2 : std::max(0.0, singles.time_s[reading + 1] - singles.time_s[reading]));
    for (std::size_t i = 0; i < own.size(); ++i) pattern[i] += usual * own[i] / mean;
  }
  const double mean =
      std::accumulate(pattern.begin(), pattern.end(), 0.0) / static_cast<double>(pattern.size());
  for (Index i = 0; i < std::ssize(log.crystals); ++i)
    log.crystals[i] = static_cast<float>(pattern[i / (mmr_around / buckets_around)] / mean);
  return log;
}

}  // namespace recko::pet
