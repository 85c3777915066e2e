#include "core/anderson/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace recko::anderson {
namespace {

double quotient(double sum, double count) { return count > 0 ? sum / count : not_a_number; }

/// With sums S_i over C_i values in realisation i, the mean is m = sum S_i / sum C_i, and its
/// variance is R / (R - 1) * sum (S_i - m C_i)^2 / (sum C_i)^2.
class Scatter {
 public:
  void add(double sum, double count, double mean) {
    if (count == 0) return;
    squares_ += (sum - mean * count) * (sum - mean * count);
    count_ += count;
    ++realisations_;
  }

  double error() const {
    if (realisations_ < 2) return not_a_number;
    return std::sqrt(squares_ * realisations_ / (realisations_ - 1)) / count_;
  }

 private:
  double squares_ = 0;
  double count_ = 0;
  double realisations_ = 0;
};

/// Calls body(i, sums) for each bin i of `bins` that the realisation reaches.
template <class Body>
void for_each_bin(const Realisation& realisation, const EnergyBins& bins, const Body& body) {
  const Index shift = realisation.first_bin - bins.first;
  for (Index i = std::max<Index>(shift, 0); i < std::min(shift + realisation.bins(), bins.count);
       ++i)
    body(i, realisation.bin(i - shift));
}

}  // namespace

EnergyBins occupied_bins(const Analysis& analysis, std::span<const Ensemble> ensembles) {
  EnergyBins bins{analysis.origin(), analysis.bin_width};
  for (const Ensemble& ensemble : ensembles) {
    for (const Realisation& one : ensemble.realisations) {
      if (one.bins() == 0) continue;
      if (bins.count == 0) bins.first = one.first_bin;
      const Index end = std::max(bins.first + bins.count, one.first_bin + one.bins());
      bins.first = std::min(bins.first, one.first_bin);
      bins.count = end - bins.first;
    }
  }
  return bins;
}

void add_to_bins(const Realisation& realisation, const EnergyBins& bins,
                 std::span<BinSums> totals) {
  for_each_bin(realisation, bins, [&](Index i, const BinSums& sums) { totals[i] += sums; });
}

Curve mean_curve(const Ensemble& ensemble, const EnergyBins& bins) {
  std::vector<BinSums> totals(bins.count);
  for (const Realisation& one : ensemble.realisations) add_to_bins(one, bins, totals);
  Curve curve;
  for (const BinSums& total : totals) {
    curve.gap_ratio.push_back(quotient(total.ratio, total.ratios));
    curve.ratios.push_back(total.ratios);
    curve.energy.push_back(quotient(total.energy, total.ratios));
    curve.levels.push_back(quotient(total.levels, static_cast<double>(ensemble.seeds.size())));
    curve.participation.push_back(quotient(total.participation, total.levels));
  }
  std::vector<Scatter> of_ratio(bins.count);
  std::vector<Scatter> of_participation(bins.count);
  for (const Realisation& one : ensemble.realisations) {
    for_each_bin(one, bins, [&](Index i, const BinSums& sums) {
      of_ratio[i].add(sums.ratio, sums.ratios, curve.gap_ratio[i]);
      of_participation[i].add(sums.participation, sums.levels, curve.participation[i]);
    });
  }
  for (Index i = 0; i < bins.count; ++i) {
    curve.gap_ratio_error.push_back(of_ratio[i].error());
    curve.participation_error.push_back(of_participation[i].error());
  }
  return curve;
}

}  // namespace recko::anderson
