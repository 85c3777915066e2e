#include "core/pet/corrections/correction.hpp"

#include "core/pet/corrections/tables.hpp"

namespace recko::pet {

// The share is rounded to a float, and must stay so: checkpoints hold a hash of the terms.
MeasuredRows::MeasuredRows(const Lines* lines, Index bins, Index tof_bins)
    : lines_(lines),
      pairs_(dynamic_cast<const PairLines*>(lines)),
      rows_(bins),
      tof_{1, 1 / static_cast<float>(tof_bins)} {}

MeasuredRows::MeasuredRows(const PairLines& lines, const EventRows& events,
                           const Clusters& clusters, const TofShare& tof)
    : lines_(&lines),
      pairs_(&lines),
      rows_(std::ssize(events.pairs)),
      tof_(tof),
      events_(&events),
      clusters_(&clusters) {}

double MeasuredRows::value(const Correction& correction, Index frame, Index row) const {
  Site site{.row = row,
            .bin = events_ != nullptr ? events_->pairs[row] : row,
            .tof_width_mm = tof_.width_mm};
  if (events_ != nullptr && !events_->tof_mm.empty()) site.tof_mm = events_->tof_mm[row];
  if (pairs_ == nullptr || correction.is_of_row()) return correction.at(frame, site);
  const auto [a, b] = pairs_->pair(site.bin);
  const auto of_pair = [&](Index first, Index second) {
    std::tie(site.first, site.second) = std::pair(first, second);
    return correction.at(frame, site);
  };
  const Index real = pairs_->crystals() - pairs_->table().clusters;
  if (a < real || clusters_ == nullptr) return of_pair(a, b);
  const auto& firsts = (*clusters_)[a - real];
  const auto& seconds = (*clusters_)[b - real];
  double sum = 0;
  for (std::size_t k = 0; k < firsts.size(); ++k) {
    site.bin = pairs_->row(firsts[k], seconds[k]);
    sum += of_pair(firsts[k], seconds[k]);
  }
  return sum;
}

template <class Combine>
void MeasuredRows::apply(RowValues& values, const Correction& correction, float neutral,
                         const Combine& combine) const {
  if (!values.given()) values = {std::vector(rows_, neutral), 1};
  if (events_ == nullptr && values.frames < correction.frames()) {
    values.frames = correction.frames();
    values.values.resize(values.frames * rows_);
    for (Index frame = 1; frame < values.frames; ++frame)
      std::copy_n(values.values.begin(), rows_, values.values.begin() + frame * rows_);
  }
  const Index frames = events_ != nullptr ? events_->groups.frames() : values.frames;
  for (Index frame = 0; frame < frames; ++frame) {
    const auto range =
        events_ != nullptr ? events_->groups.rows_of(frame) : std::array<Index, 2>{0, rows_};
    float* own = values.values.data() + frame % values.frames * rows_;
    const Index source = frame % correction.frames();
    for_each_range("pet::corrections::apply", range[1] - range[0], [&](Index begin, Index end) {
      for (Index row = range[0] + begin; row < range[0] + end; ++row)
        combine(own[row], value(correction, source, row));
    });
  }
}

void MeasuredRows::multiply(RowValues& factors, const Correction& factor) const {
  apply(factors, factor, 1, [](float& to, double value) { to *= static_cast<float>(value); });
}

// Adding to -0 keeps every bit of the first term, even if that is -0 itself.
void MeasuredRows::add(RowValues& terms, const Correction& term) const {
  const double share = term.timed() ? 1 : tof_.share;
  apply(terms, term, -0.0F,
        [&](float& to, double value) { to += static_cast<float>(share * value); });
}

void MeasuredRows::attenuate(const Communicator& world, RowValues& factors,
                             const MuMap& map) const {
  std::optional<std::span<const Index>> listed;
  if (events_ != nullptr) listed = events_->pairs;
  multiply(factors, RowTable({attenuation_factors(world, *lines_, map, listed), 1}));
}

}  // namespace recko::pet
