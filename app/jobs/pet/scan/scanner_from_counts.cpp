#include <fmt/ranges.h>

#include "app/jobs/pet/scan/setup.hpp"
#include "core/pet/data/survey.hpp"

namespace recko::pet {
namespace {

/// "0-7, 64, 70-71", for up to a dozen runs.
std::string as_runs(std::span<const Index> numbers) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    if (runs.size() == 12) return fmt::format("{}, ...", fmt::join(runs, ", "));
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    runs.push_back(first == last ? fmt::format("{}", numbers[first])
                                 : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return fmt::format("{}", fmt::join(runs, ", "));
}

}  // namespace

void follow_counts(const Run& run, const Events& counts, const EventLoop& all, bool narrows,
                   std::unique_ptr<Lines>& lines, std::vector<float>& efficiencies) {
  const auto& pairs = dynamic_cast<const PairLines&>(*lines);
  if (counts.size() == 0) return;
  if (const auto silent = all ? silent_crystals(all, pairs, efficiencies) : std::vector<Index>();
      !silent.empty()) {
    efficiencies.resize(pairs.crystals(), 1);
    for (const Index crystal : silent) efficiencies[crystal] = 0;
    run.console.warn(
        "taken from the counts: scanner.dead_crystals, for the {} that have none although their "
        "neighbours have many ({})",
        silent.size(), as_runs(silent));
  }
  if (!narrows) return;
  const CrystalTable table = with_limits_of(counts, pairs, efficiencies);
  bool narrowed = false;
  const auto report = [&](const char* key, auto CrystalTable::* limit) {
    if (table.*limit == pairs.table().*limit) return;
    narrowed = true;
    run.console.warn("taken from the counts: scanner.{} = {:.5g}, since pairs beyond have none",
                     key, static_cast<double>(table.*limit));
  };
  report("max_ring_difference", &CrystalTable::max_ring_difference);
  report("max_axial_mm", &CrystalTable::max_axial_mm);
  report("min_module_distance", &CrystalTable::min_module_distance);
  report("min_angle_deg", &CrystalTable::min_angle_deg);
  if (narrowed) lines = std::make_unique<PairLines>(table);
}

}  // namespace recko::pet
