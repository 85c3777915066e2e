#include "app/jobs/pet/outputs/record.hpp"

#include "core/base/sampling.hpp"

namespace recko::pet {

Record::Record(const Settings& settings, const Grid& grid, Index frames, bool simulated)
    : analysis_(settings, grid, frames, simulated),
      frames_(frames),
      every_(*settings.output.save_every) {
  const Point filter_fwhm_mm = settings.output.filter_fwhm_mm.value_or({});
  // A double holds 52 of its bits exactly.
  identity_ = {static_cast<double>(analysis_.identity().add(filter_fwhm_mm).value() >> 12U)};
}

void Record::add(const std::string& name, std::span<const double> values) {
  std::vector<double>& list = history_[name];
  list.insert(list.end(), values.begin(), values.end());
}

std::string Record::observe(Index iteration, std::span<const float> images,
                            std::span<const float> phantom) {
  if (keeps(iteration)) {
    iterates_.insert(iterates_.end(), images.begin(), images.end());
    iterate_numbers_.push_back(static_cast<double>(iteration));
  }
  measure(iteration, images, phantom);
  const auto found = history_.find("error");
  if (found == history_.end()) return "";
  const std::vector<double>& errors = found->second;
  return fmt::format("  error {:.4f}", mean_of({errors.end() - frames_, errors.end()}));
}

void Record::measure(Index iteration, std::span<const float> images,
                     std::span<const float> phantom) {
  if (analysis_.wanted()) analysis_.measure(images, phantom, iteration - 1, history_);
}

void Record::save(io::State& state) const {
  state.floats["iterates"] = iterates_;
  state.doubles.insert(history_.begin(), history_.end());
  state.doubles.insert({{"analysis", identity_}, {"iterate_numbers", iterate_numbers_}});
}

void Record::restore(io::State& state) {
  iterates_ = io::take_from(state.floats, "iterates");
  iterate_numbers_ = io::take_from(state.doubles, "iterate_numbers");
  const bool measured_alike = io::take_from(state.doubles, "analysis") == identity_;
  history_ = std::move(state.doubles);
  std::erase_if(history_, [&](const auto& entry) {
    return !measured_alike && (entry.first == "error" || entry.first.starts_with("regions/"));
  });
}

}  // namespace recko::pet
