#include "core/pet/simulation/simulation.hpp"

#include <numeric>

#include "core/base/error.hpp"
#include "core/device/random.hpp"
#include "core/device/runtime.hpp"
#include "core/pet/corrections/tables.hpp"

namespace recko::pet {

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
