#pragma once

#include "core/pet/system.hpp"

namespace recko::pet {

/// Ordered-subsets expectation maximisation; with one subset, MLEM. For each subset in turn,
///   x <- x / s * A^T (multiplicative * counts / mean),   s = A^T multiplicative.
class Osem {
 public:
  struct Options {
    bool measure_change = false;
    bool gpu_aware_mpi = false;
    bool zero_unseen = false;  ///< A voxel that a subset does not see becomes 0, as in STIR.
  };

  /// Each has a value for each frame.
  struct Report {
    /// The sum of counts * log(mean) - mean, with each subset at the image that it met.
    std::vector<double> log_likelihood;
    std::vector<double> image_sum;
    std::vector<double> change;  ///< |x - previous x| / |x|, if measured.
  };

  Osem(const Communicator& world, const System& system, const Options& options);

  /// sum(counts) / sum(s), or 0 where a frame sees nothing.
  double default_start(Index frame) const;

  /// Voxels that no row sees are set to 0.
  void set_image(Index frame, std::span<const float> image);

  /// As [frame][z][y][x].
  std::vector<float> images() const;

  /// One pass over all the data.
  Report iterate(PhaseTimes& times);

  /// The likelihood of the present images, for the price of a forward projection.
  std::vector<double> log_likelihood(PhaseTimes& times);

 private:
  FoldedImage folded(int pass) const;
  std::span<const float> image_for(const System::Part& part, int pass) const;
  void fetch_image_for_host(int pass);
  void back_project_ratios(int pass, int subset, Probe& probe);
  void update_with_subset(int subset, Probe& probe);
  void add_to_frames(int pass, const OctetSums& sums, double factor,
                     std::vector<double>& frames) const;
  std::vector<double> collect_likelihood();

  const Communicator& world_;
  const System& system_;
  const ColumnSpace& space_;
  Options options_;
  Array<std::uint8_t> fixed_by_;
  std::vector<Array<float>> images_;    // [pass]
  std::vector<Array<double>> tallies_;  // [pass]: of the expected counts
  std::vector<Array<float>> previous_;  // [pass]
  std::vector<Array<float>> backs_;
  Array<float> message_;     // For MPI, if the images are on a GPU.
  Array<float> host_image_;  // These three serve rows on the host beside a GPU.
  Array<float> host_back_;
  Array<float> other_back_;
  PhaseTimes sample_;
  Index iterations_ = 0;
};

}  // namespace recko::pet
