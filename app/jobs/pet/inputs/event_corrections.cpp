#include "app/jobs/pet/inputs/event_corrections.hpp"

#include <numeric>

namespace recko::pet {
namespace {

/// The crystals' efficiencies, times the tables.
class Efficiency final : public Correction {
 public:
  Efficiency(std::span<const float> crystals, const Correction& tables)
      : crystals_(crystals), tables_(tables) {}

  double at(Index frame, const Site& site) const override {
    return (crystals_.empty() ? 1 : crystals_[site.first] * crystals_[site.second]) *
           static_cast<float>(tables_.at(frame, site));
  }

 private:
  std::span<const float> crystals_;
  const Correction& tables_;
};

}  // namespace

EventCorrections::EventCorrections(const Run& run, const Scan& scan, const Events& events,
                                   const std::optional<Events>& normalisation,
                                   std::vector<Frame> frames, const TofShare& tof, Randoms randoms,
                                   Hash& factors)
    : scan_(scan),
      lines_(dynamic_cast<const PairLines&>(*scan.lines)),
      frames_(std::move(frames)),
      tof_(tof),
      own_has_efficiency_(events.has_efficiency),
      backgrounds_(frames_.size()) {
  read_factors(run, events, normalisation, factors);
  read_terms(run, events, std::move(randoms));
}

bool EventCorrections::fits_randoms(const Run& run, const Events& events, Index delayed) {
  const DataSettings& keys = run.settings.data;
  const bool by_default = delayed > 0 && events.randoms_per_s.empty() && !keys.additive;
  if (!run.chooses(keys.randoms, "delayed", by_default)) return false;
  if (delayed == 0)
    fail(Status::data, "{}: it has no delayed events to estimate the randoms from", *keys.events);
  return true;
}

/// An event's own factors serve its row. The sensitivity needs them for all pairs, from the deck.
void EventCorrections::check_own_factors(const DataSettings& keys, const Events& events,
                                         const std::optional<Events>& normalisation) {
  const bool listed = events.kind == Events::Kind::list;
  const bool has_efficiency = has_efficiencies();
  const bool has_attenuation = scan_.mu || (normalisation && normalisation->has_attenuation);
  if (scan_.mu && normalisation && normalisation->has_attenuation)
    keys.mu_source().refuse("would be applied twice: the normalisation holds attenuation factors");
  if (!listed && events.has_attenuation && has_attenuation)
    keys.mu_source().refuse("would be applied twice: the histogram holds attenuation factors");
  if (!listed && events.has_efficiency && has_efficiency)
    keys.events.refuse("holds its own normalisation, and the deck's would be applied twice");
  if (!listed || events.factors.empty() || keys.sensitivity) return;
  if (!has_efficiency && !has_attenuation &&
      std::ranges::count(events.factors, events.factors[0]) == events.size()) {
    tables_.include(std::make_unique<ConstantFactor>(events.factors[0]));
  } else if ((events.has_attenuation && !has_attenuation) ||
             (events.has_efficiency && !has_efficiency)) {
    const bool attenuation = events.has_attenuation && !has_attenuation;
    keys.events.refuse(fmt::format(
        "has {0} factors for its events, but the sensitivity needs them for "
        "all pairs; give data.{1}, data.normalisation or data.sensitivity, "
        "or in HDF5 set factor_has_{0} to 0",
        attenuation ? "attenuation" : "efficiency", attenuation ? "attenuation" : "efficiencies"));
  }
}

void EventCorrections::read_factors(const Run& run, const Events& events,
                                    const std::optional<Events>& normalisation, Hash& factors) {
  const DataSettings& keys = run.settings.data;
  for (const File* key : keys.factors()) {
    if (normalisation && key == &keys.normalisation) {
      auto listed = std::make_unique<ListedFactors>(*normalisation, lines_);
      factors.add(listed->values());
      tables_.include(std::move(listed));
      continue;
    }
    io::Bins bins = table_from(run, *key);
    factors.add(bins.values);
    auto table = table_for_pairs(*key, std::move(bins), lines_, 1);
    if (table->timed())
      fail(Status::data, "{}: the factors of events cannot depend on the time of flight", **key);
    tables_.include(std::move(table));
  }
  if (scan_.pair_factors) {
    for (const auto& values : scan_.pair_factors->values) factors.add(values);
    tables_.include(std::make_unique<PairFactorTable>(*scan_.pair_factors, lines_));
  }
  if (scan_.own_factors) {
    factors.add(scan_.own_mark.value());
    tables_.include(scan_.own_factors);
  }
  const bool had_tables = !tables_.empty();
  check_own_factors(keys, events, normalisation);
  // A normalisation file with attenuation already has all that the events' own factors do, and so
  // has the constant that stands for factors which are all alike.
  const bool all_in_table =
      (normalisation && normalisation->has_attenuation && !events.has_efficiency) ||
      had_tables == tables_.empty();
  takes_own_factors_ = !events.factors.empty() && !all_in_table;
}

void EventCorrections::read_terms(const Run& run, const Events& events, Randoms randoms) {
  const DataSettings& keys = run.settings.data;
  const Index frames = std::max<Index>(1, std::ssize(frames_));
  if (keys.additive_convention.is(DataSettings::Additive::stir))
    keys.additive_convention.refuse(R"(must be "counts" for events)");
  const auto add_randoms = [&](std::unique_ptr<SinglesRandoms> term) {
    for (Index frame = 0; frame < frames; ++frame) backgrounds_[frame] += term->total(frame);
    terms_.push_back(std::move(term));
  };
  if (randoms.fans) add_randoms(std::make_unique<SinglesRandoms>(lines_, std::move(*randoms.fans)));
  if (randoms.from_singles) {
    add_randoms(std::move(randoms.from_singles));
    terms_hash_.add(
        static_cast<float>(std::accumulate(backgrounds_.begin(), backgrounds_.end(), 0.0)));
  }
  for (const File* key : keys.terms()) {
    io::Bins bins = table_from(run, *key);
    terms_hash_.add(bins.values);
    const Index size = std::ssize(bins.values) / frames;
    for (Index frame = 0; frame < frames; ++frame) {
      const auto first = bins.values.begin() + frame * size;
      backgrounds_[frame] += std::accumulate(first, first + size, 0.0);
    }
    terms_.push_back(table_for_pairs(*key, std::move(bins), lines_, frames));
    if (terms_.back()->timed() && (events.tof_ps.empty() || !*run.settings.tof.use))
      key->refuse("has time-of-flight bins, but the events are used without");
  }
  // The deck's randoms and scatter replace the events' own.
  using enum EventRates::Extent;
  for (const auto& [key, rates, extent] :
       {std::tuple{&keys.randoms, &Events::randoms_per_s, line},
        {&keys.scatter, &Events::scatter_per_s, events.scatter_is_per_mm ? mm : bin}}) {
    if ((events.*rates).empty() || key->given()) continue;
    if (frames_[0].duration_s <= 0)
      run.settings.frames.duration_s.refuse(
          "is needed, because the events have rates and their file has no duration");
    rates_.emplace_back(rates, extent);
    terms_hash_.add(static_cast<int>(extent));
  }
  terms_hash_.add(terms_.size()).add(tof_.share);
}

RowValues EventCorrections::factors_of(const Events& events, const EventRows& rows) const {
  RowValues factors;
  MeasuredRows(lines_, rows, events.clusters, tof_)
      .multiply(factors, Efficiency(scan_.efficiencies, tables_));
  apply_own_factors(lines_, rows, takes_own_factors_ ? events.factors : std::span<const float>(),
                    own_has_efficiency_ && takes_own_factors_, factors.values);
  return factors;
}

RowValues EventCorrections::terms_of(const Events& events, const EventRows& rows) const {
  const MeasuredRows measured(lines_, rows, events.clusters, tof_);
  RowValues terms;
  for (const auto& term : terms_) measured.add(terms, *term);
  for (const auto& [rates, extent] : rates_)
    measured.add(terms, EventRates(events.*rates, extent, rows, frames_));
  return terms;
}

double EventCorrections::term_of_pair(Index frame, Index first, Index second) const {
  double sum = 0;
  for (const auto& term : terms_) {
    if (!term->timed())
      sum += term->at(frame, {.bin = lines_.row(first, second), .first = first, .second = second});
  }
  return sum;
}

bool EventCorrections::has_only_terms_of_pairs() const {
  return rates_.empty() &&
         std::ranges::none_of(terms_, [](const auto& term) { return term->timed(); });
}

PairModel EventCorrections::with(PairModel model) const {
  model.efficiencies = scan_.efficiencies;
  model.tables = tables_.empty() ? nullptr : &tables_;
  model.map = scan_.mu ? &*scan_.mu : nullptr;
  return model;
}

}  // namespace recko::pet
