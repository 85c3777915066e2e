#include "app/jobs/anderson/summary.hpp"

#include <algorithm>
#include <cmath>

#include "app/jobs/anderson/crew.hpp"

namespace recko::anderson {
namespace {

/// Enough for the correlation to a few thousandths.
constexpr Index points_to_diagnose = 1'000'000;

void sort_into_boxes(const Settings& settings, const Harvest& harvest,
                     std::span<const TaskFarm::Failure> failures, Findings& findings) {
  const auto box_of = [&](Index number) {
    return std::ranges::find(settings.boxes, Task::numbered(number).points, &Box::points) -
           settings.boxes.begin();
  };
  for (const Box& box : settings.boxes) findings.ensembles.push_back({box});
  for (const auto& [number, words] : harvest.results()) {
    Ensemble& ensemble = findings.ensembles[box_of(number)];
    ensemble.seeds.push_back(Task::numbered(number).seed);
    ensemble.realisations.emplace_back(words);
  }
  findings.failed_seeds.resize(settings.boxes.size());
  for (const TaskFarm::Failure& failure : failures)
    findings.failed_seeds[box_of(failure.seed)].push_back(Task::numbered(failure.seed).seed);
  for (auto& seeds : findings.failed_seeds) std::ranges::sort(seeds);
}

/// Draws the first potentials of the largest box again, which costs far less than keeping them.
void diagnose_potentials(const Disorder& disorder, Findings& findings) {
  const Ensemble& largest = *std::ranges::max_element(
      findings.ensembles, {}, [](const Ensemble& e) { return e.seeds.empty() ? 0 : e.box.points; });
  const Box& box = findings.diagnosed = largest.box;
  const Index samples =
      std::min({std::ssize(largest.seeds), divide_up(points_to_diagnose, box.order()), Index{250}});
  findings.diagnostics =
      diagnose(box, disorder.speckle ? &*disorder.speckle : nullptr, samples,
               [&](Index i) { return disorder.potential(box, largest.seeds[i]); });
}

void report_boxes(Console& console, const Findings& findings) {
  for (std::size_t i = 0; i < findings.ensembles.size(); ++i) {
    const Ensemble& ensemble = findings.ensembles[i];
    const Curve& curve = findings.curves[i];
    double sum = 0;
    double count = 0;
    for (Index bin = 0; bin < findings.bins.count; ++bin) {
      sum += curve.ratios[bin] > 0 ? curve.gap_ratio[bin] * curve.ratios[bin] : 0;
      count += curve.ratios[bin];
    }
    console.say("{}^3: {} finished, {} failed; {} gap ratios{}", ensemble.box.points,
                ensemble.seeds.size(), findings.failed_seeds[i].size(), count,
                count > 0 ? fmt::format(" with the mean {:.4f}", sum / count) : "");
  }
  if (findings.bins.count == 0) console.warn("no level lies in energy.window");
}

void look_for_crossing(Console& console, const Settings& settings, Findings& findings) {
  std::vector<Ensemble> filled;
  std::ranges::copy_if(findings.ensembles, std::back_inserter(filled),
                       [](const Ensemble& ensemble) { return !ensemble.seeds.empty(); });
  const auto other_step = [&](const Ensemble& ensemble) {
    return std::abs(ensemble.box.step() / filled[0].box.step() - 1) > 1e-3;
  };
  const Crossing crossing = std::ranges::any_of(filled, other_step)
                                ? Crossing{"the boxes have different grid steps"}
                                : find_crossing(filled, findings.bins, settings.crossing);
  if (!crossing.obstacle.empty())
    return console.warn("there is no crossing: {}", crossing.obstacle);
  findings.crossing = crossing;
  const double e_sigma = findings.speckle ? findings.speckle->e_sigma() : 1;
  console.say("crossing: E = {:.5g} +- {:.2g} = ({:.4f} +- {:.4f}) E_sigma, <r> = {:.4f} +- {:.4f}",
              crossing.energy, crossing.energy_error, crossing.energy / e_sigma,
              crossing.energy_error / e_sigma, crossing.gap_ratio, crossing.gap_ratio_error);
  console.say(
      "fit: from {:.4g} to {:.4g} E_sigma with nu = {}; chi^2 = {:.1f} for {} degrees of freedom",
      crossing.window.low / e_sigma, crossing.window.high / e_sigma, settings.crossing.exponent,
      crossing.chi2, crossing.degrees_of_freedom);
}

}  // namespace

Findings summarise(Console& console, const Settings& settings, const Harvest& harvest,
                   std::span<const TaskFarm::Failure> failures) {
  Findings findings{settings.disorder.speckle, settings.analysis};
  sort_into_boxes(settings, harvest, failures, findings);
  findings.bins = occupied_bins(settings.analysis, findings.ensembles);
  for (const Ensemble& ensemble : findings.ensembles)
    findings.curves.push_back(mean_curve(ensemble, findings.bins));
  diagnose_potentials(settings.disorder, findings);
  report_boxes(console, findings);
  if (settings.boxes.size() > 1) look_for_crossing(console, settings, findings);
  return findings;
}

}  // namespace recko::anderson
