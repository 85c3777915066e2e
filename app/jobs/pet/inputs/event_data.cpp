#include <numeric>

#include "app/jobs/pet/inputs/scan.hpp"
#include "core/pet/corrections/pair_sensitivity.hpp"
#include "core/pet/corrections/randoms.hpp"
#include "core/pet/data/event_rows.hpp"
#include "core/pet/models/derived_rows.hpp"
#include "io/files/memory.hpp"

namespace recko::pet {
namespace {

class EventData final : public Data {
 public:
  EventData(const Run& run, const Scan& scan, Events events,
            const std::optional<Events>& normalisation)
      : scan_(scan),
        lines_(dynamic_cast<const PairLines&>(*scan.lines)),
        name_(*run.settings.data.events),
        listed_(events.kind == Events::Kind::list),
        own_attenuation_(events.has_attenuation),
        clusters_(events.clusters) {
    if (events.kind == Events::Kind::normalisation)
      fail(Status::data, "{}: it holds a normalisation, and no counts", name_);
    check_counts(run, name_, events.counts,
                 [](Index i) { return fmt::format("the count of event {}", i); });
    io::require_memory(90 * static_cast<double>(events.size()), "sorting " + name_);
    if (events.has_positions && !*run.settings.data.ignore_positions)
      fail(Status::data,
           "{}: its \"POI correction flag\" gives each event places within the crystals, which "
           "recko cannot follow; data.ignore_positions = true takes the mean depth of interaction",
           name_);
    has_own_factors = events.has_efficiency || events.has_attenuation;
    const EventTimes times = times_of(run, events, scan.calibration);
    frames = times.frames;
    framed = frames.size() > 1;
    auto kernel = kernel_from(run, events);
    const FrameCutter cutter(events, times.cuts);
    plan_iterations(run, events, cutter, kernel);
    rows_ = make_event_rows(events, lines_, cutter, static_cast<int>(schedule.subsets));
    if (rows_.pairs.empty())
      fail(Status::data, "{}: it has no prompts{}", name_,
           times.cuts.empty() ? "" : " in the frames");
    matrix_ = std::make_unique<DerivedRows>(
        *scan.matrix.rows, lines_, scan.grid, std::ssize(rows_.pairs),
        [this](Index row) {
          return DerivedRows::Origin{rows_.pairs[row],
                                     rows_.tof_mm.empty() ? 0 : rows_.tof_mm[row]};
        },
        std::move(kernel));
    measurement.counts = {std::move(rows_.counts), 1};
    if (listed_) rows_.groups.backgrounds.resize(frames.size());
    read_factors(run, events, normalisation);
    if (surroundings && listed_ && has_own_factors && efficiency_.empty() && !scan.mu)
      run.settings.image.outside.refuse(
          "needs the factors of all pairs, and the deck has only a sensitivity; name them, or "
          "take an image that holds all the activity");
    read_terms(run, events, cutter);
    measurement.groups = rows_.groups;
    rows_.events = {};
    const Index delayed = events.delayed_count();
    run.console.say(
        "events: {} prompts and {} delayed in the file; {:.10g} counts in {} frame{} and {} rows{}",
        format_count(events.size() - delayed), format_count(delayed),
        std::accumulate(measurement.counts.values.begin(), measurement.counts.values.end(), 0.0),
        frames.size(), framed ? "s" : "", format_count(matrix_->rows()),
        rows_.tof_mm.empty() ? "" : ", with time of flight");
    identity.add(rows_.pairs).add(rows_.tof_mm).add(rows_.groups.starts);
  }

  Projection projection() const override { return {*matrix_, nullptr, scan_.grid, false}; }

  std::span<const Index> bins() const override { return rows_.pairs; }

  void complete(const Run& run) override {
    if (scan_.mu && !own_attenuation_)
      measured().attenuate(run.world, measurement.multiplicative, *scan_.mu);
  }

  bool needs_sensitivity() const override { return listed_; }

  std::vector<float> sensitivity_of(const Run& run, const Projection& model) const override {
    if (!listed_) return {};
    return sensitivity_of_pairs(run.world, model, lines_, efficiency_,
                                scan_.mu ? &*scan_.mu : nullptr);
  }

 private:
  MeasuredRows measured() const { return {lines_, rows_, clusters_, tof_}; }

  void plan_iterations(const Run& run, const Events& events, const FrameCutter& cutter,
                       const std::optional<TofKernel>& kernel) {
    const auto pair_of = [&](Index i) { return lines_.row(events.first[i], events.second[i]); };
    const auto origin = [&](Index i) {
      const double sign = events.first[i] < events.second[i] ? 1 : -1;
      return DerivedRows::Origin{pair_of(i), kernel ? sign * mm_per_ps * events.tof_ps[i] : 0};
    };
    std::vector<double> totals(cutter.frames());
    for (Index i = 0; i < events.size(); ++i) {
      const Index frame = events.is_delayed(i) ? -1 : cutter.frame_of(i);
      if (frame >= 0) totals[frame] += events.count(i);
    }
    schedule = schedule_from(
        run, DerivedRows(*scan_.matrix.rows, lines_, scan_.grid, events.size(), origin, kernel),
        [&](Index i) { return events.is_delayed(i) ? 0 : events.count(i); }, totals);
    const double of_delayed = run.settings.data.randoms.is("none") ? 0 : -1;
    surroundings = surroundings_for(run, scan_, events.size(), [&](Index i) {
      return CountedLine{pair_of(i), (events.is_delayed(i) ? of_delayed : 1) * events.count(i)};
    });
  }

  std::optional<TofKernel> kernel_from(const Run& run, Events& events) {
    const TofSettings& keys = run.settings.tof;
    if (events.tof_ps.empty() && keys.fwhm_ps && *keys.use)
      keys.fwhm_ps.refuse("is given, but the events have no times of flight");
    if (events.tof_ps.empty()) return std::nullopt;
    if (!*keys.use) {
      if (!listed_ || !events.scatter_per_s.empty())
        keys.use.refuse(
            "cannot be false for a histogram, or for events whose scatter depends on the time of "
            "flight");
      events.tof_ps = {};
      return std::nullopt;
    }
    const double bin = run.resolved.get_or(keys.bin_ps, events.tof_bin_ps);
    const auto [least, most] = std::ranges::minmax(events.tof_ps);
    const double window = events.tof_window_ps > 0
                              ? events.tof_window_ps
                              : std::max(0.1, 2.0 * std::max(-least, most) + bin);
    tof_ = TofShare::of_window(bin, run.resolved.get_or(keys.window_ps, window));
    TofKernel kernel = tof_kernel_from(run, events.tof_fwhm_ps, bin);
    identity.add(kernel.values());
    return kernel;
  }

  /// An event's own factors serve its row. The sensitivity needs them for all pairs, from the deck.
  void check_own_factors(const DataSettings& keys, const Events& events,
                         const std::optional<Events>& normalisation) {
    const bool has_efficiency = !efficiency_.empty();
    const bool has_attenuation = scan_.mu || (normalisation && normalisation->has_attenuation);
    if (scan_.mu && normalisation && normalisation->has_attenuation)
      keys.attenuation.refuse(
          "would be applied twice: the normalisation holds attenuation factors");
    if (!listed_ && events.has_attenuation && has_attenuation)
      keys.attenuation.refuse("would be applied twice: the histogram holds attenuation factors");
    if (!listed_ && events.has_efficiency && has_efficiency)
      keys.events.refuse("holds its own normalisation, and the deck's would be applied twice");
    if (!listed_ || events.factors.empty() || keys.sensitivity) return;
    if (!has_efficiency && !has_attenuation &&
        std::ranges::count(events.factors, events.factors[0]) == events.size()) {
      efficiency_.include(std::make_unique<ConstantFactor>(events.factors[0]));
    } else if ((events.has_attenuation && !has_attenuation) ||
               (events.has_efficiency && !has_efficiency)) {
      const bool attenuation = events.has_attenuation && !has_attenuation;
      keys.events.refuse(
          fmt::format("has {0} factors for its events, but the sensitivity needs them for "
                      "all pairs; give data.{1}, data.normalisation or data.sensitivity, "
                      "or in HDF5 set factor_has_{0} to 0",
                      attenuation ? "attenuation" : "efficiency",
                      attenuation ? "attenuation" : "efficiencies"));
    }
  }

  void read_factors(const Run& run, const Events& events,
                    const std::optional<Events>& normalisation) {
    const DataSettings& keys = run.settings.data;
    if (!scan_.efficiencies.empty())
      efficiency_.include(std::make_unique<PairEfficiencies>(scan_.efficiencies));
    for (const File* key : keys.factors()) {
      if (normalisation && key == &keys.normalisation) {
        auto listed = std::make_unique<ListedFactors>(*normalisation, lines_);
        factors.add(listed->values());
        efficiency_.include(std::move(listed));
        continue;
      }
      io::Bins bins = table_from(run, *key);
      factors.add(bins.values);
      auto table = table_for_pairs(*key, std::move(bins), lines_, 1);
      if (table->timed())
        fail(Status::data, "{}: the factors of events cannot depend on the time of flight", **key);
      efficiency_.include(std::move(table));
    }
    measured().multiply(measurement.multiplicative, efficiency_);
    check_own_factors(keys, events, normalisation);
    // A normalisation file with attenuation already has all that the events' own factors do.
    const bool all_in_table =
        normalisation && normalisation->has_attenuation && !events.has_efficiency;
    apply_own_factors(lines_, rows_, all_in_table ? std::span<const float>() : events.factors,
                      events.has_efficiency, measurement.multiplicative.values);
  }

  void read_terms(const Run& run, const Events& events, const FrameCutter& cutter) {
    const DataSettings& keys = run.settings.data;
    if (keys.additive_convention.is(DataSettings::Additive::stir))
      keys.additive_convention.refuse(R"(must be "counts" for events)");
    std::vector<double>& totals = rows_.groups.backgrounds;
    const bool has_delayed = events.delayed_count() > 0;
    const bool by_default = has_delayed && events.randoms_per_s.empty() && !keys.additive;
    if ((by_default ? run.resolved.get_or(keys.randoms, "delayed") : keys.randoms.value_or("")) ==
        "delayed") {
      if (!has_delayed)
        fail(Status::data, "{}: it has no delayed events to estimate the randoms from", name_);
      const FittedRandoms randoms(lines_, events, cutter);
      for (Index frame = 0; frame < std::ssize(totals); ++frame)
        totals[frame] += randoms.total(frame);
      measured().add(measurement.additive, randoms);
    }
    for (const File* key : keys.terms()) {
      io::Bins bins = table_from(run, *key);
      const Index size = std::ssize(bins.values) / std::ssize(frames);
      for (Index frame = 0; frame < std::ssize(totals); ++frame) {
        const auto first = bins.values.begin() + frame * size;
        totals[frame] += std::accumulate(first, first + size, 0.0);
      }
      const auto table = table_for_pairs(*key, std::move(bins), lines_, std::ssize(frames));
      if (table->timed() && rows_.tof_mm.empty())
        key->refuse("has time-of-flight bins, but the events are used without");
      measured().add(measurement.additive, *table);
    }
    // The deck's randoms and scatter replace the events' own.
    using enum EventRates::Extent;
    for (const auto& [key, rates, extent] :
         {std::tuple{&keys.randoms, &events.randoms_per_s, line},
          {&keys.scatter, &events.scatter_per_s, events.scatter_is_per_mm ? mm : bin}}) {
      if (rates->empty() || key->given()) continue;
      if (frames[0].duration_s <= 0)
        run.settings.frames.duration_s.refuse(
            "is needed, because the events have rates and their file has no duration");
      measured().add(measurement.additive, EventRates(*rates, extent, rows_, frames));
    }
  }

  const Scan& scan_;
  const PairLines& lines_;
  std::string name_;
  bool listed_;  // Whether pairs that are not there had no counts.
  bool own_attenuation_;
  Clusters clusters_;
  EventRows rows_;
  TofShare tof_;
  std::unique_ptr<DerivedRows> matrix_;
  Product efficiency_;  // Of any pair, as the deck gives it.
};

}  // namespace

std::unique_ptr<Data> event_data(const Run& run, const Scan& scan, Events events,
                                 const std::optional<Events>& normalisation) {
  return std::make_unique<EventData>(run, scan, std::move(events), normalisation);
}

}  // namespace recko::pet
