#pragma once

#include "core/pet/solvers/solver.hpp"

namespace recko::pet {

/// The images that a solver improves, and what is measured of each iteration.
class Estimate {
 public:
  struct Options {
    bool measure_change = false;
    bool exact_likelihood = false;  ///< That of the finished pass, for a forward projection more.
  };

  /// Each has a value for each frame.
  struct Report {
    /// The sum of counts * log(mean) - mean, with each subset at the image that it met.
    std::vector<double> log_likelihood;
    std::vector<double> image_sum;
    std::vector<double> change;  ///< |x - previous x| / |x|, if measured.
    bool whole_step = true;      ///< If not, a small change does not show convergence.
  };

  Estimate(Objective& objective, const Options& options);

  /// Voxels outside the support are set to 0.
  void set_image(Index frame, std::span<const float> image);

  /// As [frame][z][y][x].
  std::vector<float> images() const { return objective_.unfolded(images_); }

  /// Those, unless they are the coefficients of kernel EM.
  std::vector<float> activities() const { return objective_.activities(images_); }

  Report iterate(Solver& solver, PhaseTimes& times);

  /// Takes finished images, one for each frame, such as those of filtered back projection. The
  /// likelihood is that of the images without their negative values.
  Report adopt(const std::vector<std::vector<float>>& images, PhaseTimes& times);

  /// The likelihood of the present images, for the price of a forward projection.
  std::vector<double> log_likelihood(PhaseTimes& times);

 private:
  Objective& objective_;
  Options options_;
  Images images_;
  Images previous_;
  PhaseTimes sample_;
  Index iterations_ = 0;
};

}  // namespace recko::pet
