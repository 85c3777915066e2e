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

std::vector<double> project(const Communicator& world, const Projection& projection,
                            std::span<const float> image) {
  const RowSource& matrix = projection.matrix;
  const Orbits orbits(projection.lines, projection.use_mirrors
                                            ? shared_mirrors(*projection.lines, projection.grid)
                                            : Mirrors{0});
  const int lanes = orbits.size();
  const Array<float> images(Memory::host, "pet::simulation::images", std::ssize(image) * lanes);
  for_each_range("pet::simulation::interleave", std::ssize(image), [&](Index begin, Index end) {
    for (Index voxel = begin; voxel < end; ++voxel) {
      for (int m = 0; m < lanes; ++m) {
        images.data()[voxel * lanes + m] =
            image[mirror_voxel(projection.grid.shape, voxel, orbits.mirrors()[m])];
      }
    }
  });
  const auto sums_of = lanes == 8   ? row_sums<8>
                       : lanes == 4 ? row_sums<4>
                       : lanes == 2 ? row_sums<2>
                                    : row_sums<1>;

  std::vector<double> sums(matrix.rows());
  constexpr Index run = 512;
  std::atomic<Index> next = 0;
  Index stop = 0;
  const auto take_runs = [&](int) {
    RowBuffer buffer;
    std::vector<Index> rows;
    for (Index first = 0; (first = next.fetch_add(world.size() * run)) < stop;) {
      rows.clear();
      for (Index row = first; row < std::min(first + run, matrix.rows()); ++row) {
        if (matrix.expected_entries(row) > 0 && orbits.lowest(row) == row) rows.push_back(row);
      }
      for_each_batch(matrix, rows, cached_batch_entries, [&](Index, std::span<const Index> batch) {
        buffer.clear();
        matrix.read(batch, buffer);
        for (Index i = 0; i < buffer.rows(); ++i) {
          const auto own = sums_of(buffer.row(i), images.data());
          const auto targets = orbits.of(batch[i]);
          for (int m = 0; m < lanes; ++m) {
            if (targets[m] >= 0) sums[targets[m]] = own[m];
          }
        }
      });
    }
  };
  for (const Index round = round_up(matrix.rows() / 64 + 1, 16 * run * world.size());
       stop < matrix.rows();) {
    next = stop + world.rank() * run;
    stop = std::min(stop + round, matrix.rows());
    for_each_thread("pet::simulation::project", take_runs);
    Progress::note("projecting the phantom", stop, matrix.rows());
  }
  world.sum(sums);
  return sums;
}

double simulate(const Communicator& world, const Projection& projection,
                std::span<const float> image, const SimulationOptions& options, Measurement& data) {
  const std::vector<double> sums = project(world, projection, image);
  const Index rows = std::ssize(sums);
  double total = 0;
  for (Index row = 0; row < rows; ++row) total += data.scale(0) * data.factor(0, row) * sums[row];
  if (!(total > 0))
    fail(Status::data, "the scanner sees nothing of the phantom; check its size and place");
  const double scale = options.true_counts > 0 ? options.true_counts / total : 1;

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
  return scale;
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
  events.duration_s = frames.back().start_s + frames.back().duration_s - events.start_s;
  for (const auto& [time, row, delayed] : drawn) {
    events.first.push_back(static_cast<std::uint32_t>(lines.pair(row)[0]));
    events.second.push_back(static_cast<std::uint32_t>(lines.pair(row)[1]));
    events.time_s.push_back(time);
    if (randoms.given()) events.delayed.push_back(delayed ? 1 : 0);
  }
  return events;
}

}  // namespace recko::pet
