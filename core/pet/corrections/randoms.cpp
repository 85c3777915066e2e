#include "core/pet/corrections/randoms.hpp"

#include <map>
#include <numeric>

#include "core/device/runtime.hpp"

namespace recko::pet {

RandomsFit::RandomsFit(const PairLines& lines) : lines_(lines) {
  std::map<std::tuple<double, double, Index>, Index> columns;
  std::map<std::pair<double, Index>, std::vector<Index>> levels;
  for (Index crystal = 0; crystal < lines.crystals(); ++crystal) {
    const auto& heading = lines.heading(crystal);
    const auto [found, is_new] = columns.try_emplace(
        {heading[0], heading[1], lines.table().crystals[crystal].module}, std::ssize(columns_));
    if (is_new) columns_.push_back(crystal);
    column_of_.push_back(found->second);
    levels[{lines.level(crystal), lines.ring(crystal)}].push_back(crystal);
  }
  for (auto& [z, crystals] : levels) levels_.push_back(std::move(crystals));
}

/// The rule of coincidence is one for the levels and one for the columns, so the sum splits in two.
std::vector<double> RandomsFit::sum_over_fans(std::span<const double> values) const {
  std::vector<double> sums(values.size());
  for_each_range("pet::randoms::fans", std::ssize(levels_), [&](Index begin, Index end) {
    std::vector<double> in_column;
    for (Index level = begin; level < end; ++level) {
      in_column.assign(columns_.size(), 0);
      for (const auto& other : levels_) {
        if (!lines_.near_enough_along(levels_[level][0], other[0])) continue;
        for (const Index crystal : other) in_column[column_of_[crystal]] += values[crystal];
      }
      for (const Index crystal : levels_[level]) {
        double sum = lines_.far_enough_around(crystal, crystal) ? -values[crystal] : 0;
        for (std::size_t i = 0; i < columns_.size(); ++i)
          sum += lines_.far_enough_around(crystal, columns_[i]) ? in_column[i] : 0;
        sums[crystal] = sum;
      }
    }
  });
  return sums;
}

std::vector<double> RandomsFit::fit(std::span<const double> fan_sums) const {
  std::vector<double> a(fan_sums.begin(), fan_sums.end());
  double change = 1;
  for (int round = 0; round < 100 && change > 1e-4; ++round) {
    const std::vector<double> partners = sum_over_fans(a);
    change = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (a[i] == 0 || partners[i] <= 0) continue;
      // The whole correction would overshoot, since the partners get theirs too.
      const double factor = std::sqrt(fan_sums[i] / (a[i] * partners[i]));
      a[i] *= factor;
      change = std::max(change, std::abs(factor - 1));
    }
  }
  return a;
}

void DelayedFans::add(const PairLines& lines, const Events& events, const FrameCutter& cutter) {
  sums.resize(cutter.frames(), std::vector<double>(lines.crystals()));
  for (Index event = 0; event < std::ssize(events.delayed); ++event) {
    const Index frame = events.is_delayed(event) ? cutter.frame_of(event) : -1;
    if (frame < 0 || !lines.in_coincidence(events.first[event], events.second[event])) continue;
    sums[frame][events.first[event]] += events.count(event);
    sums[frame][events.second[event]] += events.count(event);
  }
}

SinglesRandoms::SinglesRandoms(const Lines& lines, std::vector<std::vector<double>> factors)
    : pairs_(dynamic_cast<const PairLines*>(&lines)), factors_(std::move(factors)) {
  if (pairs_ == nullptr) {
    bins_.emplace(dynamic_cast<const SinogramLines&>(lines).sinogram());
    return;
  }
  const RandomsFit fit(*pairs_);
  for (std::vector<double>& a : factors_) {
    a.resize(pairs_->crystals());
    const std::vector<double> partners = fit.sum_over_fans(a);
    totals_.push_back(std::inner_product(partners.begin(), partners.end(), a.begin(), 0.0) / 2);
  }
}

SinglesRandoms::SinglesRandoms(const PairLines& lines, DelayedFans fans)
    : pairs_(&lines), factors_(std::move(fans.sums)) {
  const RandomsFit fit(lines);
  for (std::vector<double>& fan_sums : factors_) {
    totals_.push_back(std::accumulate(fan_sums.begin(), fan_sums.end(), 0.0) / 2);
    fan_sums = fit.fit(fan_sums);
  }
}

double SinglesRandoms::at(Index frame, const Site& site) const {
  const std::vector<double>& a = factors_[frame];
  if (!bins_)
    return pairs_->in_coincidence(site.first, site.second) ? a[site.first] * a[site.second] : 0;
  double sum = 0;
  bins_->for_each_pair(site.bin, [&](Index first, Index second) { sum += a[first] * a[second]; });
  return sum;
}

}  // namespace recko::pet
