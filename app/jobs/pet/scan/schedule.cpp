#include "app/jobs/pet/scan/setup.hpp"
#include "core/pet/data/subset_counts.hpp"

namespace recko::pet {
namespace {

/// Clinics stop at about 3 iterations of 21 subsets.
constexpr Index usual_updates = 60;

}  // namespace

Schedule schedule_from(const Run& run, const RowSource& matrix,
                       const std::function<double(Index)>& counts_of_row,
                       std::span<const double> frame_counts) {
  const SolverSettings& keys = run.settings.solver;
  if (keys.is_fbp()) return {run.resolved.get_or(keys.subsets, 1), 1, {}};
  // One stored sensitivity does not serve subsets of bins.
  const bool needs_one = run.settings.data.sensitivity && !run.settings.data.events;
  const bool is_plain = keys.algorithm.is(Algorithm::mlem) || keys.iterations || needs_one;
  Index subsets = keys.subsets.value_or(keys.is_penalised() ? 25 : is_plain ? 1 : 10);
  Schedule schedule{};
  Index fewest = subsets;
  if (subsets > 1 && !frame_counts.empty()) {
    SubsetNeeds needs = subset_needs(
        matrix, counts_of_row,
        run.settings.data.events ? std::ranges::min(frame_counts) / static_cast<double>(subsets)
                                 : 0);
    needs.counts = run.resolved.get_or(keys.subset_counts, needs.counts);
    schedule.filled_subsets = needs.filled(frame_counts, subsets);
    fewest = std::ranges::min(schedule.filled_subsets);
    if (!keys.subsets) {
      // Events are dealt out one by one, and bins only whole.
      if (!run.settings.data.events) fewest = std::min(fewest, needs.most_subsets);
      subsets = fewest;
    }
  }
  if (fewest == subsets) schedule.filled_subsets.clear();
  schedule.subsets = run.resolved.get_or(keys.subsets, subsets);
  const Index least = keys.is_svrg() ? 10 : keys.is_penalised() ? 25 : 1;
  schedule.iterations =
      run.resolved.get_or(keys.iterations, std::max(least, divide_up(usual_updates, fewest)));
  if (fewest < subsets) {
    run.console.say(
        "subsets: the counts of the poorest frame fill only {} of the {}, so such frames take "
        "shorter steps",
        fewest, subsets);
  }
  return schedule;
}

}  // namespace recko::pet
