#pragma once

#include "core/pet/system/likelihood.hpp"

namespace recko::pet {

/// Ordered-subsets expectation maximisation; with one subset, MLEM. For each subset in turn,
///   x <- x / s * A^T (multiplicative * counts / mean),   s = A^T multiplicative.
/// Other solvers replace its pass over the data.
class Osem {
 public:
  struct Options {
    bool measure_change = false;
    bool exact_likelihood = false;  ///< That of the finished pass, for a forward projection more.
    bool gpu_aware_mpi = false;
    bool zero_unseen = false;  ///< A voxel that a subset does not see becomes 0, as in STIR.
    Point resolution_fwhm_mm{};

    /// A voxel is held at 0 where a mask has 0, or unless its sensitivity is above this part of the
    /// largest.
    std::vector<float> mask{};
    double sensitivity_threshold = 0;
  };

  /// Each has a value for each frame.
  struct Report {
    /// The sum of counts * log(mean) - mean, with each subset at the image that it met.
    std::vector<double> log_likelihood;
    std::vector<double> image_sum;
    std::vector<double> change;  ///< |x - previous x| / |x|, if measured.
    bool whole_step = true;      ///< If not, a small change does not show convergence.
  };

  Osem(const Communicator& world, const System& system, Options options);
  virtual ~Osem() = default;

  /// 1 for the voxels that are reconstructed, and 0 for the others.
  std::vector<float> support(Index frame) const;

  /// sum(counts) / sum(s), or 0 where a frame sees nothing.
  double default_start(Index frame) const;

  /// Voxels outside the support are set to 0.
  void set_image(Index frame, std::span<const float> image);

  /// As [frame][z][y][x].
  std::vector<float> images() const { return unfolded(images_); }

  /// One pass over all the data.
  virtual Report iterate(PhaseTimes& times);

  /// The likelihood of the present images, for the price of a forward projection.
  std::vector<double> log_likelihood(PhaseTimes& times);

  /// What the next pass depends on, besides the images and the number of passes so far.
  virtual std::vector<float> memory() const { return {}; }
  virtual void resume(Index /*passes*/, std::span<const float> /*memory*/) {}

 protected:
  /// Returns whether the images took a step for every subset.
  virtual bool take_pass(Probe& probe);

  std::vector<float> unfolded(const Likelihood::Images& images) const;
  void fold_into(Likelihood::Images& images, Index frame, std::span<const float> image) const;

  const System& system_;
  const ColumnSpace& space_;
  Likelihood likelihood_;
  Likelihood::Images images_;

 private:
  Options options_;
  Likelihood::Images previous_;
  PhaseTimes sample_;
  Index iterations_ = 0;
};

}  // namespace recko::pet
