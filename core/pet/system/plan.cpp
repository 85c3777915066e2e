#include "core/pet/system/plan.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/pet/models/ray_matrix.hpp"
#include "core/pet/system/image_sum.hpp"
#include "core/pet/tracing/matrix_free.hpp"
#include "core/pet/tracing/slabs.hpp"

namespace recko::pet {
namespace {

/// Whether any of the rows, in any frame, has counts that the image could explain.
bool has_counts(const Measurement& data, const std::array<Index, 8>& rows) {
  if (!data.counts.given()) return true;
  return std::ranges::any_of(rows, [&](Index row) {
    for (Index frame = 0; row >= 0 && frame < data.counts.frames; ++frame) {
      if (data.counts.at(frame, row, 0) > 0 && data.factor(frame, row) > 0) return true;
    }
    return false;
  });
}

Subsets subsets_of(const RowGroups& groups) {
  Subsets subsets{{}, static_cast<int>(groups.starts.size() - 1)};
  for (int group = 0; group < subsets.count; ++group)
    subsets.of_row.resize(groups.starts[group + 1], group);
  return subsets;
}

}  // namespace

void Plan::choose_mirrors(const Projection& projection, const Subsets& subsets) {
  if (!projection.use_mirrors || options_.layout == LayoutKind::plain) return;
  const Lines& lines = *projection.lines;
  const auto usable = [&](const Mirrors& all) {
    return matrix_free() ? matrix_free_mirrors(all) : all;
  };
  const Mirrors shared = usable(shared_mirrors(lines, projection.grid));
  orbits_ = {&lines, subsets.count > 1
                         ? usable(mirrors_within_subsets(lines, shared, subsets.of_row))
                         : shared};
  if (orbits_.mirrors().size() < shared.size()) {
    notes_.push_back(fmt::format(
        "the subsets are not closed under all the mirrors ({}), so fewer are used ({}); "
        "solver.subset_rule = \"mirrored\" would keep them all",
        describe_mirrors(shared), describe_mirrors(orbits_.mirrors())));
  }
}

/// Fills the subsets' lists, and returns the rows to sample.
std::vector<Index> Plan::list_rows(const RowSource& matrix, const Measurement& data,
                                   const Subsets& subsets) {
  // The expected entries of each row that is listed; negative if it is not kept.
  std::vector<std::int32_t> sizes(matrix.rows());
  for_each_range("pet::plan::rows", matrix.rows(), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const Index entries = subsets.of_row[row] < 0 ? 0 : matrix.expected_entries(row);
      if (entries == 0 || orbits_.lowest(row) != row) continue;
      sizes[row] = narrow<std::int32_t>(entries, "a row's entry count") *
                   (has_counts(data, orbits_.of(row)) ? 1 : -1);
    }
  });
  lists_.resize(subsets.count);
  std::vector<Index> kept;
  for (Index row = 0; row < matrix.rows(); ++row) {
    if (sizes[row] == 0) continue;
    lists_[subsets.of_row[row]].add(row, std::abs(sizes[row]), sizes[row] > 0);
    all_expected_ += std::abs(sizes[row]);
    kept_expected_ += std::max(sizes[row], 0);
    if (sizes[row] > 0) kept.push_back(row);
  }
  kept_rows_ = std::ssize(kept);
  return kept.empty() ? lists_[0].rows : kept;
}

Plan::Plan(const Projection& projection, const Measurement& data, Index frames,
           const SystemOptions& options)
    : options_(options),
      frames_(frames),
      factors_vary_(data.multiplicative.frames > 1),
      own_rows_(data.groups.has_value()),
      shares_sensitivity_(!data.sensitivity.empty() ||
                          (data.groups && !data.groups->backgrounds.empty())) {
  const Profiled region("pet::plan");
  const RowSource& matrix = projection.matrix;
  const Subsets subsets =
      data.groups ? subsets_of(*data.groups)
                  : assign_subsets(matrix, projection.lines, options.subsets, options.subset_rule);
  subsets_ = data.groups ? data.groups->subsets : subsets.count;
  if (const RayMatrix* rays = rays_of(matrix)) {
    rays_in_row_ = rays->rays_in_row();
    has_tubes_ = rays->tube() != nullptr;
  }
  if (subsets_ < options.subsets) {
    notes_.push_back(
        fmt::format("only {} of the {} subsets hold any rows", subsets_, options.subsets));
  }
  choose_mirrors(projection, subsets);
  const Survey survey(matrix, list_rows(matrix, data, subsets));

  const bool plain = options.layout == LayoutKind::plain;
  const Shape& image = projection.grid.shape;
  const auto bricks =
      plain || matrix_free() ? Survey::Bricks{{1, 1, 1}, 0} : survey.best_bricks(image);
  const auto wanted =
      static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(std::min<Index>(frames, 8))));
  const int in_stack =
      plain || own_rows_ || !options.stacks_frames ? 1 : std::min(wanted, 8 / orbits_.size());
  space_ = std::make_unique<ColumnSpace>(
      matrix_free() ? matrix_free_space(image, orbits_.mirrors(), in_stack)
                    : ColumnSpace(image, bricks.brick, orbits_.mirrors(), in_stack));
  const bool blocked = options.layout != LayoutKind::tiled &&
                       bricks.entries_per_block >= entries_that_pay_for_a_block &&
                       space_->cells() <= max_blocked_cells;
  shape_ = {{blocked ? 8 : 1, space_->lanes(),
             plain || matrix_free() ? ValueWidth::exact : options.values},
            space_->cells(),
            orbits_.size(),
            subsets.count,
            ImageSum::portions_for(options.ranks, space_->size())};
  if (is_scattered(bricks.entries_per_block, shape_)) host_layout_ = LayoutKind::tiled;
  rates_ = survey.rates(*space_, shape_.coding);
}

double Plan::bytes_for_rows(LayoutKind kind, Place place, double share) const {
  const double rows = share * static_cast<double>(kept_rows_);
  const double measurements = 24.0 * (own_rows_ ? 1 : stacks()) * shape_.coding.lanes;
  if (kind == LayoutKind::matrix_free) {
    // A ray along a face between voxels counts twice.
    const double rays =
        place == Place::device
            ? 1.25 * (has_tubes_ ? sizeof(WeightedRay) : sizeof(SlabRay)) * rays_in_row_
            : 0;
    return rows * (measurements + 4 * shape_.coding.lanes + sizeof(HeldRow) + rays);
  }
  return layout_bytes(kind, shape_, rates_, rows, share * kept_expected_) + rows * measurements;
}

// The times for an entry are those of the machines in docs/reference/performance.md.
double Plan::seconds_to_store(int threads) const {
  return (has_tubes_ ? 8e-9 : 30e-9) * all_expected_ / threads;
}

double Plan::seconds_to_trace(bool gpu, int threads) const {
  const double on_gpu = 1.3e-11 * shape_.coding.lanes;
  return (gpu ? on_gpu : 7e-9 / threads) * kept_expected_ * (own_rows_ ? 1 : stacks());
}

double Plan::bytes_for_images() const {
  const double images = 4.0 * stacks() + 3 + std::max(1.0, 1.0 * groups() * sensitivity_sets()) +
                        (matrix_free() ? 6 : 0);
  return 4 * images * static_cast<double>(shape_.image_size()) +
         4 * options_.solver_images * static_cast<double>(space_->columns());
}

double Plan::bytes_for_thread(bool iterates) const {
  const auto image = static_cast<double>(shape_.image_size());
  if (matrix_free()) return iterates ? 4 * image : 0;
  return (8.0 * sensitivity_sets() + (iterates ? 4 : 0)) * image +
         4.3 * static_cast<double>(shape_.cells * shape_.mirrors);
}

}  // namespace recko::pet
