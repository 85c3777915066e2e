#pragma once

#include <functional>

#include "core/parallel/communicator.hpp"
#include "core/pet/data/measurement.hpp"
#include "core/pet/image/image_model.hpp"
#include "core/pet/image/prior.hpp"
#include "core/pet/system/image_sum.hpp"
#include "core/pet/system/poisson.hpp"

namespace recko::pet {

class System;

/// The images of all frames, folded, with one array for each stack.
using Images = std::vector<Array<float>>;

/// What solvers maximise: the Poisson log-likelihood of the data on all ranks, minus a prior, over
/// the voxels of a support. It hides whether the data are bins or events, and how their rows are
/// held. With an ImageModel G, the matrix is A G.
class Objective {
 public:
  struct Options {
    Point resolution_fwhm_mm{};              ///< 0 along all axes for no model.
    std::vector<ResolutionAt> resolution{};  ///< In its place.
    bool gpu_aware_mpi = false;

    /// A voxel is held at 0 where a mask has 0, or unless its sensitivity is above this part of the
    /// largest.
    std::vector<float> mask{};
    double sensitivity_threshold = 0;

    Prior prior{};
    std::vector<float> kappa{};

    /// It makes the kernel of kernel EM if that has a width, and otherwise weights the prior.
    std::vector<float> anatomy{};
    Index neighbours = 0;
    double kernel_fwhm_mm = 0;

    /// [frame]: the subsets that its counts suffice for. Empty if all frames have enough.
    std::vector<Index> filled_subsets{};
  };

  /// Takes a stack, and its A^T (multiplicative * counts / mean) times back_gain.
  using Consumer = std::function<void(int stack, std::span<const float> back)>;

  Objective(const Communicator& world, System& system, Options options);

  const ColumnSpace& space() const { return space_; }
  const Grid& grid() const;
  Place place() const;
  Index frames() const;
  int subsets() const;

  /// The part of a whole update that a frame takes for each subset. With too few counts it is
  /// under 1, so that several subsets together make one update.
  double step(Index frame) const;

  /// 1 for the voxels that are reconstructed, and 0 for the others.
  std::vector<float> support(Index frame) const;

  /// sum(counts) / sum(s), or 0 where a frame sees nothing.
  double default_start(Index frame) const;

  Images zero_images(const char* label) const;
  void fold(std::span<const float> image, Index frame, Images& images) const;

  /// As [frame][z][y][x].
  std::vector<float> unfolded(const Images& images) const;

  /// The same, but of the activity, where the images are the coefficients of kernel EM.
  std::vector<float> activities(const Images& images) const;

  /// With its default epsilon filled in.
  const Prior& prior() const { return options_.prior; }

  /// The gradient of the prior at a plain image, and the diagonal of its Hessian. Without a prior,
  /// they are left as they are.
  void differentiate(std::span<const float> image, std::span<float> gradient,
                     std::span<float> curvature) const;

  /// Projects each image to a subset and back. `consume` may change the image of its stack.
  void back_project_ratios(const Images& images, int subset, Probe& probe, const Consumer& consume);

  Sensitivity sensitivity(int stack, int subset) const;

  /// Where update_image() must add the expected counts of each subset that was projected.
  std::span<double> tally(int stack) const { return tallies_[stack].span(); }

  /// The likelihood of each frame, once every subset has been projected and tallied.
  std::vector<double> collect();

  /// The likelihood of the images as they are, for the price of a forward projection.
  std::vector<double> evaluate(const Images& images);

  FoldedImage folded(const Array<float>& image) const;

  /// Adds the sums of a stack, times `factor`, to those of their frames.
  void add_to_frames(int stack, const OctetSums& sums, double factor,
                     std::vector<double>& totals) const;

 private:
  ImageModel make_model() const;
  double threshold(Index frame) const;
  bool is_supported(std::size_t voxel, float sensitivity, double least) const {
    return sensitivity > least && (options_.mask.empty() || options_.mask[voxel] > 0);
  }

  /// The image that the system projects.
  std::span<const float> prepare(const Array<float>& image);
  void project(const Images& images, int stack, int subset, Probe& probe);
  void blur(FoldKind kind, std::span<const float> from, std::span<float> to) const;

  struct Resolution {
    Folding folding;
    ImageModel model;
    Array<float> plain;
  };

  const Communicator& world_;
  System& system_;
  const ColumnSpace& space_;
  Options options_;
  Array<float> kappa_;
  Likeness likeness_;
  std::unique_ptr<Resolution> resolution_;
  Array<float> blurred_;
  std::vector<Array<float>> blurred_sensitivities_;
  Array<std::uint8_t> fixed_by_;
  std::vector<Array<double>> tallies_;  // [stack]
  std::vector<Array<float>> backs_;
  std::vector<ImageSum> sums_;  // One for each of those.
};

}  // namespace recko::pet
