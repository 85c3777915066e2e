#include <numeric>
#include <utility>

#include "app/jobs/pet/inputs/count_rates.hpp"
#include "app/jobs/pet/inputs/own_corrections.hpp"
#include "app/jobs/pet/motion/motion_setup.hpp"
#include "app/jobs/pet/scan/scan.hpp"
#include "core/pet/corrections/ring_pairs.hpp"

namespace recko::pet {
namespace {

class BinData final : public Data {
 public:
  BinData(const Run& run, const Scan& scan, std::optional<io::Bins> given, Geometry usual_order)
      : scan_(scan),
        sinogram_(std::get_if<Sinogram>(&scan.matrix.geometry)),
        usual_order_(std::move(usual_order)),
        bins_(scan.matrix.rows->rows()),
        rows_(scan.lines.get(), bins_, sinogram_ != nullptr ? sinogram_->tof_bins : 1) {
    const DataSettings& keys = run.settings.data;
    const ScanNotes header =
        *run.settings.calibration.from_file ? run.settings.header : ScanNotes{};
    frames = frames_from(run, header.frames.empty() ? 0 : header.frames[0].start_s);
    if (frames.empty() && (scan.calibration.gives_rates() || header.frames.size() > 1))
      frames = timed_frames(header);
    if (given) {
      framed = given->framed && given->rows() == bins_;
      measurement.counts = in_order(keys.prompts, std::move(*given), true);
      frame_count_ = measurement.counts.frames;
      for (auto first = measurement.counts.values.begin(); first != measurement.counts.values.end();
           first += bins_)
        prompts.push_back(std::accumulate(first, first + bins_, 0.0));
    } else {
      frame_count_ = run.resolved.get_or(run.settings.simulation.frames,
                                         std::max<Index>(1, std::ssize(frames)));
      framed = frame_count_ > 1;
    }
    take_gates_of_bins(run, frame_count_, *this);
    const bool repeated = frames.size() == 1;
    while (repeated && std::ssize(frames) < frame_count_) {
      frames.push_back({frames.back().end_s(), frames[0].duration_s});
    }
    if (!frames.empty() && std::ssize(frames) != frame_count_)
      run.settings.frames.duration_s.refuse(
          fmt::format("gives {} frames, but the counts have {}", frames.size(), frame_count_));
    take_merging(run, scan, *this);
    take_poses_of_bins(run, scan, *this);
    for (const File* key : keys.factors())
      rows_.multiply(measurement.multiplicative, *table(run, *key));
    if (scan.pair_factors)
      rows_.multiply(measurement.multiplicative, PairFactorTable(*scan.pair_factors, pair_lines()));
    if (scan.own_factors) rows_.multiply(measurement.multiplicative, *scan.own_factors);
    factors.add(measurement.multiplicative.values);
    auto randoms = delayed_randoms(run, scan);
    if (!randoms) randoms = singles_randoms(run, scan, *this, false);
    if (randoms) rows_.add(measurement.additive, *randoms);
    has_own_randoms = randoms != nullptr;
    for (const File* key : keys.terms()) {
      const bool before =
          key == &keys.additive && keys.additive_convention.is(DataSettings::Additive::stir);
      rows_.add(before ? before_factors_ : measurement.additive, *table(run, *key));
    }
    identity.add(before_factors_.values);
    if (!scan.efficiencies.empty()) apply_efficiencies(run.settings);
    if (scan.mu && !scan.lines) keys.mu_source().refuse("needs the scanner's geometry");
    if (sinogram_ != nullptr) count_ring_pairs(run);
    if (run.settings.reconstructs) plan_iterations(run);
  }

  Projection projection() const override { return scan_.projection(); }

  void complete(const Run& run) override {
    if (scan_.estimates_scatter) unattenuated = measurement.multiplicative;
    if (scan_.mu && !motion) rows_.attenuate(run.world, measurement.multiplicative, *scan_.mu);
    if (scan_.mu && motion) {
      RowValues parts{{}, frame_count_};
      for (Index frame = 0; frame < frame_count_; ++frame)
        std::ranges::copy(
            attenuation_factors(run.world, *scan_.lines, motion->map_in(frame, *scan_.mu)),
            std::back_inserter(parts.values));
      rows_.multiply(measurement.multiplicative, RowTable(std::move(parts)));
    }
    if (!before_factors_.given()) return;
    if (measurement.multiplicative.given())
      rows_.multiply(before_factors_, RowTable(measurement.multiplicative));
    rows_.add(measurement.additive, RowTable(std::exchange(before_factors_, {})));
  }

  ScatterData scatter_data() const override {
    const TofKernel* kernel = tof_kernel();
    const TofShare tof = kernel != nullptr ? TofShare{sinogram_->tof_bin_ps * mm_per_ps,
                                                      1 / static_cast<double>(sinogram_->tof_bins)}
                                           : TofShare{};
    return {*scan_.lines, measurement, unattenuated, bins_, scan_.solid_angle.get(), kernel, tof};
  }

  bool has_plain_pairs() const override { return sinogram_ == nullptr && !before_factors_.given(); }

  double term_of_pair(Index frame, Index first, Index second) const override {
    return measurement.background(frame, pair_lines().row(first, second));
  }

  void for_each_count(const std::function<void(Index, Index, double)>& visit) const override {
    const std::vector<float>& counts = measurement.counts.values;
    for (Index i = 0; i < std::ssize(counts); ++i) {
      if (counts[i] == 0) continue;
      const auto [first, second] = pair_lines().pair(i % bins_);
      if (first < second) visit(first, second, counts[i]);
    }
  }

 private:
  const PairLines& pair_lines() const { return dynamic_cast<const PairLines&>(*scan_.lines); }

  void count_ring_pairs(const Run& run) {
    using enum DataSettings::RingPairs;
    const DataSettings& keys = run.settings.data;
    const RingPairs pairs(dynamic_cast<const SinogramLines&>(*scan_.lines));
    if (!pairs.are_merged()) return;
    // A matrix of unknown make may hold them, and a simulation projects an image.
    const bool are_sums = !keys.ring_pairs && scan_.model && measurement.counts.given() &&
                          pairs.show_in(measurement).value_or(keys.factors().empty());
    if (run.resolved.get_or(keys.ring_pairs, are_sums ? sum : mean) == mean) return;
    run.console.say("span: each bin is the sum of its ring pairs, whose number is a factor");
    rows_.multiply(measurement.multiplicative, pairs);
    factors.add(Index{1});
  }

  void plan_iterations(const Run& run) {
    const RowValues& counts = measurement.counts;
    const auto in_all_frames = [&](Index row) {
      double sum = 0;
      for (Index frame = 0; frame < counts.frames; ++frame) sum += counts.at(frame, row, 0);
      return sum;
    };
    schedule = schedule_from(run, *scan_.matrix.rows, in_all_frames, summed_by_image(prompts));
    if (!counts.given() || !scan_.lines) return;
    surroundings = surroundings_for(run, scan_, *scan_.lines, moving(), bins_, [&](Index row) {
      CountedLine item{row, 0};
      for (Index frame = 0; frame < counts.frames; ++frame) {
        const float factor = measurement.factor(frame, row);
        if (factor == 0) continue;
        item.counts += counts.at(frame, row, 0) - measurement.background(frame, row) -
                       factor * before_factors_.at(frame, row, 0);
      }
      return item;
    });
  }

  std::unique_ptr<Correction> table(const Run& run, const File& key) const {
    RowValues values = in_order(key, table_from(run, key), false);
    if (std::ssize(values.values) == values.frames * bins_)
      return std::make_unique<RowTable>(std::move(values));
    return std::make_unique<LineTable>(std::move(values));
  }

  /// In the order of the matrix's rows. A correction may lack the axis of time of flight.
  RowValues in_order(const File& key, io::Bins bins, bool are_counts) const {
    if (std::ssize(bins.values) == bins_ &&
        (sinogram_ == nullptr || sinogram_->tof_bins == 1 || frame_count_ != bins.frames))
      bins.frames = 1;  // An array with a sinogram's own axes.
    const bool untimed = sinogram_ != nullptr && !are_counts && bins.rows() == sinogram_->lines();
    if (!untimed && bins.rows() != bins_)
      fail(Status::data, "{}: it has {} bins, but {} has {} rows", *key, bins.rows(),
           scan_.rows_origin, bins_);
    if (!are_counts && bins.frames != 1 && bins.frames != frame_count_)
      fail(Status::data, "{}: it has {} frames, but the counts have {}", *key, bins.frames,
           frame_count_);
    const bool has_own_order = are_counts || rows_of(bins.geometry) == bins.rows();
    const auto* given = std::get_if<Sinogram>(has_own_order ? &bins.geometry : &usual_order_);
    if (given == nullptr || sinogram_ == nullptr || (are_counts && given->rows() != bins.rows()) ||
        (given->segments == sinogram_->segments && given->views == sinogram_->views &&
         given->view_is_slower == sinogram_->view_is_slower))
      return {std::move(bins.values), bins.frames};
    Sinogram from = *given;
    Sinogram to = *sinogram_;
    if (untimed && to.tof_bins > 1) from.tof_bins = to.tof_bins = 1;
    auto values = reordered(bins.values, from, to);
    if (!values)
      fail(Status::data, "{}: its segments, views or positions are not those of {}", *key,
           scan_.rows_origin);
    return {std::move(*values), bins.frames};
  }

  void apply_efficiencies(const Settings& settings) {
    if (sinogram_ != nullptr && !SinogramPairs::possible(*sinogram_)) {
      const char* cause =
          "cannot give efficiencies to a sinogram that is arc-corrected, or whose views do not "
          "divide the ring";
      refuse_any({settings.data.efficiencies}, cause);
      settings.scanner.refuse(cause);
    }
    rows_.multiply(measurement.multiplicative, PairEfficiencies(scan_.efficiencies, sinogram_));
  }

  const Scan& scan_;
  const Sinogram* sinogram_;
  Geometry usual_order_;  // Of corrections that have no geometry of their own.
  Index bins_;
  MeasuredRows rows_;
  Index frame_count_ = 0;
  RowValues before_factors_;  // An additive term that the factors have yet to multiply.
};

}  // namespace

std::unique_ptr<Data> bin_data(const Run& run, const Scan& scan, std::optional<io::Bins> prompts,
                               const Geometry& usual_order) {
  return std::make_unique<BinData>(run, scan, std::move(prompts), usual_order);
}

}  // namespace recko::pet
