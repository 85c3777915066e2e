#include "core/pet/scatter/scatter_data.hpp"

#include "core/device/random.hpp"
#include "core/pet/models/solid_angle.hpp"
#include "core/pet/scanner/sinogram_lines.hpp"

namespace recko::pet {

ScatterRow ScatterData::row(Index frame, Index number) const {
  const Index bin = bins.empty() ? number : bins[number];
  if (!lines.line(bin)) return {};
  double factor = measurement.scale(frame) * unattenuated.at(frame, number, 1);
  if (solid_angle != nullptr) {
    const Index crystals = std::ssize(solid_angle->faces());
    factor *= (*solid_angle)(bin / crystals, bin % crystals);
  }
  const double place = kernel == nullptr ? 0
                       : !tof_mm.empty() ? tof_mm[number]
                                         : dynamic_cast<const SinogramLines&>(lines).tof_mm(bin);
  return {bin, static_cast<float>(place), static_cast<float>(factor),
          measurement.background(frame, number)};
}

void ScatterData::find_terms(Index frame, const CoarseDetectors& detectors,
                             const ScatterTable& table, std::span<float> terms) const {
  const std::vector<float> values = table.values().to_vector();
  ScatterLookup lookup = table.lookup();
  lookup.values = values.data();
  const Index first = rows_of(frame)[0];
  for_each_range("pet::scatter::terms", std::ssize(terms), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const ScatterRow own = row(frame, first + i);
      if (own.efficiency == 0) continue;
      const auto [from, to] = detectors.ends_of(own.bin);
      terms[i] = own.efficiency * static_cast<float>(tof.width_mm) * lookup(from, to, own.tof_mm);
    }
  });
}

// Systematic sampling: a row is taken each time that the running sum passes another step.
RowSample sample_counts(const ScatterData& data, Index frame, Index size) {
  const auto [begin, end] = data.rows_of(frame);
  const RowValues& counts = data.measurement.counts;
  double total = 0;
  bool are_whole = true;
  for (Index row = begin; row < end; ++row) {
    total += counts.at(frame, row, 0);
    are_whole = are_whole && counts.at(frame, row, 0) == std::floor(counts.at(frame, row, 0));
  }
  if (total == 0) return {};
  const double step = std::max(are_whole ? 1.0 : 0.0, total / static_cast<double>(size));
  RowSample sample{{}, step * (data.prompts.empty() ? 1 : data.prompts[frame] / total)};
  double left = step / 2;
  for (Index row = begin; row < end; ++row) {
    left -= counts.at(frame, row, 0);
    if (left >= 0) continue;
    const ScatterRow own = data.row(frame, row);
    while (left < 0) {
      if (own.efficiency > 0) sample.rows.push_back(own);
      left += step;
    }
  }
  return sample;
}

RowSample sample_bins(const ScatterData& data, Index frame, Index size, double reach_mm) {
  const auto& pairs = data.all_pairs;
  const auto range = pairs ? std::array{Index{0}, data.lines.rows()} : data.rows_of(frame);
  const bool draws_times = pairs && data.kernel != nullptr;
  // Half of a table's rows stand for no pair.
  if (dynamic_cast<const PairLines*>(&data.lines) != nullptr && (pairs || data.bins.empty()))
    size *= 2;
  if (!draws_times) size = std::min(size, range[1] - range[0]);
  const double stride =
      static_cast<double>(range[1] - range[0]) / static_cast<double>(std::max<Index>(1, size));
  const double window_mm = data.tof.width_mm / data.tof.share;
  const double span_mm = draws_times ? std::min(2 * reach_mm, window_mm) : 1;
  RowSample sample{std::vector<ScatterRow>(size),
                   stride * (draws_times ? span_mm / data.tof.width_mm : 1),
                   stride * (pairs ? 1 : data.tof.share)};
  for_each_range("pet::scatter::sample", size, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      Random random(18, i);
      const Index row = std::min(
          range[1] - 1,
          range[0] + static_cast<Index>((static_cast<double>(i) + random.uniform()) * stride));
      if (!pairs) {
        sample.rows[i] = data.row(frame, row);
        continue;
      }
      const auto [a, b] = pairs->lines.pair(row);
      if (a >= b || b >= pairs->lines.crystals() - pairs->lines.table().clusters ||
          !pairs->lines.in_coincidence(a, b))
        continue;
      const double factor = data.measurement.scale(frame) * pairs->factor(a, b) *
                            (data.solid_angle != nullptr ? (*data.solid_angle)(a, b) : 1);
      sample.rows[i] = {
          row, static_cast<float>(draws_times ? (random.uniform() - 0.5) * span_mm : 0),
          static_cast<float>(factor),
          static_cast<float>(data.term_of_pair(frame, a, b) * stride / sample.weight)};
    }
  });
  std::erase_if(sample.rows, [](const ScatterRow& row) { return !(row.efficiency > 0); });
  return sample;
}

}  // namespace recko::pet
