#include "core/pet/simulation/simulation.hpp"

#include <atomic>
#include <numeric>

#include "core/base/error.hpp"
#include "core/base/progress.hpp"
#include "core/device/array.hpp"
#include "core/device/random.hpp"
#include "core/pet/corrections/tables.hpp"
#include "core/pet/scanner/symmetry.hpp"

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

double image_scale(std::span<const double> sums, const SimulationOptions& options,
                   const Measurement& data) {
  const Index rows = std::ssize(sums);
  double total = 0;
  for (Index row = 0; row < rows; ++row) total += data.scale(0) * data.factor(0, row) * sums[row];
  if (!(total > 0))
    fail(Status::data, "the scanner sees nothing of the phantom; check its size and place");
  return options.true_counts > 0 ? options.true_counts / total : 1;
}

void draw_counts(std::span<const double> sums, double scale, const SimulationOptions& options,
                 Measurement& data) {
  const Index rows = std::ssize(sums);

  data.counts = {std::vector<float>(options.frames * rows), options.frames};
  for_each_range("pet::simulation::draw", options.frames * rows, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Index frame = i / rows;
      const Index row = i % rows;
      const double mean = data.scale(frame) * data.factor(frame, row) * scale * sums[row] +
                          data.background(frame, row);
      data.counts.values[i] =
          static_cast<float>(options.noise ? Random(options.seed, i).poisson(mean) : mean);
      if (!std::isfinite(data.counts.values[i])) {
        fail(Status::numerical, "the mean of bin {} is too large for a float", row);
      }
    }
  });
}

RowValues add_even_randoms(const Projection& projection, double total, Measurement& data) {
  std::vector<float> even(projection.matrix.rows());
  for (Index row = 0; row < std::ssize(even); ++row)
    even[row] =
        data.factor(0, row) > 0 && (projection.lines == nullptr || projection.lines->line(row)) ? 1
                                                                                                : 0;
  const auto level =
      static_cast<float>(total / std::max(1.0, std::accumulate(even.begin(), even.end(), 0.0)));
  for (float& value : even) value *= level;
  MeasuredRows(projection.lines, std::ssize(even), 1).add(data.additive, RowTable({even, 1}));
  return {std::move(even), 1};
}

Events draw_events(const PairLines& lines, const RowValues& counts, const RowValues& randoms,
                   std::span<const Frame> frames, std::uint64_t seed) {
  std::vector<std::tuple<double, Index, bool>> drawn;
  for (Index i = 0; i < std::ssize(counts.values); ++i) {
    const Index frame = i / lines.rows();
    const Index row = i % lines.rows();
    Random random(~seed, i);
    const auto prompts = static_cast<Index>(counts.values[i]);
    const Index all = prompts + static_cast<Index>(random.poisson(randoms.at(frame, row, 0)));
    for (Index k = 0; k < all; ++k)
      drawn.emplace_back(frames[frame].start_s + random.uniform() * frames[frame].duration_s, row,
                         k >= prompts);
  }
  std::ranges::sort(drawn);
  Events events;
  events.start_s = frames.front().start_s;
  events.duration_s = frames.back().end_s() - events.start_s;
  for (const auto& [time, row, delayed] : drawn) {
    events.first.push_back(static_cast<std::uint32_t>(lines.pair(row)[0]));
    events.second.push_back(static_cast<std::uint32_t>(lines.pair(row)[1]));
    events.time_s.push_back(time);
    if (randoms.given()) events.delayed.push_back(delayed ? 1 : 0);
  }
  return events;
}

}  // namespace recko::pet
