#include "core/pet/scatter/scatter_fit.hpp"

namespace recko::pet {
namespace {

constexpr int most_rounds = 10;
constexpr double settled_change = 0.01;  // Of the scatter's counts.

/// The simulation's own scale weighs as much as this part of all the scatter would in the tails,
/// plus some counts. So a few far tails, where it is least exact, cannot lead the rest astray.
constexpr double prior_part = 0.02;
constexpr double prior_counts = 100;

double scale_at(const AxialScales& weights, const std::array<double, 3>& scales) {
  return dot({weights[0], weights[1], weights[2]}, scales);
}

void apply_scales(const FrameScatter& state, ScatterTable& table) {
  const Point scales = moved({}, state.gain, state.scales);
  table.set_scales({static_cast<float>(scales[0]), static_cast<float>(scales[1]),
                    static_cast<float>(scales[2])});
}

TracedSample traced_counts(const ScatterModel& model, const ScatterData& data, Index frame) {
  RowSample sample = sample_counts(data, frame, ScatterFit::sample_size);
  const Index subsets = std::clamp<Index>(std::ssize(sample.rows) / 40000, 1, 6);
  return {model.place(), data, model.detectors(), std::move(sample), subsets};
}

}  // namespace

ScatterTable table_of(const ScatterModel& model, const CoarseField& field,
                      std::span<const float> activity, FrameScatter& state) {
  auto multiple = state.has_multiple > 0 ? std::optional(state.multiple) : std::nullopt;
  ScatterTable table = model.simulate(field.long_grid(), field.continued(activity), multiple);
  state.has_multiple = multiple ? 1 : 0;
  state.multiple = multiple.value_or(MultipleScatter{});
  apply_scales(state, table);
  return table;
}

ScatterFit::ScatterFit(const ScatterModel& model, const CoarseField& field, const ScatterData& data,
                       Index frame)
    : model_(model),
      field_(field),
      counts_(traced_counts(model, data, frame)),
      bins_(model.place(), data, model.detectors(),
            sample_bins(data, frame, std::max<Index>(150000, 2 * counts_.size()),
                        model.single().reach_mm())),
      image_(field, counts_, bins_) {}

std::optional<ScatterTable> ScatterFit::take_round(FrameScatter& state,
                                                   std::vector<float>& activity) {
  const Profiled region("pet::scatter::round");
  if (state.rounds == 0) {
    activity = image_.start();
    of_counts_.assign(counts_.size(), 0);
  } else if (of_counts_.empty()) {
    ScatterTable table = table_of(model_, field_, activity, state);
    table.set_scales({1, 1, 1});
    of_counts_ = counts_.scatter(table);
  }
  const double before = state.counts;
  state.rounds += 1;
  state.settled = 1;
  if (std::ranges::max(activity) == 0) return std::nullopt;
  for (Index i = 0; i < counts_.size(); ++i)
    of_counts_[i] *=
        static_cast<float>(state.gain * scale_at(counts_.axial_weights()[i], state.scales));
  for (float& value : activity) value *= static_cast<float>(state.gain);
  image_.improve(of_counts_, 12, activity);
  state.gain = 1;
  state.scales = {1, 1, 1};
  ScatterTable table = table_of(model_, field_, activity, state);
  of_counts_ = counts_.scatter(table);
  const std::vector<float> of_bins = bins_.scatter(table);
  fit_scales(activity, of_bins, state);
  make_profiles(of_bins, state);
  const bool is_steady = std::abs(state.counts - before) <= settled_change * state.counts;
  state.settled = (is_steady && state.rounds >= 3) || state.rounds == most_rounds ? 1 : 0;
  apply_scales(state, table);
  return table;
}

// EM by turns: for the gain from all counts, and for the scales from those in the tails.
void ScatterFit::fit_scales(std::span<const float> activity, std::span<const float> of_bins,
                            FrameScatter& state) const {
  constexpr float least_inside = 1e-4F;
  const std::vector<float> outline = image_.outline(activity);
  Point all{};
  Point tails{};
  std::vector<float> inside = bins_.integrals(field_.grid(), outline, false);
  for (Index i = 0; i < bins_.size(); ++i) {
    const AxialScales& weights = bins_.axial_weights()[i];
    const Point part =
        moved({}, bins_.sample().weight * bins_.sample().rows[i].efficiency * of_bins[i],
              {weights[0], weights[1], weights[2]});
    all = moved(all, 1, part);
    if (inside[i] < least_inside) tails = moved(tails, 1, part);
  }
  inside = counts_.integrals(field_.grid(), outline, false);
  const std::vector<float> trues = image_.trues(activity);
  const double total_trues = image_.total_trues(activity);
  const RowSample& sample = counts_.sample();
  for (int turn = 0; turn < 12 && total_trues > 0; ++turn) {
    double explained = 0;
    Point in_tails{};
    for (Index i = 0; i < counts_.size(); ++i) {
      const AxialScales& weights = counts_.axial_weights()[i];
      const double scatter = state.gain * of_counts_[i] * scale_at(weights, state.scales);
      const double other = sample.rows[i].term / sample.rows[i].efficiency;
      const double own = state.gain * trues[i] + scatter;
      if (own > 0) explained += sample.weight * own / (own + other);
      if (inside[i] < least_inside && scatter > 0)
        in_tails = moved(in_tails, sample.weight * state.gain * of_counts_[i] / (scatter + other),
                         {weights[0], weights[1], weights[2]});
    }
    for (int k = 0; k < 3; ++k) {
      const double prior = prior_part * state.gain * all[k] + prior_counts * sample.weight / 3;
      state.scales[k] = (state.scales[k] * in_tails[k] + prior) / (state.gain * tails[k] + prior);
    }
    state.gain = explained / (total_trues + dot(all, state.scales));
  }
  const double scatter = dot(all, state.scales);
  state.counts = state.gain * scatter;
  state.fraction = scatter > 0 ? scatter / (scatter + total_trues) : 0;
  state.in_tails = scatter > 0 ? dot(tails, state.scales) / scatter : 0;
}

void ScatterFit::make_profiles(std::span<const float> of_bins, FrameScatter& state) const {
  const double per_mm = FrameScatter::profile_bins / (field_.grid().extent(0) / 2);
  const auto add = [&](int profile, float mm, double counts) {
    if (mm * per_mm < FrameScatter::profile_bins)
      state.profiles[profile][static_cast<int>(mm * per_mm)] += counts;
  };
  state.profiles = {};
  for (const float mm : counts_.distances_mm()) add(0, mm, counts_.sample().weight);
  for (Index i = 0; i < bins_.size(); ++i) {
    const ScatterRow& row = bins_.sample().rows[i];
    add(1, bins_.distances_mm()[i], bins_.sample().weight * row.term);
    add(2, bins_.distances_mm()[i],
        bins_.sample().weight * row.efficiency * of_bins[i] * state.gain *
            scale_at(bins_.axial_weights()[i], state.scales));
  }
}

}  // namespace recko::pet
