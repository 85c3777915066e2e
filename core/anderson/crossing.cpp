#include "core/anderson/crossing.hpp"

#include <algorithm>
#include <cmath>

#include "core/anderson/lapack.hpp"
#include "core/device/blas.hpp"
#include "core/device/random.hpp"

namespace recko::anderson {
namespace {

constexpr lapack_int coefficients = 5;  // Of g.
constexpr double fewest_ratios = 30;    // For a bin's error to be worth using as a weight.

struct FitPoint {
  Index box;
  Index bin;
  double stretch;  ///< (L / L_0)^(1 / nu)
  double energy;
  double ratio;
  double error;
};

struct Fit {
  double energy;
  double ratio;
  double chi2;
};

/// The best g for a given E_c, by linear least squares. `unit` keeps its argument near 1.
Fit fit_at(std::span<const FitPoint> points, double edge, double unit) {
  const auto rows = static_cast<lapack_int>(points.size());
  std::vector<double> a(points.size() * coefficients);
  std::vector<double> b(rows);
  for (Index i = 0; i < rows; ++i) {
    const double x = (points[i].energy - edge) * points[i].stretch / unit;
    double term = 1 / points[i].error;
    b[i] = points[i].ratio * term;
    for (Index k = 0; k < coefficients; ++k, term *= x) a[i + k * rows] = term;
  }
  const lapack_int info =
      LAPACKE_dgels(LAPACK_COL_MAJOR, 'N', rows, coefficients, 1, a.data(), rows, b.data(), rows);
  Fit fit{edge, b[0], info == 0 ? 0 : std::numeric_limits<double>::infinity()};
  for (Index i = coefficients; i < rows; ++i) fit.chi2 += b[i] * b[i];
  return fit;
}

/// Scans the window, and then ever closer around the best E_c.
Fit best_fit(std::span<const FitPoint> points, const Window& window) {
  const double width = window.high - window.low;
  const auto better = [&](const Fit& best, double edge) {
    const Fit fit = fit_at(points, std::clamp(edge, window.low, window.high), width);
    return fit.chi2 < best.chi2 ? fit : best;
  };
  constexpr int steps = 32;
  Fit best = fit_at(points, window.low, width);
  for (int i = 1; i <= steps; ++i) best = better(best, window.low + width * i / steps);
  for (int halving = 1; halving <= 10; ++halving) {
    const double step = std::ldexp(width / steps, -halving);
    best = better(better(best, best.energy - step), best.energy + step);
  }
  return best;
}

bool usable(const Curve& curve, Index bin) {
  return curve.ratios[bin] >= fewest_ratios && curve.gap_ratio_error[bin] > 0;
}

/// The mean ground state plus twice its scatter. Below it a bin picks out the realisations whose
/// first levels happen to lie low and close together, and their ratios follow no scaling law.
double start_of_spectrum(const Ensemble& ensemble) {
  const auto count = static_cast<double>(ensemble.realisations.size());
  double mean = 0;
  for (const Realisation& one : ensemble.realisations) mean += one.ground_state / count;
  double variance = 0;
  for (const Realisation& one : ensemble.realisations)
    variance += std::pow(one.ground_state - mean, 2) / count;
  return mean + 2 * std::sqrt(variance);
}

/// From the lowest bin that every box fills to that where the curves together come within 0.004 of
/// the Wigner-Dyson value, and half as far again. Beyond that they are flat, and tell nothing.
Window rising_part(std::span<const Ensemble> ensembles, const EnergyBins& bins) {
  std::vector<Curve> curves;
  double start = Window{}.low;
  for (const Ensemble& ensemble : ensembles) {
    curves.push_back(mean_curve(ensemble, bins));
    start = std::max(start, start_of_spectrum(ensemble));
  }
  const auto filled = [&](Index bin) {
    return std::ranges::all_of(curves, [&](const Curve& curve) { return usable(curve, bin); });
  };
  const auto pooled = [&](Index bin) {
    double sum = 0;
    double count = 0;
    for (const Curve& curve : curves) {
      sum += curve.gap_ratio[bin] * curve.ratios[bin];
      count += curve.ratios[bin];
    }
    return sum / count;
  };
  Index low = 0;
  while (low < bins.count && (bins.centre(low) < start || !filled(low))) ++low;
  // One noisy bin must not end the rise, so two in a row are needed.
  const auto flat = [&](Index bin) {
    return bin >= bins.count || !filled(bin) || pooled(bin) >= wigner_dyson_ratio - 0.004;
  };
  Index high = low;
  while (!flat(high) || !flat(high + 1)) ++high;
  high += std::max<Index>(2, (high - low) / 2);
  return {bins.edge(low), bins.edge(std::min(high, bins.count))};
}

/// The bins whose centres lie in the window.
EnergyBins bins_within(const EnergyBins& bins, const Window& window) {
  Index low = 0;
  while (low < bins.count && bins.centre(low) < window.low) ++low;
  Index high = low;
  while (high < bins.count && bins.centre(high) < window.high) ++high;
  return {bins.origin, bins.width, bins.first + low, high - low};
}

std::vector<FitPoint> fit_points(std::span<const Ensemble> ensembles, const EnergyBins& bins,
                                 double exponent) {
  std::vector<FitPoint> points;
  for (Index box = 0; box < std::ssize(ensembles); ++box) {
    const Curve curve = mean_curve(ensembles[box], bins);
    const double stretch =
        std::pow(ensembles[box].box.length / ensembles[0].box.length, 1 / exponent);
    for (Index bin = 0; bin < bins.count; ++bin) {
      if (!usable(curve, bin)) continue;
      points.push_back(
          {box, bin, stretch, curve.energy[bin], curve.gap_ratio[bin], curve.gap_ratio_error[bin]});
    }
  }
  return points;
}

/// The same points with the same weights, from realisations drawn with replacement.
std::vector<FitPoint> resampled(std::vector<FitPoint> points, std::span<const Ensemble> ensembles,
                                const EnergyBins& bins, Random random) {
  std::vector<std::vector<BinSums>> totals;
  for (const Ensemble& ensemble : ensembles) {
    const auto& all = ensemble.realisations;
    totals.emplace_back(bins.count);
    for (std::size_t draw = 0; draw < all.size(); ++draw)
      add_to_bins(all[random.below(all.size())], bins, totals.back());
  }
  for (FitPoint& point : points) {
    const BinSums& sums = totals[point.box][point.bin];
    if (sums.ratios == 0) continue;
    point.energy = sums.energy / sums.ratios;
    point.ratio = sums.ratio / sums.ratios;
  }
  return points;
}

/// Why the best fit is no crossing, if it is none.
std::string obstacle_to(const Fit& best, std::vector<FitPoint> points, const Window& window) {
  for (FitPoint& point : points) point.stretch = 1;
  // One curve for all boxes must be worse, by two standard deviations.
  if (!(fit_at(points, best.energy, window.high - window.low).chi2 > best.chi2 + 4))
    return "the curves do not fan out beyond their errors; more realisations may show that they do";
  if (best.energy <= window.low || best.energy >= window.high)
    return "the curves do not meet within the energies of the fit";
  return "";
}

}  // namespace

Crossing find_crossing(std::span<const Ensemble> ensembles, const EnergyBins& bins,
                       const CrossingOptions& options) {
  const EnergyBins fitted =
      bins_within(bins, options.window.value_or(rising_part(ensembles, bins)));
  const Window window{fitted.edge(0), fitted.edge(fitted.count)};
  const auto points = fit_points(ensembles, fitted, options.exponent);
  const Index freedom = std::ssize(points) - coefficients - 1;
  const auto other_size = [&](const FitPoint& point) { return point.stretch != points[0].stretch; };
  if (freedom < 2 || std::ranges::none_of(points, other_size))
    return {"too few energy bins on the rise of the curves have enough gap ratios for a fit"};

  set_blas_threads(1);
  const Fit best = best_fit(points, window);
  if (std::string obstacle = obstacle_to(best, points, window); !obstacle.empty())
    return {std::move(obstacle)};
  // Four standard deviations of chi^2. Beyond that the bootstrap's error would mean nothing.
  if (const auto mean = static_cast<double>(freedom); best.chi2 > mean + 4 * std::sqrt(2 * mean))
    return {"the curves do not scale onto one; narrow crossing.window, or use larger boxes"};

  std::array<double, 2> sums{};
  std::array<double, 2> squares{};
  for (Index draw = 0; draw < options.resamples; ++draw) {
    const Fit fit = best_fit(resampled(points, ensembles, fitted, Random(0, draw)), window);
    const std::array shifts{fit.energy - best.energy, fit.ratio - best.ratio};
    for (int k = 0; k < 2; ++k) {
      sums[k] += shifts[k];
      squares[k] += shifts[k] * shifts[k];
    }
  }
  const auto deviation = [&, n = static_cast<double>(options.resamples)](int k) {
    return std::sqrt((squares[k] - sums[k] * sums[k] / n) / (n - 1));
  };
  return {"", best.energy, deviation(0), best.ratio, deviation(1), best.chi2, freedom, window};
}

}  // namespace recko::anderson
