#pragma once

#include <optional>
#include <string>

#include "core/pet/data/measurement.hpp"
#include "core/pet/data/subsets.hpp"
#include "core/pet/scanner/symmetry.hpp"
#include "core/sparse/layouts/layouts.hpp"
#include "core/sparse/rows/assembly.hpp"

namespace recko::pet {

struct SystemOptions {
  std::optional<LayoutKind> layout;  ///< By default, the fastest that fits.
  ValueWidth values = ValueWidth::exact;
  int subsets = 1;
  SubsetRule subset_rule = SubsetRule::automatic;
  double solver_images = 0;  ///< That the solver needs beyond those of OSEM, for the memory plan.
  bool stacks_frames = true;
  int ranks = 1;
};

/// How a matrix will be held. It is decided from a sample, before anything large is allocated, and
/// is the same on every rank.
class Plan {
 public:
  /// Counts that are not given yet are taken to be in every row of `frames` frames.
  Plan(const Projection& projection, const Measurement& data, Index frames,
       const SystemOptions& options);

  const Orbits& orbits() const { return orbits_; }
  const ColumnSpace& space() const { return *space_; }
  const LayoutShape& shape() const { return shape_; }
  const Survey::Rates& rates() const { return rates_; }
  LayoutKind host_layout() const { return host_layout_; }
  const SystemOptions& options() const { return options_; }

  bool matrix_free() const { return options_.layout == LayoutKind::matrix_free; }

  /// The rays in a row, or 0 if the matrix is not made of rays.
  double rays_in_row() const { return rays_in_row_; }

  /// Projectors hold rows in groups: one for each subset, or if frames have rows of their own, one
  /// for each subset of each frame.
  int subsets() const { return subsets_; }
  int groups() const { return shape_.subsets; }
  int group(int stack, int subset) const { return (own_rows_ ? stack * subsets_ : 0) + subset; }

  /// The rows of a group that stand for their mirror images. Those with counts are kept.
  const RowList& rows(int group) const { return lists_[group]; }

  /// A stack is the frames that share the lanes with the mirrors, and so are projected together.
  Index frames() const { return frames_; }
  int stacks() const { return static_cast<int>(divide_up(frames_, space_->frames())); }

  /// The folded images of sensitivity that are summed for each group.
  int sensitivity_sets() const { return shares_sensitivity_ ? 0 : factors_vary_ ? stacks() : 1; }

  double all_entries() const { return all_expected_ * rates_.entries; }
  double kept_entries() const { return kept_expected_ * rates_.entries; }
  Index kept_rows() const { return kept_rows_; }

  /// The bytes for a `share` of the kept rows, with their measurements.
  double bytes_for_rows(LayoutKind kind, Place place, double share) const;

  /// Rough estimates, for one rank alone: of what storing the rows adds to the set-up, and of what
  /// tracing them adds to each pass.
  double seconds_to_store(int threads) const;
  double seconds_to_trace(bool gpu, int threads) const;

  /// The bytes of the solver's images and sensitivities, and of each host thread's work space.
  double bytes_for_images() const;
  double bytes_for_thread(bool iterates) const;

  /// Choices that the user should know of.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  void choose_mirrors(const Projection& projection, const Subsets& subsets);
  std::vector<Index> list_rows(const RowSource& matrix, const Measurement& data,
                               const Subsets& subsets);

  SystemOptions options_;
  Index frames_;
  bool factors_vary_;
  bool own_rows_;
  bool shares_sensitivity_;
  int subsets_ = 1;
  double rays_in_row_ = 0;
  bool has_tubes_ = false;
  Orbits orbits_{nullptr, {0}};
  std::vector<RowList> lists_;
  std::unique_ptr<ColumnSpace> space_;
  LayoutShape shape_;
  LayoutKind host_layout_ = LayoutKind::fused;
  Survey::Rates rates_;
  double all_expected_ = 0;
  double kept_expected_ = 0;
  Index kept_rows_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace recko::pet
