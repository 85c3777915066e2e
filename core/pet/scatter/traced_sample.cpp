#include "core/pet/scatter/traced_sample.hpp"

namespace recko::pet {

TracedSample::TracedSample(Place place, const ScatterData& data, const CoarseDetectors& detectors,
                           RowSample sample, Index subsets)
    : place_(place),
      data_(data),
      sample_(std::move(sample)),
      axial_weights_(size()),
      distances_mm_(size()) {
  std::vector<ScatterRow> dealt;
  dealt.reserve(size());
  for (Index subset = 0; subset < subsets; ++subset) {
    for (Index i = subset; i < size(); i += subsets) dealt.push_back(sample_.rows[i]);
    firsts_.push_back(std::ssize(dealt));
  }
  sample_.rows = std::move(dealt);
  // A sinogram has no crystals, so each of its lines gets ends of its own.
  const auto* pairs = dynamic_cast<const PairLines*>(&data.lines);
  std::vector<LineEnd> ends = pairs != nullptr ? pairs->ends() : std::vector<LineEnd>(2 * size());
  std::vector<Spot> spots = pairs != nullptr ? detectors.crystals() : std::vector<Spot>(2 * size());
  std::vector<PackedEvent> lines(size());
  for_each_range("pet::scatter::lines", size(), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const ScatterRow& row = sample_.rows[i];
      const auto [a, b] = pairs != nullptr ? pairs->pair(row.bin) : std::array{2 * i, 2 * i + 1};
      const auto [from, to] = data.lines.line(row.bin).value_or(Line{});
      if (pairs == nullptr) {
        ends[a].point = from;
        ends[b].point = to;
        std::ranges::copy(detectors.ends_of(row.bin), &spots[a]);
      }
      lines[i] = {static_cast<std::uint32_t>(a), static_cast<std::uint32_t>(b), row.tof_mm};
      axial_weights_[i] = pet::axial_weights(spots[a], spots[b], detectors.along());
      distances_mm_[i] = static_cast<float>(distance_from_axis({from, to}));
    }
  });
  ends_ = {memory_of(place), "pet::scatter::ends", ends};
  spots_ = {memory_of(place), "pet::scatter::spots", spots};
  lines_ = {memory_of(place), "pet::scatter::lines", lines};
}

std::unique_ptr<EventTracer> TracedSample::tracer(const Grid& grid, bool timed) const {
  return make_event_tracer(place_, {{ends_.data()}, grid, 1e7, timed ? data_.kernel : nullptr});
}

std::vector<float> TracedSample::integrals(const Grid& grid, std::span<const float> image,
                                           bool timed) const {
  const auto own = tracer(grid, timed);
  own->load(Array<float>(memory_of(place_), "pet::scatter::image", image).span());
  Array<float> sums(memory_of(place_), "pet::scatter::integrals", size());
  sums.zero();
  own->add_forward(lines_.span(), sums.span());
  return sums.to_vector();
}

std::vector<float> TracedSample::back_project_ratios(const Grid& grid, std::span<const float> image,
                                                     std::span<const float> terms,
                                                     std::array<Index, 2> rows, bool timed) const {
  const Index count = rows[1] - rows[0];
  terms = terms.subspan(rows[0], count);
  // The unit of the sums needs only the order of a term.
  double logs = 0;
  double known = 0;
  for (Index i = 0; i < count; i += count / 256 + 1) {
    logs += terms[i] > 0 ? std::log(terms[i]) : 0;
    known += terms[i] > 0 ? 1 : 0;
  }
  const auto own = tracer(grid, timed);
  own->load(Array<float>(memory_of(place_), "pet::scatter::image", image).span(),
            static_cast<double>(count), known > 0 ? std::exp(logs / known) : 0);
  own->round_trip(lines_.span().subspan(rows[0], count),
                  Array<float>(memory_of(place_), "pet::scatter::terms", terms).span(), true);
  const Array<float> back(memory_of(place_), "pet::scatter::back", round_up(grid.voxels(), 8));
  own->take_back(1, back.span());
  std::vector<float> values = back.to_vector();
  values.resize(grid.voxels());
  return values;
}

std::vector<float> TracedSample::scatter(const ScatterTable& table) const {
  const Array<float> values(memory_of(place_), "pet::scatter::values", size());
  table.look_up(spots_.span(), lines_.span(), data_.tof.width_mm, values.span());
  return values.to_vector();
}

}  // namespace recko::pet
