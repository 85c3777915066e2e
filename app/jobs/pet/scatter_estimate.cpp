#include "app/jobs/pet/scatter_estimate.hpp"

#include <fmt/ranges.h>

#include "app/jobs/pet/inputs/scatter_setup.hpp"

namespace recko::pet {
namespace {

using ScatterNumbers = std::array<double, sizeof(FrameScatter) / sizeof(double)>;

}  // namespace

ScatterEstimate::ScatterEstimate(const Run& run, const Inputs& inputs, Index frames)
    : run_(run),
      inputs_(inputs),
      model_(scatter_model_from(run, inputs.scan(), inputs.data().tof_kernel())),
      field_(*model_, *inputs.scan().lines, inputs.scan().needed_mu()),
      states_(frames),
      activities_(frames * field_.grid().voxels()) {}

std::string ScatterEstimate::identity() const {
  const auto [low, high, resolution] = energy_window_from(run_);
  return fmt::format("{} {} {} {} {} {} {}", low, high, resolution, *run_.settings.scatter.multiple,
                     model_->detectors().around(), model_->detectors().along(),
                     fmt::join(model_->body().grid.shape, " "));
}

void ScatterEstimate::save(io::State& state) const {
  state.floats["scatter activity"] = activities_;
  std::vector<double>& numbers = state.doubles["scatter"];
  for (const FrameScatter& frame : states_)
    std::ranges::copy(std::bit_cast<ScatterNumbers>(frame), std::back_inserter(numbers));
}

void ScatterEstimate::restore(io::State& state) {
  auto activities = state.floats.extract("scatter activity");
  const auto numbers = state.doubles.extract("scatter");
  if (!activities || !numbers || activities.mapped().size() != activities_.size() ||
      numbers.mapped().size() != states_.size() * ScatterNumbers().size())
    fail(Status::data,
         "the checkpoint is of another run: it differs in its scatter; remove it or leave out "
         "--restart");
  activities_ = std::move(activities.mapped());
  for (std::size_t frame = 0; frame < states_.size(); ++frame) {
    ScatterNumbers own;
    std::copy_n(&numbers.mapped()[frame * own.size()], own.size(), own.begin());
    states_[frame] = std::bit_cast<FrameScatter>(own);
  }
}

const ScatterData& ScatterEstimate::data() {
  if (data_) return *data_;
  const Scan& scan = inputs_.scan();
  data_.emplace(inputs_.data().scatter_data());
  // Such matrices hold the solid angle in some way of their own.
  const auto* pairs = dynamic_cast<const PairLines*>(scan.lines.get());
  if (pairs != nullptr && (scan.model == ModelKind::detector || !scan.model) && !scan.is_normalised)
    data_->solid_angle = &solid_angle_.emplace(*pairs);
  return *data_;
}

std::span<float> ScatterEstimate::activity_of(Index frame) {
  return std::span(activities_).subspan(frame * field_.grid().voxels(), field_.grid().voxels());
}

bool ScatterEstimate::take_round() {
  const Index frame = std::ranges::find(states_, 0.0, &FrameScatter::settled) - states_.begin();
  if (frame == std::ssize(states_)) return false;
  const Stopwatch watch;
  FrameScatter& state = states_[frame];
  if (!fit_) fit_.emplace(*model_, field_, data(), frame);
  std::vector<float> activity(activity_of(frame).begin(), activity_of(frame).end());
  table_.reset();
  table_ = fit_->take_round(state, activity);
  table_frame_ = table_ ? frame : -1;
  std::vector numbers{std::bit_cast<ScatterNumbers>(state)};
  run_.world.broadcast(numbers);
  run_.world.broadcast(activity);
  state = std::bit_cast<FrameScatter>(numbers[0]);
  std::ranges::copy(activity, activity_of(frame).begin());
  run_.times[Phase::scatter] += watch.seconds();
  if (!std::isfinite(state.fraction + state.counts))
    fail(Status::numerical,
         "the scatter of frame {} is not finite; check the factors and the mu map", frame);
  if (state.settled == 0) return true;
  fit_.reset();
  run_.console.say(
      "scatter: {:.1f}% of frame {}, after {} rounds; the tails hold {:.0f}% of it, and scale it "
      "by {:.2f}",
      100 * state.fraction, frame, state.rounds, 100 * state.in_tails,
      fmt::join(state.scales, ", "));
  if (std::ranges::max(state.scales) > 2.5)
    fail(
        Status::data,
        "the counts beside the body are {:.1f} times the scatter that physics gives, so no "
        "estimate is possible; check that the randoms are corrected, "
        R"(that the mu map holds the whole body, and the energy window, or set data.scatter = "none")",
        std::ranges::max(state.scales));
  if (std::ranges::max(state.scales) < 0.5)
    run_.console.warn(
        "frame {} has under half the scatter that physics gives, and the estimate follows its "
        "counts; check the energy window and the randoms",
        frame);
  return true;
}

const ScatterTable& ScatterEstimate::table(Index frame) {
  if (std::exchange(table_frame_, frame) == frame && table_) return *table_;
  table_.reset();
  return table_.emplace(table_of(*model_, field_, activity_of(frame), states_[frame]));
}

void ScatterEstimate::add_to_rows() {
  const Stopwatch watch;
  Measurement& measurement = inputs_.data().measurement;
  add_scatter_terms(
      data(), model_->detectors(), std::ssize(states_),
      [&](Index frame) -> const ScatterTable& { return table(frame); }, measurement);
  for (std::size_t frame = 0; measurement.groups && frame < measurement.groups->backgrounds.size();
       ++frame)
    measurement.groups->backgrounds[frame] += states_[frame].counts;
  run_.times[Phase::scatter] += watch.seconds();
}

EventStream::Scatter ScatterEstimate::for_stream() {
  spots_ = {memory_of(model_->place()), "pet::scatter::crystals", model_->detectors().crystals()};
  EventStream::Scatter scatter{
      {}, [this](Index frame, std::span<const PackedEvent> events, std::span<float> out) {
        table(frame).look_up(spots_.span(), events, data().tof.width_mm, out);
      }};
  for (const FrameScatter& state : states_) scatter.counts.push_back(state.counts);
  return scatter;
}

void ScatterEstimate::close() {
  table_.reset();
  data_.reset();
  spots_ = {};
  inputs_.data().unattenuated = {};
}

}  // namespace recko::pet
