#include "core/pet/kinetics/kinetic_fit.hpp"

#include <algorithm>

#include "core/device/runtime.hpp"
#include "core/pet/corrections/calibration.hpp"

namespace recko::pet {
namespace {

constexpr int rates = 96;

/// From 0.001 to 5 a minute.
double rate_at(double step) { return 1e-3 * std::pow(5e3, step / (rates - 1)); }

/// The normal equations of y = p a + q b.
struct TwoTerms {
  double aa = 0, ab = 0, bb = 0, ay = 0, by = 0;

  void add(double weight, double a, double b, double y) {
    aa += weight * a * a;
    ab += weight * a * b;
    bb += weight * b * b;
    ay += weight * a * y;
    by += weight * b * y;
  }
  bool is_determined() const { return aa * bb - ab * ab > 1e-12 * aa * bb; }
  KineticFit::Parameters solve() const {
    if (!is_determined()) return {};
    const double determinant = aa * bb - ab * ab;
    return {(ay * bb - by * ab) / determinant, (by * aa - ay * ab) / determinant};
  }
};

}  // namespace

std::vector<KineticParameter> parameters_of(KineticModel model) {
  if (model == KineticModel::patlak) return {{"ki", "1/min"}, {"intercept", "ml/cm^3"}};
  if (model == KineticModel::logan) return {{"vt", "ml/cm^3"}, {"intercept", "min"}};
  return {{"k1", "ml/cm^3/min"}, {"k2", "1/min"}, {"vt", "ml/cm^3"}};
}

KineticFit::KineticFit(KineticModel model, const InputCurve& input, std::span<const Frame> frames,
                       Index first, std::optional<double> half_life_s)
    : model_(model),
      frames_(frames.begin(), frames.end()),
      first_(first),
      means_(input, frames, half_life_s),
      weights_(frames.size()),
      input_(means_.of_input()),
      integral_(means_.of_response(0)) {
  const Calibration decay{.half_life_s = half_life_s, .reference_s = frames[first].start_s};
  for (Index f = first; f < std::ssize(frames); ++f) weights_[f] = decay.decayed_seconds(frames[f]);
  if (model != KineticModel::one_tissue) return;
  projectors_.resize(frames.size() * rates);
  for (int r = 0; r < rates; ++r) {
    const std::vector<double> response = means_.of_response(rate_at(r));
    double square = 0;
    for (std::size_t f = 0; f < frames.size(); ++f)
      square += weights_[f] * response[f] * response[f];
    norms_.push_back(std::sqrt(square));
    for (std::size_t f = 0; f < frames.size() && square > 0; ++f)
      projectors_[f * rates + r] = weights_[f] * response[f] / norms_[r];
  }
}

bool KineticFit::is_determined() const {
  TwoTerms sums;
  for (std::size_t f = 0; f < frames_.size(); ++f)
    sums.add(weights_[f], integral_[f], input_[f], 0);
  return model_ == KineticModel::patlak ? sums.is_determined() : sums.aa > 0;
}

KineticFit::Parameters KineticFit::fit(std::span<const double> tissue) const {
  return model_ == KineticModel::patlak  ? fit_patlak(tissue)
         : model_ == KineticModel::logan ? fit_logan(tissue)
                                         : fit_one_tissue(tissue);
}

KineticFit::Parameters KineticFit::fit_patlak(std::span<const double> tissue) const {
  TwoTerms sums;
  for (Index f = first_; f < std::ssize(tissue); ++f)
    sums.add(weights_[f], integral_[f], input_[f], tissue[f]);
  return sums.solve();
}

template <class Visit>
void KineticFit::integrate(std::span<const double> tissue, const Visit& visit) const {
  double sum = 0;
  for (Index f = 0; f < std::ssize(tissue); ++f) {
    const auto& [start, duration] = frames_[f];
    if (f > 0)
      sum += (start - frames_[f - 1].start_s - frames_[f - 1].duration_s) / 120 *
             (tissue[f - 1] + tissue[f]);
    if (f >= first_) visit(f, sum + duration / 120 * tissue[f]);
    sum += duration / 60 * tissue[f];
  }
}

KineticFit::Parameters KineticFit::fit_logan(std::span<const double> tissue) const {
  TwoTerms sums;
  integrate(tissue, [&](Index f, double own) {
    if (tissue[f] > 0) sums.add(weights_[f], integral_[f] / tissue[f], 1, own / tissue[f]);
  });
  return sums.solve();
}

/// The best rate is that whose response lies closest to the tissue's curve. A parabola through it
/// and its neighbours refines it.
KineticFit::Parameters KineticFit::fit_one_tissue(std::span<const double> tissue) const {
  std::array<double, rates> along{};
  for (Index f = first_; f < std::ssize(tissue); ++f) {
    for (int r = 0; r < rates; ++r) along[r] += projectors_[f * rates + r] * tissue[f];
  }
  const auto best = std::ranges::max_element(along) - along.begin();
  if (along[best] <= 0) return {};
  const auto r = std::clamp<Index>(best, 1, rates - 2);
  const double bend = along[r - 1] - 2 * along[r] + along[r + 1];
  const double shift = r == best && bend < 0 ? (along[r - 1] - along[r + 1]) / (2 * bend)
                                             : static_cast<double>(best - r);
  const auto k1_at = [&](Index i) { return along[i] / norms_[i]; };
  const double k1 = k1_at(r) + shift * (k1_at(r + 1) - k1_at(r - 1)) / 2 +
                    shift * shift * (k1_at(r - 1) - 2 * k1_at(r) + k1_at(r + 1)) / 2;
  const double k2 = rate_at(static_cast<double>(r) + shift);
  return {k1, k2, k1 / k2};
}

std::vector<std::vector<float>> KineticFit::fit_voxels(std::span<const float> images) const {
  const Index voxels = std::ssize(images) / std::ssize(frames_);
  std::vector maps(parameters_of(model_).size(), std::vector<float>(voxels));
  for_each_range("pet::kinetics::fit", voxels, [&](Index begin, Index end) {
    std::vector<double> tissue(frames_.size());
    for (Index j = begin; j < end; ++j) {
      for (Index f = 0; f < std::ssize(tissue); ++f) tissue[f] = images[f * voxels + j];
      const Parameters found = fit(tissue);
      for (std::size_t p = 0; p < maps.size(); ++p)
        maps[p][j] = static_cast<float>(std::clamp(found[p], -1e30, 1e30));
    }
  });
  return maps;
}

std::vector<double> KineticFit::modelled(std::span<const double> tissue,
                                         const Parameters& found) const {
  std::vector<double> curve(frames_.size(), NAN);
  const auto response = means_.of_response(model_ == KineticModel::one_tissue ? found[1] : 0);
  integrate(tissue, [&](Index f, double own) {
    curve[f] = found[0] * response[f];
    if (model_ == KineticModel::patlak) curve[f] += found[1] * input_[f];
    if (model_ == KineticModel::logan) curve[f] = (own - curve[f]) / found[1];
  });
  return curve;
}

}  // namespace recko::pet
