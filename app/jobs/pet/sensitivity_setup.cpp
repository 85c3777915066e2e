#include "app/jobs/pet/sensitivity_setup.hpp"

#include "app/jobs/pet/planning.hpp"

namespace recko::pet {

bool SensitivitySetup::is_needed() const {
  return inputs_.data().needs_sensitivity() && inputs_.data().measurement.sensitivity.empty();
}

MovingSensitivity& SensitivitySetup::sum() {
  if (sum_) return *sum_;
  const Scan& scan = inputs_.scan();
  const auto make = [&](const Field& field) {
    return model_from(run_, scan.model.value_or(ModelKind::ray), *scan.lines, field.grid,
                      scan.solid_angle.get(), field.radius_mm - scan.field_mm)
        .rows;
  };
  sum_ = std::make_unique<MovingSensitivity>(
      run_.world, inputs_.data().corrected(scan.pair_model()), inputs_.data().moving(), make);
  return *sum_;
}

std::array<double, 2> SensitivitySetup::bytes_needed() {
  return is_needed() ? sum().bytes_needed(plans_for_gpu(run_)) : std::array{0.0, 0.0};
}

void SensitivitySetup::add_portion() {
  const Stopwatch watch;
  if (restored_) sum().resume(*restored_);
  restored_.reset();
  sum().add_portion();
  if (sum_->is_done())
    inputs_.data().measurement.sensitivity = std::exchange(sum_, nullptr)->finish();
  run_.times[Phase::sensitivity] += watch.seconds();
}

void SensitivitySetup::save(io::State& state) const {
  if (!sum_) {
    state.floats["sensitivity"] = inputs_.data().measurement.sensitivity;
    return;
  }
  auto [sums, portions, partial, bare, totals] = sum_->state();
  state.doubles["portions"] = {static_cast<double>(portions), static_cast<double>(sums)};
  state.floats["partial sensitivity"] = std::move(partial);
  state.floats["bare sensitivity"] = std::move(bare);
  state.floats["summed sensitivity"] = std::move(totals);
}

void SensitivitySetup::restore(io::State& state) {
  std::vector<double> done = io::take_from(state.doubles, "portions");
  if (!done.empty()) {
    done.resize(2);
    restored_ = {static_cast<Index>(done[1]), static_cast<Index>(done[0]),
                 io::take_from(state.floats, "partial sensitivity"),
                 io::take_from(state.floats, "bare sensitivity"),
                 io::take_from(state.floats, "summed sensitivity")};
  } else if (is_needed()) {
    inputs_.data().measurement.sensitivity = state.floats.contains(of_frames)
                                                 ? io::take_from(state.floats, of_frames)
                                                 : state.floats["sensitivity"];
  }
}

}  // namespace recko::pet
