#include <numeric>

#include "app/jobs/pet/inputs/event_times.hpp"
#include "app/jobs/pet/inputs/pair_table.hpp"
#include "app/jobs/pet/inputs/scan.hpp"
#include "app/jobs/pet/inputs/setup.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/pet/corrections/pair_sensitivity.hpp"
#include "core/pet/corrections/randoms.hpp"
#include "core/pet/data/event_rows.hpp"
#include "core/pet/models/derived_rows.hpp"
#include "io/files/memory.hpp"

namespace recko::pet {
namespace {

class EventData final : public Data {
 public:
  EventData(const Context& context, const Scan& scan, Events events,
            const std::optional<Events>& normalisation, int subsets)
      : scan_(scan),
        lines_(dynamic_cast<const PairLines&>(*scan.lines)),
        name_(context.deck.get<std::string>("data.events")),
        listed_(events.kind == Events::Kind::list),
        own_attenuation_(events.has_attenuation) {
    io::Deck& deck = context.deck;
    if (events.kind == Events::Kind::normalisation)
      fail(Status::data, "{}: it holds a normalisation, and no counts", name_);
    check_counts(context, name_, events.counts,
                 [](Index i) { return fmt::format("the count of event {}", i); });
    io::require_memory(90 * static_cast<double>(events.size()), "sorting " + name_);
    if (events.has_positions && !deck.get<bool>("data.ignore_positions"))
      fail(Status::data,
           "{}: its \"POI correction flag\" gives each event places within the crystals, which "
           "recko cannot follow; data.ignore_positions = true takes the mean depth of interaction",
           name_);
    const EventTimes times = times_of(context, events, name_);
    frames = times.frames;
    framed = frames.size() > 1;
    auto kernel = kernel_from(deck, events);
    const FrameCutter cutter(events, times.cuts);
    rows_ = make_event_rows(events, lines_, cutter, subsets);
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
    read_factors(context, events, normalisation);
    read_terms(context, events, cutter);
    measurement.groups = rows_.groups;
    rows_.events = {};
    const Index delayed = events.delayed_count();
    context.console.say(
        "events: {} prompts and {} delayed in the file; {:.10g} counts in {} frame{} and {} rows{}",
        format_count(events.size() - delayed), format_count(delayed),
        std::accumulate(measurement.counts.values.begin(), measurement.counts.values.end(), 0.0),
        frames.size(), framed ? "s" : "", format_count(matrix_->rows()),
        rows_.tof_mm.empty() ? "" : ", with time of flight");
    identity.add(rows_.pairs).add(rows_.tof_mm).add(rows_.groups.starts);
  }

  Projection projection() const override { return {*matrix_, nullptr, scan_.grid, false}; }

  void complete(const Context& context) override {
    if (!scan_.mu || own_attenuation_) return;
    std::vector<float>& values = measurement.multiplicative.values;
    std::ranges::transform(values,
                           attenuation_factors(context.world, lines_, *scan_.mu, rows_.pairs),
                           values.begin(), std::multiplies());
  }

  bool needs_sensitivity() const override { return listed_; }

  void compute_sensitivity(const Context& context) override {
    measurement.sensitivity = sensitivity_of_pairs(
        context.world, scan_.projection(), lines_,
        [this](Index a, Index b) { return common_factor_ * efficiency(a, b); },
        scan_.mu ? &*scan_.mu : nullptr);
  }

 private:
  std::optional<TofKernel> kernel_from(io::Deck& deck, Events& events) {
    if (events.tof_ps.empty() && deck.given("tof.fwhm_ps") && deck.get<bool>("tof.use"))
      deck.refuse("tof.fwhm_ps", "is given, but the events have no times of flight");
    if (events.tof_ps.empty()) return std::nullopt;
    if (!deck.get<bool>("tof.use")) {
      if (!listed_ || !events.scatter_per_s.empty())
        deck.refuse("tof.use",
                    "cannot be false for a histogram, or for events whose scatter depends on the "
                    "time of flight");
      events.tof_ps = {};
      return std::nullopt;
    }
    const double bin = deck.get_or("tof.bin_ps", events.tof_bin_ps);
    const auto [least, most] = std::ranges::minmax(events.tof_ps);
    const double window =
        deck.get_or("tof.window_ps", events.tof_window_ps > 0
                                         ? events.tof_window_ps
                                         : std::max(0.1, 2.0 * std::max(-least, most) + bin));
    tof_width_mm_ = bin > 0 ? bin * mm_per_ps : 1;
    tof_share_ = tof_width_mm_ / (window * mm_per_ps);
    TofKernel kernel = tof_kernel_from(deck, events.tof_fwhm_ps, bin);
    identity.add(kernel.values());
    return kernel;
  }

  float efficiency(Index a, Index b) const {
    float product = scan_.efficiencies.empty() ? 1 : scan_.efficiencies[a] * scan_.efficiencies[b];
    for (const PairTable& table : factor_tables_) product *= table.at(0, a, b);
    return product;
  }

  /// The sum of value(first, second) over a row's pairs of real crystals.
  template <class Value>
  double over_pairs(const Events& events, Index row, const Value& value) const {
    const auto [a, b] = lines_.pair(rows_.pairs[row]);
    const Index real = lines_.crystals() - lines_.table().clusters;
    if (a < real) return value(a, b);
    double sum = 0;
    for (std::size_t k = 0; k < events.clusters[a - real].size(); ++k)
      sum += value(events.clusters[a - real][k], events.clusters[b - real][k]);
    return sum;
  }

  /// An event's own factors serve its row. The sensitivity needs them for all pairs, from the deck.
  void check_own_factors(const io::Deck& deck, const Events& events,
                         const std::optional<Events>& normalisation) {
    const bool has_efficiency = !factor_tables_.empty() || !scan_.efficiencies.empty();
    const bool has_attenuation = scan_.mu || (normalisation && normalisation->has_attenuation);
    if (scan_.mu && normalisation && normalisation->has_attenuation)
      deck.refuse("data.attenuation",
                  "would be applied twice: the normalisation holds attenuation factors");
    if (!listed_ && events.has_attenuation && has_attenuation)
      deck.refuse("data.attenuation",
                  "would be applied twice: the histogram holds attenuation factors");
    if (!listed_ && events.has_efficiency && has_efficiency)
      deck.refuse("data.events",
                  "holds its own normalisation, and the deck's would be applied twice");
    if (!listed_ || events.factors.empty() || deck.given("data.sensitivity")) return;
    if (!has_efficiency && !has_attenuation &&
        std::ranges::count(events.factors, events.factors[0]) == events.size()) {
      common_factor_ = events.factors[0];
    } else if ((events.has_attenuation && !has_attenuation) ||
               (events.has_efficiency && !has_efficiency)) {
      const bool attenuation = events.has_attenuation && !has_attenuation;
      deck.refuse("data.events",
                  fmt::format("has {0} factors for its events, but the sensitivity needs them for "
                              "all pairs; give data.{1}, data.normalisation or data.sensitivity, "
                              "or in HDF5 set factor_has_{0} to 0",
                              attenuation ? "attenuation" : "efficiency",
                              attenuation ? "attenuation" : "efficiencies"));
    }
  }

  void read_factors(const Context& context, const Events& events,
                    const std::optional<Events>& normalisation) {
    for (const char* key : factor_keys) {
      if (!names_table(context.deck, key)) continue;
      factor_tables_.push_back(normalisation && key == factor_keys[1]
                                   ? PairTable(*normalisation, lines_)
                                   : PairTable(table_from(context, key), lines_, 1));
      factors.add(factor_tables_.back().values());
    }
    check_own_factors(context.deck, events, normalisation);
    // A normalisation file with attenuation already has all that the events' own factors do.
    const bool all_in_table =
        normalisation && normalisation->has_attenuation && !events.has_efficiency;
    measurement.multiplicative = {std::vector<float>(rows_.pairs.size()), 1};
    for_each_range("pet::events::factors", std::ssize(rows_.pairs), [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        if (!lines_.line(rows_.pairs[row])) continue;
        const double own =
            events.factors.empty() || all_in_table ? 1 : events.factors[rows_.events[row]];
        const double from_deck =
            over_pairs(events, row, [&](Index a, Index b) { return efficiency(a, b); });
        measurement.multiplicative.values[row] =
            static_cast<float>(own * (events.has_efficiency && from_deck > 0 ? 1 : from_deck));
      }
    });
  }

  /// Adds term(row) to the additive term of each row of a frame.
  template <class Term>
  void add_terms(Index frame, const Term& term) {
    measurement.additive.frames = 1;
    measurement.additive.values.resize(rows_.pairs.size());
    const Index first = rows_.groups.starts[frame * rows_.groups.subsets];
    for_each_range("pet::events::terms",
                   rows_.groups.starts[(frame + 1) * rows_.groups.subsets] - first,
                   [&](Index begin, Index end) {
                     for (Index row = first + begin; row < first + end; ++row)
                       measurement.additive.values[row] += static_cast<float>(term(row));
                   });
  }

  void add_delayed(const Events& events, const FrameCutter& cutter) {
    std::vector<std::vector<Index>> in_frame(frames.size());
    for (Index event = 0; event < events.size(); ++event) {
      const Index frame = events.is_delayed(event) ? cutter.frame_of(event) : -1;
      if (frame >= 0 && lines_.in_coincidence(events.first[event], events.second[event]))
        in_frame[frame].push_back(event);
    }
    const RandomsFit fit(lines_);
    for (Index frame = 0; frame < std::ssize(frames); ++frame) {
      std::vector<double> fan_sums(lines_.crystals());
      for (const Index event : in_frame[frame]) {
        fan_sums[events.first[event]] += events.count(event);
        fan_sums[events.second[event]] += events.count(event);
        if (listed_) rows_.groups.backgrounds[frame] += events.count(event);
      }
      const std::vector<double> singles = fit.fit(fan_sums);
      add_terms(frame, [&](Index row) {
        const auto [a, b] = lines_.pair(rows_.pairs[row]);
        return lines_.in_coincidence(a, b) ? tof_share_ * singles[a] * singles[b] : 0;
      });
    }
  }

  void read_terms(const Context& context, const Events& events, const FrameCutter& cutter) {
    io::Deck& deck = context.deck;
    if (deck.get<std::string>("data.additive_convention") == "stir")
      deck.refuse("data.additive_convention", R"(must be "counts" for events)");
    const bool has_delayed = events.delayed_count() > 0;
    if (has_delayed && events.randoms_per_s.empty() && !deck.given("data.additive"))
      deck.get_or<std::string>("data.randoms", "delayed");
    if (deck.find<std::string>("data.randoms") == "delayed") {
      if (!has_delayed)
        fail(Status::data, "{}: it has no delayed events to estimate the randoms from", name_);
      add_delayed(events, cutter);
    }
    for (const char* key : term_keys) {
      if (!names_table(deck, key)) continue;
      const PairTable table(table_from(context, key), lines_, std::ssize(frames));
      if (table.timed() && rows_.tof_mm.empty())
        deck.refuse(key, "has time-of-flight bins, but the events are used without");
      for (Index frame = 0; frame < std::ssize(frames); ++frame) {
        if (listed_) rows_.groups.backgrounds[frame] += table.sum(frame);
        add_terms(frame, [&](Index row) {
          if (!table.timed())
            return tof_share_ *
                   over_pairs(events, row, [&](Index a, Index b) { return table.at(frame, a, b); });
          return tof_width_mm_ * over_pairs(events, row, [&](Index a, Index b) {
                   return table.at(frame, a, b, rows_.tof_mm[row]);
                 });
        });
      }
    }
    // The deck's randoms and scatter replace the events' own.
    for (const auto& [key, rates, share] :
         {std::tuple{"data.randoms", &events.randoms_per_s, tof_share_},
          {"data.scatter", &events.scatter_per_s,
           events.scatter_is_per_mm ? tof_width_mm_ : 1.0}}) {
      if (rates->empty() || deck.given(key)) continue;
      if (frames[0].duration_s <= 0)
        deck.refuse("frames.duration_s",
                    "is needed, because the events have rates and their file has no duration");
      const std::vector<float>& per_s = *rates;
      for (Index frame = 0; frame < std::ssize(frames); ++frame) {
        const double seconds = share * frames[frame].duration_s;
        add_terms(frame, [&](Index row) { return seconds * per_s[rows_.events[row]]; });
      }
    }
  }

  const Scan& scan_;
  const PairLines& lines_;
  std::string name_;
  bool listed_;  // Whether pairs that are not there had no counts.
  bool own_attenuation_;
  EventRows rows_;
  std::unique_ptr<DerivedRows> matrix_;
  std::vector<PairTable> factor_tables_;
  float common_factor_ = 1;
  double tof_width_mm_ = 1;  // Of a bin, or 1 for a density.
  double tof_share_ = 1;     // Of a term that spreads evenly over all times of flight.
};

}  // namespace

std::unique_ptr<Data> event_data(const Context& context, const Scan& scan, Events events,
                                 const std::optional<Events>& normalisation, int subsets) {
  return std::make_unique<EventData>(context, scan, std::move(events), normalisation, subsets);
}

}  // namespace recko::pet
