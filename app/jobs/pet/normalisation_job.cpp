#include <numeric>

#include "app/jobs/pet/inputs/normalisation_file.hpp"
#include "app/jobs/pet/inputs/scatter_setup.hpp"
#include "app/jobs/pet/jobs.hpp"
#include "app/jobs/pet/sources/source.hpp"
#include "core/base/format.hpp"
#include "io/files/text.hpp"

namespace recko::pet {
namespace {

class NormalisationJob final : public Job {
 public:
  explicit NormalisationJob(const Context& context) : run_(context) {
    const Settings& settings = run_.settings;
    if (!settings.data.prompts && !settings.data.events)
      settings.data.events.refuse("is needed, or else data.prompts");
    refuse_any(
        {settings.data.normalisation, settings.data.multiplicative, settings.data.efficiencies},
        "does not apply to pet-normalise, which finds the factors");
    if (!settings.output.exports->empty())
      settings.output.exports.refuse("does not apply to pet-normalise, whose result is HDF5");
    const PhantomSettings& source = settings.phantom;
    if (source.file || source.kind.is(Phantom::Kind::nema_iq)) return;
    // A default would be a guess at what was scanned.
    const char* cause = "is needed, to say what the source was";
    if (!source.kind)
      source.kind.refuse("is needed, or else phantom.file, to say what the source was");
    if (!source.radius_mm && !source.kind.is(Phantom::Kind::line)) source.radius_mm.refuse(cause);
    if (!source.length_mm && !source.kind.is(Phantom::Kind::sphere)) source.length_mm.refuse(cause);
  }

  void read() override {
    const Settings& settings = run_.settings;
    inputs_ = std::make_unique<Inputs>(run_, Inputs::Needs::counts);
    const Scan& scan = inputs_->scan();
    lines_ = dynamic_cast<const PairLines*>(scan.lines.get());
    if (lines_ == nullptr || lines_->table().clusters > 0 || !inputs_->data().has_plain_pairs())
      fail(Status::data,
           "pet-normalise needs plain events, or counts for all pairs of crystals: no sinogram, no "
           "histogram, and no factors or terms for single events");
    source_ = source_from(run_, *inputs_);
    if (std::ranges::max(source_.image.values) == 0)
      fail(Status::data, "the source lies outside the image; check its place and size");
    if (settings.phantom.activity && !settings.calibration.isotope)
      settings.calibration.isotope.refuse(
          "is needed with phantom.activity, to find the calibration factor");
    result_ = plain_normalisation(*lines_);
    for (std::size_t i = 0; i < scan.efficiencies.size(); ++i)
      result_.efficiencies[i] = scan.efficiencies[i] > 0 ? 1 : 0;
  }

  std::map<std::string, std::string> identity() const override {
    auto parts = inputs_->identity();
    parts["source"] = source_.identity + (inputs_->scan().estimates_scatter
                                              ? fmt::format(" {}", energy_window_from(run_).low_kev)
                                              : "");
    return parts;
  }

  void restore(io::State state) override {
    rounds_ = state.steps;
    result_.efficiencies = state.floats.at("efficiencies");
    for (int kind = 0; kind < 3; ++kind)
      result_.factors.values[kind] = state.floats.at(PairFactors::names[kind]);
    auto then = settings_in(state);
    auto now = io::values_in(run_.resolved.text());
    for (const char* key : {"scanner.energy_window_kev", "scanner.energy_resolution"}) {
      if (inputs_->scan().estimates_scatter && then[key] != now[key])
        fail(Status::data,
             "the checkpoint is of another run: it differs in its {}; remove it or leave out "
             "--restart",
             key);
    }
    // The level is the counts for each unit of activity, which the deck may have corrected since.
    result_.level = state.doubles.at("level").at(0) *
                    (io::parse_real(then["phantom.activity"]).value_or(1) / source_.activity);
    change_ = state.doubles.at("change").at(0);
  }

  io::State save() const override {
    io::State state{{},
                    {{"efficiencies", result_.efficiencies}},
                    {{"level", {result_.level}}, {"change", {change_}}}};
    for (int kind = 0; kind < 3; ++kind)
      state.floats[PairFactors::names[kind]] = result_.factors.values[kind];
    return state;
  }

  void plan() override {
    const double bytes = 1.1 * SourcePairs::bytes_needed(known_source()) / run_.world.size() + 2e8;
    run_.console.say("memory plan: {} on the host, for the pairs that look through the source",
                     format_bytes(bytes));
    run_.hardware.require_memory(bytes, 0, "use more nodes");
  }

  void start() override {
    Stopwatch watch;
    const Scan& scan = inputs_->scan();
    const Data& data = inputs_->data();
    const Index frames = std::ssize(data.prompts);
    KnownSource source = known_source();
    std::unique_ptr<ScatterModel> model;
    std::vector<float> scatter;
    if (scan.estimates_scatter) {
      model = scatter_model_from(run_, scan, nullptr);
      scatter = scatter_of_source(run_, scan, *model, source_.whole()).values().to_vector();
    }
    run_.times[Phase::scatter] += watch.lap();
    source.scatter = [&](Index a, Index b) -> double {
      if (!model) return 0;
      const CoarseDetectors& detectors = model->detectors();
      return ScatterLookup{scatter.data(), detectors.around(), detectors.along()}(
                 detectors.crystals()[a], detectors.crystals()[b], 0) *
             (scan.solid_angle ? (*scan.solid_angle)(a, b) : 1);
    };
    source.randoms = [&](Index a, Index b) {
      double sum = 0;
      for (Index frame = 0; frame < frames; ++frame) sum += data.term_of_pair(frame, a, b);
      return sum;
    };
    pairs_ = std::make_unique<SourcePairs>(run_.world, source, result_.factors);
    run_.times[Phase::forward] += watch.lap();
    data.for_each_count([&](Index a, Index b, double counts) { pairs_->add_counts(a, b, counts); });
    run_.times[Phase::read] += watch.lap();
    fit_ = std::make_unique<NormalisationFit>(run_.world, *pairs_, result_);
    if (done()) information_ = fit_->information();
  }

  std::string step_name() const override { return "round"; }
  Index steps() const override { return 30; }
  Index steps_done() const override { return rounds_; }
  bool done() const override { return rounds_ >= steps() || change_ < settled; }

  /// The efficiencies come first, so that they take all that either could explain.
  std::string step() override {
    const Stopwatch watch;
    change_ = rounds_ > 0 ? fit_->improve_factors() : 1;
    for (int sweep = 0; sweep < (rounds_ == 0 ? 12 : 3); ++sweep) {
      const double own = fit_->improve_efficiencies();
      if (sweep == 0) change_ = std::max(change_, own);
      if (sweep == 2 && rounds_ == 0) fit_->find_dead_crystals();
      if (sweep > 2 && own < settled) break;
    }
    ++rounds_;
    if (done()) information_ = fit_->information();
    run_.times[Phase::fit] += watch.seconds();
    return fmt::format("change {:.3f} Poisson errors", change_);
  }

  void write_results(io::Hdf5File& file) override {
    const Scan& scan = inputs_->scan();
    Normalisation fitted = result_;
    std::vector<Index> dead;
    std::vector<double> errors;
    for (Index i = 0; i < lines_->crystals(); ++i) {
      if (!scan.live.empty()) fitted.efficiencies[i] /= scan.live[i];
      if (fitted.efficiencies[i] == 0) dead.push_back(i);
      errors.push_back(fitted.efficiencies[i] > 0 ? 1 / std::sqrt(information_[i]) : 0);
    }
    const Index unseen = std::ranges::count_if(errors, [](double error) { return error > 0.3; });
    if (unseen > lines_->crystals() / 100)
      fail(Status::data,
           "{} of the {} crystals have under 11 counts on lines through the source, so their "
           "efficiencies cannot be found; scan a longer source, or for longer",
           unseen, lines_->crystals());
    if (unseen > 0)
      run_.console.warn("{} crystals have too few counts, and keep about the mean efficiency",
                        unseen);
    double exposure = 0;
    for (Index frame = 0; frame < std::ssize(inputs_->data().prompts); ++frame)
      exposure += inputs_->data().measurement.scale(frame);
    std::optional<double> factor;
    if (run_.settings.phantom.activity) factor = exposure / fitted.level;
    write_normalisation(scan, fitted, factor, file);
    file.write("/efficiency_errors", errors);
    file.write("/dead_crystals", dead);
    std::ranges::sort(errors);
    run_.console.say("normalisation: {} dead crystals; the others have errors of about {:.2g}%{}",
                     dead.size(), 100 * errors[(errors.size() + dead.size()) / 2],
                     factor ? fmt::format("; the calibration factor is {:.5g}", *factor) : "");
  }

 private:
  static constexpr double settled = 0.05;

  KnownSource known_source() const {
    const Scan& scan = inputs_->scan();
    return {scan.projection(),
            *lines_,
            source_.image.values,
            scan.mu ? &*scan.mu : nullptr,
            scan.solid_angle.get(),
            {},
            {}};
  }

  const Run run_;
  std::unique_ptr<Inputs> inputs_;
  const PairLines* lines_ = nullptr;
  Source source_;
  Normalisation result_;
  std::unique_ptr<SourcePairs> pairs_;
  std::unique_ptr<NormalisationFit> fit_;
  std::vector<double> information_;
  Index rounds_ = 0;
  double change_ = 1;
};

}  // namespace

std::unique_ptr<Job> make_normalisation_job(const Context& context) {
  return std::make_unique<NormalisationJob>(context);
}

}  // namespace recko::pet
