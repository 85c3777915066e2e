#pragma once

#include <array>

#include "core/base/grid.hpp"
#include "core/pet/kinetics/input_curve.hpp"

namespace recko::pet {

/// With C the tissue's activity, P the input, and times in minutes:
///   patlak      C = ki int P + intercept P             (Patlak, Blasberg and Fenstermacher, 1983)
///   logan       int C / C = vt int P / C + intercept   (Logan and others, 1990)
///   one_tissue  C = k1 P * exp(-k2 t), vt = k1 / k2    (by basis functions: Gunn and others, 1997)
enum class KineticModel { patlak, logan, one_tissue };

struct KineticParameter {
  const char* name;
  const char* unit;
};
std::vector<KineticParameter> parameters_of(KineticModel model);

/// Fits a model to the values of all frames, by least squares.
class KineticFit {
 public:
  using Parameters = std::array<double, 3>;

  /// Frames before `first` enter only Logan's integral. A frame's weight is its decayed time.
  KineticFit(KineticModel model, const InputCurve& input, std::span<const Frame> frames,
             Index first, std::optional<double> half_life_s);

  /// They are 0 for a tissue with no activity.
  Parameters fit(std::span<const double> tissue) const;

  /// From images as [frame][voxel] to [parameter][voxel].
  std::vector<std::vector<float>> fit_voxels(std::span<const float> images) const;

  /// The model's value in each frame, and NaN in those that are not fitted.
  std::vector<double> modelled(std::span<const double> tissue, const Parameters& found) const;

  /// These are [frame].
  const std::vector<double>& input() const { return input_; }
  const std::vector<double>& integral() const { return integral_; }

  /// Whether the input is there in the fitted frames, and lets the parameters be told apart.
  bool is_determined() const;

 private:
  Parameters fit_patlak(std::span<const double> tissue) const;
  Parameters fit_logan(std::span<const double> tissue) const;
  Parameters fit_one_tissue(std::span<const double> tissue) const;

  /// Calls visit(frame, the tissue's integral up to its middle).
  template <class Visit>
  void integrate(std::span<const double> tissue, const Visit& visit) const;

  KineticModel model_;
  std::vector<Frame> frames_;
  Index first_;
  FrameMeans means_;
  std::vector<double> weights_;
  std::vector<double> input_;
  std::vector<double> integral_;
  std::vector<double> projectors_;  // [frame][rate]: each response times the weights, normalised.
  std::vector<double> norms_;       // [rate]
};

}  // namespace recko::pet
