#include <functional>

#include "core/base/sampling.hpp"
#include "core/pet/data/end_touches.hpp"
#include "core/pet/data/survey.hpp"
#include "core/pet/scanner/neighbours.hpp"
#include "core/pet/scanner/scanners.hpp"

namespace recko::pet {
namespace {

/// That must be missing. By chance a crystal lacks 30 once in 1e13 times.
constexpr double counts_of_a_crystal = 30;

std::vector<Index> unlit_crystals(const EventLoop& chunks, Index crystals,
                                  std::span<const float> efficiencies) {
  std::vector<bool> known(crystals);
  for (std::size_t i = 0; i < efficiencies.size(); ++i) known[i] = efficiencies[i] == 0;
  Index left = crystals - std::ranges::count(efficiencies, 0);
  chunks([&](const Events& events) {
    for (Index i = 0; i < events.size() && left > 0; ++i) {
      for (const Index crystal : {events.first[i], events.second[i]}) {
        if (known[crystal] || events.count(i) <= 0) continue;
        known[crystal] = true;
        --left;
      }
    }
  });
  std::vector<Index> unlit;
  for (Index i = 0; i < crystals; ++i) {
    if (!known[i]) unlit.push_back(i);
  }
  return unlit;
}

/// The counts of each crystal, with all of its partners.
class Fans {
 public:
  Fans(const EventLoop& chunks, const PairLines& lines)
      : lines_(lines),
        crystals_(lines.table().crystals),
        pitch_(std::ranges::max(pitches(crystals_))),
        near_(crystals_, 2 * pitch_),
        ends_(lines),
        fans_(lines.crystals()) {
    std::vector<double> neighbours;
    std::vector<Index> found;
    for (const Crystal& crystal : crystals_) {
      near_.find(crystal.centre, 1.25 * pitch_, found);
      neighbours.push_back(static_cast<double>(found.size()));
    }
    const double surrounded = median_of(neighbours);
    const auto add = [&](Fan& fan, Index partner, double counts) {
      fan.all += counts;
      fan.from_a_rim += neighbours[partner] < surrounded ? counts : 0;
      for (int k = 0; k < 2; ++k) fan.from_an_end[k] += counts * ends_.of(partner)[k];
    };
    chunks([&](const Events& events) {
      for (Index i = 0; i < events.size(); ++i) {
        add(fans_[events.first[i]], events.second[i], events.count(i));
        add(fans_[events.second[i]], events.first[i], events.count(i));
      }
    });
    std::vector<double> totals;
    Fan whole;
    for (const Fan& fan : fans_) {
      if (fan.all > 0) totals.push_back(fan.all);
      whole.all += fan.all;
      whole.from_a_rim += fan.from_a_rim;
    }
    most_from_a_rim_ =
        std::min(0.75, std::lerp(whole.from_a_rim / std::max(1.0, whole.all), 1, 0.3));
    const double usual = median_of(totals);
    many_ = std::max(counts_of_a_crystal, usual / 5);
    is_too_faint_ = usual < counts_of_a_crystal;
  }

  /// Whether an unlit crystal is dead. Towards the shadow of an object's edge the counts fade, and
  /// beside that of a gap they come from the crystals at its rim.
  bool leave_no_doubt_of(Index crystal) const {
    if (is_too_faint_) return false;
    const auto has_many = [&](Index other) { return fans_[other].all >= many_; };
    const auto around = lit_near(crystal, 6, [](Index) { return true; });
    if (around.empty() || !std::ranges::all_of(around, has_many)) return false;
    Fan sum;
    for (const Index other : around) {
      sum.all += fans_[other].all;
      sum.from_a_rim += fans_[other].from_a_rim;
      for (int k = 0; k < 2; ++k) sum.from_an_end[k] += fans_[other].from_an_end[k];
    }
    const auto in_its_ring = [&](Index other) {
      return lines_.ring(other) == lines_.ring(crystal);
    };
    const auto is_lit_partner = [&](Index other) {
      return fans_[other].all > 0 && lines_.in_coincidence(crystal, other);
    };
    Index partner = 0;
    while (partner < lines_.crystals() && !is_lit_partner(partner)) ++partner;
    return partner < lines_.crystals() && sum.from_a_rim < most_from_a_rim_ * sum.all &&
           !ends_.explain({sum.from_an_end[0], sum.from_an_end[1], sum.all}) &&
           std::ranges::all_of(lit_near(crystal, 2, in_its_ring), has_many);
  }

 private:
  struct Fan {
    double all = 0;
    double from_a_rim = 0;
    std::array<double, 2> from_an_end{};
  };

  /// The nearest few, as far away as the largest of modules is wide.
  std::vector<Index> lit_near(Index crystal, std::size_t least,
                              const std::function<bool(Index)>& counts) const {
    std::vector<Index> found;
    for (double reach = 1.1 * pitch_; found.size() < least && reach < 40 * pitch_; reach *= 1.3) {
      near_.find(crystals_[crystal].centre, reach, found);
      std::erase_if(found, [&](Index other) { return fans_[other].all == 0 || !counts(other); });
    }
    return found;
  }

  const PairLines& lines_;
  const std::vector<Crystal>& crystals_;
  double pitch_;
  NearCrystals near_;
  EndTouches ends_;
  std::vector<Fan> fans_;
  double many_ = 0;
  double most_from_a_rim_ = 1;
  bool is_too_faint_ = false;
};

}  // namespace

std::vector<Index> silent_crystals(const EventLoop& events, const PairLines& lines,
                                   std::span<const float> efficiencies) {
  std::vector<Index> silent = unlit_crystals(events, lines.crystals(), efficiencies);
  if (silent.empty()) return silent;
  const Fans fans(events, lines);
  std::erase_if(silent, [&](Index crystal) { return !fans.leave_no_doubt_of(crystal); });
  return silent;
}

}  // namespace recko::pet
