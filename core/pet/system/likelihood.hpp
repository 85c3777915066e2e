#pragma once

#include "core/pet/image/image_kernels.hpp"
#include "core/pet/system/system.hpp"

namespace recko::pet {

/// The Poisson likelihood of the data on all ranks, as solvers see it. With a resolution model G,
/// the matrix is A G. Images are folded, and there is one for each stack.
class Likelihood {
 public:
  using Images = std::vector<Array<float>>;

  /// Takes a stack, and its A^T (multiplicative * counts / mean) times back_gain.
  using Consumer = std::function<void(int stack, std::span<const float> back)>;

  /// A resolution of 0 along all axes means no model.
  Likelihood(const Communicator& world, const System& system, const Point& resolution_fwhm_mm,
             bool gpu_aware_mpi);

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
                     std::vector<double>& frames) const;

 private:
  /// The image that the first part projects. Any second part's is then in host_image_.
  std::span<const float> prepare(const Array<float>& image);
  void project(const Images& images, int stack, int subset, Probe& probe);
  void blur(FoldKind kind, std::span<const float> from, std::span<float> to) const;

  struct Resolution {
    Folding folding;
    Blur blur;
    Array<float> plain;
  };

  const Communicator& world_;
  const System& system_;
  const ColumnSpace& space_;
  std::unique_ptr<Resolution> resolution_;
  Array<float> blurred_;
  std::vector<Array<float>> blurred_sensitivities_;
  Array<std::uint8_t> fixed_by_;
  std::vector<Array<double>> tallies_;  // [stack]
  std::vector<Array<float>> backs_;
  Array<float> message_;     // For MPI, if the images are on a GPU.
  Array<float> host_image_;  // These three serve rows on the host beside a GPU.
  Array<float> host_back_;
  Array<float> other_back_;
};

}  // namespace recko::pet
