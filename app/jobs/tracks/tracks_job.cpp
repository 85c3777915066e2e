#include <algorithm>

#include "app/jobs/tracks/jobs.hpp"
#include "app/jobs/tracks/stage.hpp"
#include "app/jobs/tracks/summary.hpp"
#include "app/run/checkpoints.hpp"
#include "app/run/exports.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "io/files/text.hpp"

namespace recko::tracks {
namespace {

/// A step is a batch of events, of which each rank takes a stretch. The root appends their rows to
/// a file, so a checkpoint holds only how far that has come.
class TracksJob final : public Job {
 public:
  explicit TracksJob(const Context& context) : context_(context) {}

  void read() override {
    const Stopwatch watch;
    settings_ = read_settings(context_);
    events_ = settings_.source->events();
    context_.times[Phase::read] += watch.seconds();
  }

  std::map<std::string, std::string> identity() const override { return settings_.identity; }

  void restore(io::State state) override {
    const auto& progress = state.doubles.at("progress");
    steps_done_ = state.steps;
    events_done_ = static_cast<Index>(progress.at(0));
    tracks_ = static_cast<Index>(progress.at(1));
    if (events_done_ > events_) {
      fail(Status::usage, "the checkpoint is at event {}, but the deck asks for only {}",
           events_done_, events_);
    }
    if (!context_.world.is_root()) return;
    const auto mark = io::RowFile::Mark::of(progress, 2);
    const auto& letters = state.doubles.at("rows_file");
    std::string earlier(letters.size(), ' ');
    std::ranges::transform(letters, earlier.begin(), [](double c) { return static_cast<char>(c); });
    open_rows();
    for (const io::Path& path : {io::rows_beside(state.source), rows_->path(), io::Path(earlier)}) {
      if (rows_->resume(path, mark)) return;
    }
    fail(
        Status::data,
        "{}: it is missing or damaged, and the checkpoint needs the tracks that it held; leave out "
        "--restart to start afresh",
        earlier);
  }

  void plan() override {
    const double hits = settings_.source->mean_hits() + 20;
    const Index ranks = context_.world.size();
    const Index usual = std::max<Index>(host_threads(), std::llround(0x1p20 / hits));
    std::vector batch{context_.deck.find<Index>("data.batch_events").value_or(ranks * usual)};
    context_.world.broadcast(batch);  // Ranks may differ in their threads.
    batch_ = std::min(batch[0], events_);
    const double own_hits = hits * static_cast<double>(divide_up(batch_, ranks));
    // For a hit: its text, its event, its packed form, and three copies of its share of the rows.
    const double packed = 60 * own_hits;
    const double work =
        settings_.curved ? finder_work_bytes(settings_.finder, best_place(), hits) : 0;
    const double gpu = gpu_in_use() ? packed + work : 0;
    const double host = 240 * own_hits + packed + (gpu_in_use() ? 0 : work);
    context_.console.say("memory plan: batches of {} events; for each rank {} on the host{}",
                         format_count(batch_), format_bytes(host),
                         gpu > 0 ? fmt::format(" and {} on the GPU", format_bytes(gpu)) : "");
    context_.hardware.require_memory(host, gpu, "lower data.batch_events");
  }

  void start() override {
    if (context_.world.is_root() && !rows_) open_rows();
    stage_ = (settings_.curved ? make_find_stage : make_fit_stage)(settings_, context_.times);
  }

  std::string step_name() const override { return "batch"; }
  Index steps() const override { return steps_done_ + divide_up(events_ - events_done_, batch_); }
  Index steps_done() const override { return steps_done_; }

  std::string step() override {
    const Communicator& world = context_.world;
    const Index count = std::min(batch_, events_ - events_done_);
    const Index first = events_done_ + count * world.rank() / world.size();
    Stopwatch watch;
    batch_events_.resize(events_done_ + count * (world.rank() + 1) / world.size() - first);
    settings_.source->read(first, batch_events_);
    context_.times[context_.deck.given("data.file") ? Phase::read : Phase::simulate] += watch.lap();
    report_faults(first);
    if (steps_done_ == 0) check_trust();

    io::RowBlock block = event_columns(first);
    std::array tracks{static_cast<double>(stage_->process(batch_events_, first, block))};
    watch.lap();
    std::string packed = block.pack();
    for (int rank = 0; rank < world.size(); ++rank) {
      world.pass_to_root(rank, packed);
      if (world.is_root()) rows_->append(packed);
    }
    world.sum(std::span<double>(tracks));
    context_.times[Phase::write] += watch.lap();
    tracks_ += static_cast<Index>(tracks[0]);
    events_done_ += count;
    ++steps_done_;
    return fmt::format("events {}  tracks {}", format_count(events_done_), format_count(tracks_));
  }

  io::State save() const override {
    const std::string name = std::filesystem::absolute(rows_->path());
    io::State state;
    auto& progress = state.doubles["progress"] = rows_->mark().numbers();
    progress.insert(progress.begin(),
                    {static_cast<double>(events_done_), static_cast<double>(tracks_)});
    state.doubles["rows_file"].assign(name.begin(), name.end());
    return state;
  }

  void secure_saved() override { rows_->keep(); }

  void write_results(io::Hdf5File& file) override {
    Summary summary;
    rows_->write_hdf5(file, [&](const io::RowBlock& block) { summary.add(block); });
    if (summary.first_good_event() < 0) fail(Status::data, "all {} events are malformed", events_);
    summary.print(context_.console);
    summary.write(file);

    const auto is_picture = [](const std::string& name) { return has_ending(name, ".png"); };
    const auto exports = context_.deck.get<std::vector<std::string>>("output.export");
    if (std::ranges::none_of(exports, is_picture) && !settings_.curved) return;
    const Index shown =
        context_.deck.find<Index>("output.event").value_or(summary.first_good_event());
    Event event;
    settings_.source->read(shown, std::span(&event, 1));
    if (!event.fault.empty())
      context_.console.warn("output.event is malformed, so it shows no hits");
    charts_ = stage_->show(event, fmt::format("Event {}", shown), file);
    if (settings_.curved) file.set("/accumulator", "event", shown);
    charts_.push_back(summary.chart());
  }

  void write_export(const std::string& name, io::Outputs& outputs) override {
    if (has_ending(name, ".png")) return io::write_charts(outputs.add(name), charts_);
    rows_->write_csv(outputs.add(name), "/tracks/");
  }

 private:
  void open_rows() {
    rows_ = std::make_unique<io::RowFile>(io::rows_beside(checkpoint_path(context_.deck)));
  }

  /// With the truth, the result counts the lost tracks and marks the fakes. Without, it cannot.
  void check_trust() const {
    const auto hits = [](const Event& event) { return event.hits.size(); };
    const auto fullest = std::ranges::max_element(batch_events_, {}, hits);
    const std::string own = fullest == batch_events_.end() ? "" : stage_->doubt(*fullest);
    for (const std::string& fault : context_.world.gather(own)) {
      if (fault.empty()) continue;
      if (!settings_.source->contents().lists) fail(Status::data, "{}", fault);
      return context_.console.warn("{}", fault);
    }
  }

  /// All ranks learn of all faults, so they stop together, and at the same one.
  void report_faults(Index first) const {
    std::string own;
    for (Index e = 0; e < std::ssize(batch_events_); ++e) {
      const std::string& fault = batch_events_[e].fault;
      if (!fault.empty()) own += fmt::format("{} (event {} of the run)\n", fault, first + e);
    }
    for (const std::string& faults : context_.world.gather(own)) {
      for (const std::string_view fault : io::split(faults, '\n')) {
        if (fault.empty()) continue;
        if (!settings_.skip_malformed)
          fail(Status::data, "{}; data.on_malformed = \"skip\" would go on without it", fault);
        context_.console.warn("skipped {}", fault);
      }
    }
  }

  io::RowBlock event_columns(Index first) const {
    io::RowBlock block;
    auto& ids = block.add<Index>("/per_event/id");
    auto& malformed = block.add<int>("/per_event/malformed");
    auto& hits = block.add<int>("/per_event/hits");
    auto& particles = block.add<int>("/per_event/particles");
    for (const Event& event : batch_events_) {
      ids.push_back(event.id >= 0 ? event.id : first + std::ssize(ids));
      malformed.push_back(event.fault.empty() ? 0 : 1);
      hits.push_back(static_cast<int>(event.hits.size()));
      particles.push_back(static_cast<int>(event.particles.size()));
    }
    return block;
  }

  const Context& context_;
  Settings settings_;
  std::unique_ptr<Stage> stage_;
  std::unique_ptr<io::RowFile> rows_;  // On the root.
  std::vector<io::Chart> charts_;
  std::vector<Event> batch_events_;
  Index events_ = 0, events_done_ = 0, tracks_ = 0;
  Index batch_ = 1;  // Until plan(), so that steps() is no less than those of any checkpoint.
  Index steps_done_ = 0;
};

KnownAnswer unit_pulls() {
  return {"the widths of the Kalman filter's pulls on generated tracks",
          "job = 'tracks'\n[generator]\nevents = 100\n",
          0.02,  // Four standard errors for 20,000 tracks.
          [](const io::Hdf5File& result) {
            double worst = 0;
            for (const char* name : {"x", "y", "tx", "ty"}) {
              const auto width = result.numbers("/summary", fmt::format("pull_{}_width", name));
              worst = std::max(worst, width ? std::abs(width->at(0) - 1) : 1);
            }
            return worst;
          }};
}

}  // namespace

JobKind kind() {
  return {.name = "tracks",
          .summary = "Finds and fits particle tracks as helices, circles or lines.",
          .keys = keys,
          .exclusions = {{"data.file", "generator.events"},
                         {"finder.min_pt_gev", "finder.max_curvature_per_mm"}},
          .make = make_job<TracksJob>,
          .phases = {Phase::read, Phase::simulate, Phase::copy, Phase::find, Phase::fit,
                     Phase::analyse, Phase::write},
          .known_answer = unit_pulls,
          .kept_settings = kept_settings,
          .claim = claim_hits,
          .describe = describe_hits,
          .convert = convert_hits,
          .draft = draft_hits};
}

}  // namespace recko::tracks
