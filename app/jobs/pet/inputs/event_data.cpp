#include <numeric>

#include "app/jobs/pet/inputs/count_rates.hpp"
#include "app/jobs/pet/inputs/event_stream.hpp"
#include "app/jobs/pet/motion/motion_setup.hpp"
#include "core/pet/models/derived_rows.hpp"
#include "core/pet/scatter/scatter_fit.hpp"
#include "io/files/memory.hpp"

namespace recko::pet {
namespace {

/// Why the events cannot be streamed, or null.
const char* obstacle_to_streaming(const Run& run, const Scan& scan, const Events& events) {
  const MatrixSettings& keys = run.settings.matrix;
  if (!events.are_single()) return "single events of one line each";
  if (!scan.pair_model().has_one_ray) return R"(the "aperture" or "ray" model with one ray)";
  if ((!keys.layout.is("auto") && !keys.layout.is("matrix-free")) || keys.values.changed())
    return "the default layout and values of the matrix";
  return nullptr;
}

/// Stored rows take as long to build as many passes take, and pay only where like events are many.
bool streams(const Run& run, const Scan& scan, const EventFile& file) {
  const Setting<bool>& key = run.settings.data.stream;
  const char* obstacle = obstacle_to_streaming(run, scan, file.held());
  if (obstacle != nullptr && key.is(true)) key.refuse(fmt::format("needs {}", obstacle));
  const bool is_timed = !file.held().tof_ps.empty() && *run.settings.tof.use;
  const bool are_few_alike = is_timed || 8 * scan.lines->rows() > file.size();
  return run.resolved.get_or(key, obstacle == nullptr && file.size() > 1 << 20 && are_few_alike);
}

/// If the events are streamed, its measurement and its rows are those of a sample.
class EventData final : public Data {
 public:
  EventData(const Run& run, const Scan& scan, EventFile file,
            const std::optional<Events>& normalisation)
      : scan_(scan), lines_(dynamic_cast<const PairLines&>(*scan.lines)), file_(std::move(file)) {
    const std::string& name = *run.settings.data.events;
    const bool is_streamed = streams(run, scan, file_);
    if (!is_streamed) {
      io::require_memory(110 * static_cast<double>(file_.size()), "sorting " + name);
      file_.read_whole();
    }
    Events& events = file_.held();
    check(run, name, events);
    listed_ = events.kind == Events::Kind::list;
    has_own_attenuation = events.has_attenuation;
    has_own_factors = events.has_efficiency || events.has_attenuation;
    const EventTimes times = times_of(run, events, file_.stride(), scan.calibration);
    frames = times.frames;
    cuts_ = Cuts::of(times.cuts);
    if (!listed_) take_gates_of_bins(run, cuts_.frames, *this);
    if (listed_ && run.settings.gates.given()) cuts_ = take_gates(run, scan, events, *this);
    framed = frames.size() > 1;
    if (is_streamed) identity = file_.content();
    kernel_ = kernel_from(run, events);
    EventTally tally = tally_of(run, file_, lines_, cuts_,
                                EventCorrections::fits_randoms(run, events, file_.delayed_count()));
    const FrameCutter cutter(events, cuts_);
    prompts.assign(tally.before.back().begin(), tally.before.back().end());
    if (std::ranges::max(prompts) == 0)
      fail(Status::data, "{}: it has no prompts{}", name,
           times.cuts.empty() ? "" : " in the frames");
    if (!events.counts.empty()) prompts = counts_of_frames(events, cutter);
    take_merging(run, scan, *this);
    plan_iterations(run, events);
    EventCorrections::Randoms randoms{
        std::move(tally.fans),
        singles_randoms(run, scan, *this,
                        file_.delayed_count() > 0 || !events.randoms_per_s.empty())};
    has_own_randoms = randoms.fans || randoms.from_singles ||
                      (!events.randoms_per_s.empty() && !run.settings.data.randoms);
    has_own_scatter = !events.scatter_per_s.empty() && !run.settings.data.scatter;
    corrections_ = std::make_unique<EventCorrections>(
        run, scan, events, normalisation, counting_times(), tof_, std::move(randoms), factors);
    follow_motion(run, normalisation);
    find_surroundings(run, events);
    const bool knows_pairs =
        !listed_ || !has_own_factors || corrections_->has_efficiencies() || scan.mu;
    // Their own randoms and scatter may be all that passes the image by.
    if (!knows_pairs && corrections_->has_terms()) surroundings.reset();
    if (surroundings && !knows_pairs)
      run.settings.image.outside.refuse(
          "needs the factors of all pairs, and the deck has only a sensitivity; name them, or "
          "take an image that holds all the activity");
    if (scan.estimates_scatter && listed_ && events.has_efficiency &&
        !corrections_->has_efficiencies())
      run.settings.data.scatter.refuse(
          R"(needs the efficiencies of all pairs for an estimate, and only the events have any; name them, or set it to "none")");
    make_rows(events, cutter);
    run.console.say(
        "events: {} prompts and {} delayed in the file; {:.10g} counts in {} frame{}{}{}",
        format_count(file_.size() - file_.delayed_count()), format_count(file_.delayed_count()),
        std::accumulate(prompts.begin(), prompts.end(), 0.0), frames.size(),
        frames.size() > 1 ? "s" : "",
        is_streamed ? "" : fmt::format(" and {} rows", format_count(matrix_->rows())),
        kernel_ ? ", with time of flight" : "");
    if (is_streamed) {
      identity.add(corrections_->terms_hash().value());
      for (const Frame& cut : times.cuts) identity.add(cut.start_s).add(cut.duration_s);
      stream_ = std::make_unique<EventStream>(
          EventStream::Parts{scan, file_, *corrections_, cuts_, std::move(tally.before),
                             static_cast<int>(schedule.subsets), kernel_, surroundings, moving()});
      return;
    }
    measurement.multiplicative = corrections_->factors_of(events, rows_);
    measurement.additive = corrections_->terms_of(events, rows_);
    rows_.events = std::vector<std::uint32_t>();
    Events::for_each_list(events, []<class List>(List& list) { list = List(); });
    identity.add(rows_.pairs).add(rows_.tof_mm).add(rows_.groups.starts);
  }

  Projection projection() const override { return {*matrix_, nullptr, scan_.grid, false}; }

  std::span<const Index> bins() const override { return rows_.pairs; }

  void complete(const Run& run) override {
    const auto attenuate = [&](const EventRows& rows, RowValues& values) {
      MeasuredRows(lines_, rows, file_.held().clusters, tof_)
          .attenuate(run.world, values, *scan_.mu);
    };
    if (scan_.estimates_scatter && stream_) sample_for_scatter();
    if (scan_.estimates_scatter && !stream_) unattenuated = measurement.multiplicative;
    if (scan_.estimates_scatter && has_own_attenuation) {
      RowValues parts;
      attenuate(stream_ ? sample_rows_ : rows_, parts);
      std::ranges::transform(unattenuated.values, parts.values, unattenuated.values.begin(),
                             [](float all, float part) { return all / std::max(part, 1e-20F); });
    }
    if (!scan_.mu || has_own_attenuation || stream_) return;
    motion ? attenuate_moving(run, *motion, *scan_.mu)
           : attenuate(rows_, measurement.multiplicative);
  }

  ScatterData scatter_data() const override {
    const EventRows& rows = stream_ ? sample_rows_ : rows_;
    ScatterData data{lines_,
                     stream_ ? sample_ : measurement,
                     unattenuated,
                     std::ssize(rows.pairs),
                     scan_.solid_angle.get(),
                     tof_kernel(),
                     tof_,
                     rows.pairs,
                     rows.tof_mm,
                     prompts};
    if (listed_) data.all_pairs.emplace(corrected(scan_.pair_model()));
    data.term_of_pair = std::bind_front(&EventData::term_of_pair, this);
    data.knows_all_terms = !listed_ || corrections_->has_only_terms_of_pairs();
    return data;
  }

  bool has_plain_pairs() const override {
    return listed_ && !has_own_factors && corrections_->has_only_terms_of_pairs();
  }

  double term_of_pair(Index frame, Index first, Index second) const override {
    return corrections_->term_of_pair(frame, first, second);
  }

  void for_each_count(const std::function<void(Index, Index, double)>& visit) const override {
    if (stream_)
      return for_each_prompt(file_, cuts_, [&](const Events& chunk, Index i, Index) {
        visit(chunk.first[i], chunk.second[i], 1);
      });
    for (std::size_t row = 0; row < rows_.pairs.size(); ++row)
      visit(lines_.pair(rows_.pairs[row])[0], lines_.pair(rows_.pairs[row])[1],
            measurement.counts.values[row]);
  }

  bool needs_sensitivity() const override { return listed_; }
  PairModel corrected(const PairModel& model) const override { return corrections_->with(model); }
  const TofKernel* tof_kernel() const override { return kernel_ ? &*kernel_ : nullptr; }
  EventStream* stream() const override { return stream_.get(); }

 private:
  static void check(const Run& run, const std::string& name, Events& events) {
    if (events.kind == Events::Kind::normalisation)
      fail(Status::data, "{}: it holds a normalisation, and no counts", name);
    check_counts(run, name, events.counts,
                 [](Index i) { return fmt::format("the count of event {}", i); });
  }

  /// Null unless lines are moved.
  const PoseTable* poses() const {
    return motion && motion->moves_lines ? &motion->table : nullptr;
  }

  /// With the part of each frame's duration that is its gate's.
  std::vector<Frame> counting_times() const {
    std::vector<Frame> times = frames;
    for (Index frame = 0; frame < std::ssize(times); ++frame)
      times[frame].duration_s *= share(frame);
    return times;
  }

  void follow_motion(const Run& run, const std::optional<Events>& normalisation) {
    listed_ ? take_poses(run, scan_, file_, corrected(scan_.pair_model()), cuts_, *this)
            : take_poses_of_bins(run, scan_, *this);
    if (!motion) return;
    if (has_own_attenuation || (normalisation && normalisation->has_attenuation))
      run.settings.data.events.refuse(
          "comes with the attenuation of a subject at rest; motion needs factors without it, and a "
          "mu map");
    undoing_ = motion->undoing();
  }

  void attenuate_moving(const Run& run, const Motion& own, const MuMap& map) {
    RowValues& values = measurement.multiplicative;
    for (Index frame = 0; frame < rows_.groups.frames(); ++frame) {
      const std::array range = rows_.groups.rows_of(frame);
      if (range[0] == range[1]) continue;
      const MovedLines lines(lines_, range[1] - range[0], [&](Index i) {
        const Index row = range[0] + i;
        return std::pair(rows_.pairs[row], own.moves_lines ? undoing_[rows_.poses[row]] : Pose());
      });
      const std::vector<float> parts =
          attenuation_factors(run.world, lines, own.moves_lines ? map : own.map_in(frame, map));
      std::transform(parts.begin(), parts.end(), &values.values[range[0]], &values.values[range[0]],
                     std::multiplies());
    }
  }

  /// The file's own sample may have few events of a short frame.
  void sample_for_scatter() {
    std::optional<Events> own;
    if (cuts_.frames > 1 && !file_.is_whole())
      own = sample_of_frames(file_, cuts_, prompts, ScatterFit::sample_size);
    const Events& events = own ? *own : file_.held();
    sample_rows_ = make_event_rows(events, lines_, {events, cuts_}, 1);
    unattenuated = corrections_->factors_of(events, sample_rows_);
    sample_.additive = corrections_->terms_of(events, sample_rows_);
    sample_.counts.values = std::move(sample_rows_.counts);
    sample_.counts.frames = 1;
    sample_.scales = measurement.scales;
    sample_.groups = sample_rows_.groups;
  }

  static std::vector<double> counts_of_frames(const Events& events, const FrameCutter& cutter) {
    std::vector<double> totals(cutter.frames());
    for (Index i = 0; i < events.size(); ++i) {
      if (const Index frame = cutter.frame_of_prompt(i); frame >= 0)
        totals[frame] += events.count(i);
    }
    return totals;
  }

  void make_rows(const Events& events, const FrameCutter& cutter) {
    rows_ = make_event_rows(events, lines_, cutter, static_cast<int>(schedule.subsets), poses());
    matrix_ = std::make_unique<DerivedRows>(
        *scan_.matrix.rows, lines_, scan_.grid, std::ssize(rows_.pairs),
        [this](Index row) {
          return DerivedRows::Origin{rows_.pairs[row], rows_.tof_mm.empty() ? 0 : rows_.tof_mm[row],
                                     rows_.poses.empty() ? nullptr : &undoing_[rows_.poses[row]]};
        },
        kernel_);
    measurement.counts = {std::move(rows_.counts), 1};
    if (listed_) rows_.groups.backgrounds = corrections_->backgrounds();
    for (double& background : rows_.groups.backgrounds) background /= file_.stride();
    measurement.groups = rows_.groups;
  }

  void plan_iterations(const Run& run, const Events& events) {
    const auto origin = [&](Index i) {
      const double sign = events.first[i] < events.second[i] ? 1 : -1;
      return DerivedRows::Origin{lines_.row(events.first[i], events.second[i]),
                                 kernel_ ? sign * mm_per_ps * events.tof_ps[i] : 0};
    };
    schedule = schedule_from(
        run, DerivedRows(*scan_.matrix.rows, lines_, scan_.grid, events.size(), origin, kernel_),
        [&](Index i) { return events.is_delayed(i) ? 0 : events.count(i); },
        summed_by_image(prompts));
  }

  void find_surroundings(const Run& run, const Events& events) {
    const MovedLines lines(lines_, events.size(), [&](Index i) {
      return std::pair(lines_.row(events.first[i], events.second[i]),
                       poses() != nullptr ? undoing_[poses()->at(events.time_s[i])] : Pose());
    });
    const double of_delayed = run.settings.data.randoms.is("none") ? 0 : -1;
    surroundings = surroundings_for(run, scan_, lines, moving(), events.size(), [&](Index i) {
      return CountedLine{i, (events.is_delayed(i) ? of_delayed : 1) * events.count(i)};
    });
  }

  std::optional<TofKernel> kernel_from(const Run& run, Events& events) {
    const TofSettings& keys = run.settings.tof;
    if (events.tof_ps.empty() && keys.fwhm_ps && *keys.use)
      keys.fwhm_ps.refuse("is given, but the events have no times of flight");
    if (events.tof_ps.empty()) return std::nullopt;
    const bool is_mixed = events.has_mixed_tof && *keys.use && !keys.fwhm_ps;
    if (is_mixed)
      run.console.warn(
          "the types of module differ in their times of flight, so none are used; tof.fwhm_ps "
          "would give all one resolution");
    if (!*keys.use || is_mixed) {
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

  const Scan& scan_;
  const PairLines& lines_;
  EventFile file_;
  bool listed_;  // Whether pairs that are not there had no counts.
  EventRows rows_;
  Cuts cuts_;
  std::vector<Pose> undoing_;
  std::optional<TofKernel> kernel_;
  EventRows sample_rows_;  // These two are for the scatter of streamed events.
  Measurement sample_;
  TofShare tof_;
  std::unique_ptr<DerivedRows> matrix_;
  std::unique_ptr<EventCorrections> corrections_;
  std::unique_ptr<EventStream> stream_;
};

}  // namespace

std::unique_ptr<Data> event_data(const Run& run, const Scan& scan, EventFile file,
                                 const std::optional<Events>& normalisation) {
  return std::make_unique<EventData>(run, scan, std::move(file), normalisation);
}

}  // namespace recko::pet
