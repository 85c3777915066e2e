#include "core/pet/simulation/exact_projection.hpp"

#include <atomic>

#include "core/base/progress.hpp"

namespace recko::pet {

namespace {

template <int Lanes>
std::array<double, 8> row_sums(const RowEntries& row, const float* images) {
  std::array<double, 8> sums{};
  for (std::size_t i = 0; i < row.values.size(); ++i) {
    const float* lanes = images + Index{row.columns[i]} * Lanes;
    for (int m = 0; m < Lanes; ++m) sums[m] += static_cast<double>(row.values[i]) * lanes[m];
  }
  return sums;
}

}  // namespace

ExactProjection::ExactProjection(const Communicator& world, const Projection& projection,
                                 std::span<const float> image)
    : world_(world),
      matrix_(projection.matrix),
      orbits_(projection.lines, projection.use_mirrors
                                    ? shared_mirrors(*projection.lines, projection.grid)
                                    : Mirrors{0}),
      images_(Memory::host, "pet::simulation::images", std::ssize(image) * orbits_.size()),
      sums_(matrix_.rows()) {
  const int lanes = orbits_.size();
  for_each_range("pet::simulation::interleave", std::ssize(image), [&](Index begin, Index end) {
    for (Index voxel = begin; voxel < end; ++voxel) {
      for (int m = 0; m < lanes; ++m)
        images_.data()[voxel * lanes + m] =
            image[mirror_voxel(projection.grid.shape, voxel, orbits_.mirrors()[m])];
    }
  });
}

void ExactProjection::add_portion() {
  constexpr Index run = 512;
  const int lanes = orbits_.size();
  const auto sums_of = lanes == 8   ? row_sums<8>
                       : lanes == 4 ? row_sums<4>
                       : lanes == 2 ? row_sums<2>
                                    : row_sums<1>;
  const Index start = rows_done_;
  rows_done_ =
      std::min(matrix_.rows(), start + round_up(matrix_.rows() / 64 + 1, 16 * run * world_.size()));
  std::vector<double> part((rows_done_ - start) * lanes);
  std::atomic<Index> next = start + world_.rank() * run;
  for_each_thread("pet::simulation::project", [&](int) {
    RowBuffer buffer;
    std::vector<Index> rows;
    for (Index first = 0; (first = next.fetch_add(world_.size() * run)) < rows_done_;) {
      rows.clear();
      for (Index row = first; row < std::min(first + run, rows_done_); ++row) {
        if (matrix_.expected_entries(row) > 0 && orbits_.lowest(row) == row) rows.push_back(row);
      }
      for_each_batch(matrix_, rows, cached_batch_entries, [&](Index, std::span<const Index> batch) {
        buffer.clear();
        matrix_.read(batch, buffer);
        for (Index i = 0; i < buffer.rows(); ++i)
          std::copy_n(sums_of(buffer.row(i), images_.data()).begin(), lanes,
                      &part[(batch[i] - start) * lanes]);
      });
    }
  });
  world_.sum(part);
  for_each_range("pet::simulation::spread", rows_done_ - start, [&](Index begin, Index end) {
    for (Index i = begin * lanes; i < end * lanes; i += lanes) {
      if (std::count(&part[i], &part[i] + lanes, 0.0) == lanes) continue;
      const auto targets = orbits_.of(start + i / lanes);
      for (int m = 0; m < lanes; ++m) {
        if (targets[m] >= 0) sums_[targets[m]] = part[i + m];
      }
    }
  });
  Progress::note("projecting the phantom", rows_done_, matrix_.rows());
}

void ExactProjection::resume(Index rows_done, std::vector<double> sums) {
  rows_done_ = rows_done;
  sums_ = std::move(sums);
}

const std::vector<double>& ExactProjection::finish() {
  while (!done()) add_portion();
  return sums_;
}

}  // namespace recko::pet
