#include <utility>

#include "app/jobs/pet/inputs/scan.hpp"
#include "app/jobs/pet/inputs/setup.hpp"
#include "core/base/error.hpp"
#include "core/pet/scanner/sinogram_pairs.hpp"

namespace recko::pet {
namespace {

/// Combines values bin by bin, where either side may be one frame for all, or not given.
template <class Combine>
void merge(RowValues& to, RowValues from, Index rows, const Combine& combine) {
  if (from.frames > to.frames) std::swap(to, from);
  for (Index i = 0; i < to.frames * rows && from.given(); ++i)
    to.values[i] = combine(to.values[i], from.values[from.frames == 1 ? i % rows : i]);
}

class BinData final : public Data {
 public:
  BinData(const Context& context, const Scan& scan, std::optional<BinTable> prompts,
          const Geometry& usual_order)
      : scan_(scan), rows_(scan.matrix.rows->rows()) {
    io::Deck& deck = context.deck;
    frames = frames_from(deck, 0);
    if (deck.find<std::string>("data.randoms") == "delayed")
      deck.refuse("data.randoms", R"(can be "delayed" only for events)");
    if (prompts) {
      framed = prompts->bins.framed && prompts->bins.rows() == rows_;
      measurement.counts = as_rows(std::move(*prompts), {});
      frame_count_ = measurement.counts.frames;
    } else {
      frame_count_ = deck.get_or("simulation.frames", std::max<Index>(1, std::ssize(frames)));
      framed = frame_count_ > 1;
    }
    const bool repeated = frames.size() == 1;
    while (repeated && std::ssize(frames) < frame_count_) {
      frames.push_back({frames.back().start_s + frames[0].duration_s, frames[0].duration_s});
    }
    if (!frames.empty() && std::ssize(frames) != frame_count_)
      deck.refuse("frames.duration_s", fmt::format("gives {} frames, but the counts have {}",
                                                   frames.size(), frame_count_));
    for (const char* key : factor_keys) {
      if (names_table(deck, key))
        merge(measurement.multiplicative, as_rows(table_from(context, key), usual_order), rows_,
              std::multiplies());
    }
    factors.add(measurement.multiplicative.values);
    for (const char* key : term_keys) {
      if (!names_table(deck, key)) continue;
      const bool before =
          key == term_keys[0] && deck.get<std::string>("data.additive_convention") == "stir";
      merge(before ? before_factors_ : measurement.additive,
            as_rows(table_from(context, key), usual_order), rows_, std::plus());
    }
    identity.add(before_factors_.values);
    if (!scan.efficiencies.empty())
      merge(measurement.multiplicative, pair_efficiencies(deck), rows_, std::multiplies());
    if (scan.mu && !scan.lines) deck.refuse("data.attenuation", "needs the scanner's geometry");
  }

  Projection projection() const override { return scan_.projection(); }

  void complete(const Context& context) override {
    if (scan_.mu)
      merge(measurement.multiplicative,
            {attenuation_factors(context.world, *scan_.lines, *scan_.mu), 1}, rows_,
            std::multiplies());
    if (!before_factors_.given()) return;
    merge(before_factors_, measurement.multiplicative, rows_, std::multiplies());
    merge(measurement.additive, std::exchange(before_factors_, {}), rows_, std::plus());
  }

 private:
  /// Values with no geometry of their own are in `usual_order`.
  RowValues as_rows(BinTable table, const Geometry& usual_order) const {
    io::Bins& bins = table.bins;
    const auto* target = std::get_if<Sinogram>(&scan_.matrix.geometry);
    if (std::ssize(bins.values) == rows_ &&
        (target == nullptr || target->tof_bins == 1 || frame_count_ != bins.frames))
      bins.frames = 1;  // An array with a sinogram's own axes.
    // A correction may be the same for all times of flight.
    const Index spread =
        target != nullptr && table.key != "data.prompts" && bins.rows() == target->lines()
            ? target->tof_bins
            : 1;
    if (bins.rows() * spread != rows_)
      fail(Status::data, "{}: it has {} bins, but {} has {} rows", table.name, bins.rows(),
           scan_.rows_origin, rows_);
    if (table.key != "data.prompts" && bins.frames != 1 && bins.frames != frame_count_)
      fail(Status::data, "{}: it has {} frames, but the counts have {}", table.name, bins.frames,
           frame_count_);
    const auto* given = std::get_if<Sinogram>(rows_of(bins.geometry) == bins.rows() ? &bins.geometry
                                                                                    : &usual_order);
    if (given != nullptr && target != nullptr &&
        (given->segments != target->segments || given->views != target->views ||
         given->view_is_slower != target->view_is_slower)) {
      Sinogram from = *given;
      Sinogram to = *target;
      if (spread > 1) from.tof_bins = to.tof_bins = 1;
      auto values = reordered(bins.values, from, to);
      if (!values)
        fail(Status::data, "{}: its segments, views or positions are not those of {}", table.name,
             scan_.rows_origin);
      bins.values = std::move(*values);
    }
    if (spread == 1) return {std::move(bins.values), bins.frames};
    const float share =
        std::ranges::count(term_keys, table.key) > 0 ? 1 / static_cast<float>(spread) : 1;
    RowValues wide{std::vector<float>(bins.frames * rows_), bins.frames};
    for (Index i = 0; i < std::ssize(wide.values); ++i)
      wide.values[i] = share * bins.values[i / rows_ * bins.rows() + i % bins.rows()];
    return wide;
  }

  /// A sinogram's bin takes the mean over its pairs.
  RowValues pair_efficiencies(const io::Deck& deck) const {
    const std::vector<float>& own = scan_.efficiencies;
    const auto* sinogram = std::get_if<Sinogram>(&scan_.matrix.geometry);
    if (sinogram != nullptr && !SinogramPairs::possible(*sinogram)) {
      deck.refuse(deck.given("data.efficiencies") ? "data.efficiencies" : "scanner",
                  "cannot give efficiencies to a sinogram that is arc-corrected, or whose views do "
                  "not divide the ring");
    }
    const auto bins = sinogram != nullptr ? std::make_unique<SinogramPairs>(*sinogram) : nullptr;
    RowValues result{std::vector<float>(rows_), 1};
    for_each_range("pet::efficiencies", rows_, [&](Index begin, Index end) {
      std::vector<std::array<Index, 2>> pairs(1);
      for (Index row = begin; row < end; ++row) {
        bins ? bins->list(row, pairs)
             : pairs.assign(1, {row / std::ssize(own), row % std::ssize(own)});
        for (const auto& [a, b] : pairs)
          result.values[row] += own[a] * own[b] / static_cast<float>(pairs.size());
      }
    });
    return result;
  }

  const Scan& scan_;
  Index rows_;
  Index frame_count_ = 0;
  RowValues before_factors_;  // An additive term that the factors have yet to multiply.
};

}  // namespace

std::unique_ptr<Data> bin_data(const Context& context, const Scan& scan,
                               std::optional<BinTable> prompts, const Geometry& usual_order) {
  return std::make_unique<BinData>(context, scan, std::move(prompts), usual_order);
}

}  // namespace recko::pet
