#include "core/pet/scatter/scatter_fit.hpp"

namespace recko::pet {
namespace {

constexpr int most_rounds = 10;
constexpr double settled_change = 0.01;  // Of the scatter at the counts, on average.

/// The simulation's own scale weighs as much as this part of all the scatter would in the tails,
/// plus some counts. So a few far tails, where it is least exact, cannot lead the rest astray.
constexpr double prior_part = 0.02;
constexpr double prior_counts = 100;
/// It gives way to tails that are further from it than this, as are those of data with no scatter.
constexpr double prior_reach = 0.3;

double scale_at(const AxialScales& weights, const std::array<double, 3>& scales) {
  return dot({weights[0], weights[1], weights[2]}, scales);
}

double relative_change(std::span<const float> before, std::span<const float> now) {
  double change = 0;
  double sum = 1e-300;
  for (std::size_t i = 0; i < now.size(); ++i) {
    change += std::abs(now[i] - before[i]);
    sum += now[i];
  }
  return change / sum;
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
      knows_terms_(data.knows_all_terms),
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
  state.rounds += 1;
  state.settled = 1;
  if (std::ranges::max(activity) == 0) return std::nullopt;
  const std::vector<float> before = scaled_scatter(state);
  for (float& value : activity) value *= static_cast<float>(state.gain);
  std::vector<float> next = activity;
  image_.improve(before, 12, next);
  // Faint activity in the air is scatter, or noise that would take its place.
  const std::vector<float> outline = image_.outline(next);
  // More activity gives more scatter and so less activity, by the ratio of scatter to trues. Going
  // only this part of the way stops that swing.
  const auto part = static_cast<float>(1 - state.fraction);
  for (std::size_t i = 0; i < next.size(); ++i)
    activity[i] = outline[i] * std::lerp(activity[i], next[i], part);
  state.gain = 1;
  state.scales = {1, 1, 1};
  ScatterTable table = table_of(model_, field_, activity, state);
  of_counts_ = counts_.scatter(table);
  const std::vector<float> of_bins = bins_.scatter(table);
  fit_scales(activity, outline, of_bins, state);
  make_profiles(of_bins, state);
  const bool is_steady =
      relative_change(before, scaled_scatter(state)) * std::min(1.0, 10 * state.fraction) <=
      settled_change;
  state.settled = is_steady || state.rounds == most_rounds ? 1 : 0;
  apply_scales(state, table);
  return table;
}

std::vector<float> ScatterFit::scaled_scatter(const FrameScatter& state) const {
  std::vector<float> values = of_counts_;
  for (Index i = 0; i < counts_.size(); ++i)
    values[i] *=
        static_cast<float>(state.gain * scale_at(counts_.axial_weights()[i], state.scales));
  return values;
}

// The likelihood's equation for a scale weights each count by scatter / (scatter + randoms). Here
// that weight has the mean randoms, since those of a line may be as noisy as its counts, which
// would bias the scale.
void ScatterFit::fit_scales(std::span<const float> activity, std::span<const float> outline,
                            std::span<const float> of_bins, FrameScatter& state) const {
  const RowSample& bins = bins_.sample();
  const RowSample& counts = counts_.sample();
  double terms = 0;
  double efficiency = 0;
  for (const ScatterRow& row : bins.rows) {
    terms += row.term;
    efficiency += row.efficiency;
  }
  const auto weight_of = [&, mean = terms / efficiency](double scatter) {
    return scatter > 0 ? scatter / (scatter + mean) : 0;
  };
  const auto parts_of = [](const TracedSample& sample, Index i) {
    const AxialScales& parts = sample.axial_weights()[i];
    return Point{parts[0], parts[1], parts[2]};
  };
  Point all{};
  Point tails{};
  Point excess{};                   // Over the terms. These two are weighted sums over the tails.
  std::array<Point, 3> expected{};  // For each scale at 1.
  std::vector<float> inside = bins_.integrals(field_.grid(), outline, false);
  for (Index i = 0; i < bins_.size(); ++i) {
    const Point parts = parts_of(bins_, i);
    const double scatter = bins.weight * bins.rows[i].efficiency * of_bins[i];
    all = moved(all, scatter, parts);
    if (inside[i] > 0) continue;
    tails = moved(tails, scatter, parts);
    for (int k = 0; k < 3; ++k)
      expected[k] = moved(expected[k], weight_of(of_bins[i]) * scatter * parts[k], parts);
    if (knows_terms_)
      excess = moved(excess, -weight_of(of_bins[i]) * bins.weight * bins.rows[i].term, parts);
  }
  inside = counts_.integrals(field_.grid(), outline, false);
  const std::vector<float> trues = knows_terms_ ? std::vector<float>() : image_.trues(activity);
  double net = knows_terms_ ? -bins.weight * terms : 0;
  for (Index i = 0; i < counts_.size(); ++i) {
    // Where only the counts have terms, each is shared out as EM does it.
    const double own = knows_terms_ ? 1 : counts.rows[i].efficiency * (trues[i] + of_counts_[i]);
    const double count = knows_terms_ || counts.rows[i].term == 0
                             ? counts.weight
                             : counts.weight * own / (own + counts.rows[i].term);
    net += count;
    if (inside[i] == 0)
      excess = moved(excess, weight_of(of_counts_[i]) * count, parts_of(counts_, i));
  }
  const double total_trues = image_.total_trues(activity);
  for (int turn = 0; turn < 50 && total_trues > 0; ++turn) {
    state.gain = std::max(net, 1e-3 * counts.weight) / (total_trues + dot(all, state.scales));
    for (int k = 0; k < 3; ++k) {
      const double trust = std::pow(1 + std::pow((state.scales[k] - 1) / prior_reach, 2), -2);
      const double prior =
          trust * prior_part * state.gain * all[k] + prior_counts * counts.weight / 3;
      const double slope =
          excess[k] - state.gain * dot(expected[k], state.scales) + prior * (1 - state.scales[k]);
      state.scales[k] = std::max(
          0.0, state.scales[k] + slope / (state.gain * dot(expected[k], {1, 1, 1}) + prior));
    }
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
