#include <numeric>

#include "app/jobs/pet/files/files.hpp"
#include "app/jobs/pet/inputs/scatter_setup.hpp"
#include "app/jobs/pet/jobs.hpp"
#include "app/jobs/pet/outputs/outputs.hpp"
#include "app/jobs/pet/scan/setup.hpp"
#include "app/jobs/pet/sources/source.hpp"
#include "core/base/format.hpp"
#include "core/pet/photons/photon_scan.hpp"
#include "core/pet/scanner/detectors.hpp"
#include "io/pet/events/event_formats.hpp"

namespace recko::pet {
namespace {

/// pet-simulate with tracked photons.
class PhotonJob final : public Job {
 public:
  explicit PhotonJob(const Context& context) : run_(context) {
    const Settings& settings = run_.settings;
    check_exports(settings, io::Content::events);
    const SimulationSettings& keys = settings.simulation;
    if (!*keys.noise) keys.noise.refuse("cannot be false for tracked photons");
    if (keys.events.given() && !*keys.events)
      keys.events.refuse("cannot be false for tracked photons");
    refuse_any({keys.frames, settings.dead_time, settings.data.multiplicative,
                settings.data.additive, settings.tof.bin_ps},
               "does not apply to tracked photons");
  }

  void read() override {
    const Settings& settings = run_.settings;
    inputs_ = std::make_unique<Inputs>(run_, Inputs::Needs::physics);
    const Scan& scan = inputs_->scan();
    if (!scan.lines) settings.scanner.refuse("is needed, to track photons");
    lines_ = std::make_unique<PairLines>(detectors_of(scan.matrix.geometry));
    source_ = source_from(run_, *inputs_);
    const Grid& grid = scan.grid;
    const double becquerels =
        std::accumulate(source_.image.values.begin(), source_.image.values.end(), 0.0) *
        grid.voxel_mm[0] * grid.voxel_mm[1] * grid.voxel_mm[2] / 1000 *
        scan.calibration.unit_bq_per_ml;
    if (becquerels == 0)
      fail(Status::data, "the phantom lies outside the image; check its place and size");
    const double counts = run_.resolved.get_or(
        settings.simulation.counts, settings.phantom.file || settings.phantom.activity ? 0 : 1e6);
    std::vector<Frame> frames = frames_from(run_, 0);
    if (frames.empty() && counts == 0)
      settings.frames.duration_s.refuse("is needed, or else simulation.counts");
    if (frames.empty()) frames = {{0, 1}};
    const double fwhm_ps = *settings.tof.use ? settings.tof.fwhm_ps.value_or(0) : 0;
    const double window_ps =
        fwhm_ps > 0 ? run_.resolved.get_or(
                          settings.tof.window_ps,
                          std::round(2 * lines_->bore_radius_mm() / mm_per_ps + 2 * fwhm_ps))
                    : 0;
    const EnergyWindow window = energy_window_from(run_);
    tracker_ = std::make_unique<PhotonTracker>(best_place(), lines_->table(),
                                               scan.mu ? &*scan.mu : nullptr, window, grid,
                                               source_.image.values);
    photons_ = std::make_unique<PhotonScan>(
        *lines_, *tracker_,
        PhotonScan::Options{frames, scan.calibration, scan.efficiencies, fwhm_ps, window_ps,
                            *settings.simulation.randoms,
                            static_cast<std::uint64_t>(*settings.simulation.seed)});
    const double trues = photons_->trues_for_decay();
    const double usual = becquerels * scan.calibration.branching_ratio;
    const double rate =
        counts > 0 ? counts / trues / scan.calibration.decayed_seconds(frames[0]) : usual;
    photons_->set_rate(rate);
    for (float& value : source_.image.values) value *= static_cast<float>(rate / usual);
    source_.image.units = scan.calibration.unit_bq_per_ml == 1 ? "Bq/ml" : "SUV";
    expected_ = 2 * (trues * static_cast<double>(photons_->decays()) +
                     *settings.simulation.randoms * static_cast<double>(frames.size()));
    run_.console.say("photons: {} decays, of which {:.3g}% give unscattered events",
                     format_count(photons_->decays()), 100 * trues);
    identity_ = fmt::format("{} {} {} {} {} {} {} {} {}", source_.identity, window.low_kev,
                            window.high_kev, window.resolution, fwhm_ps, window_ps,
                            *settings.simulation.seed, photons_->decays(), inputs_->factor_mark());
  }

  std::map<std::string, std::string> identity() const override {
    auto parts = inputs_->identity();
    parts["photons"] = identity_;
    return parts;
  }

  void restore(io::State state) override {
    done_ = state.steps;
    const std::vector<double>& numbers = state.doubles["events"];
    if (run_.world.is_root()) append(std::as_bytes(std::span(numbers)));
  }

  io::State save() const override {
    io::State state;
    std::vector<double>& numbers = state.doubles["events"];
    for (const PhotonScan::Record& record : records_)
      numbers.insert(numbers.end(), record.begin(), record.end());
    return state;
  }

  void plan() override {
    const double bytes = (run_.world.is_root() ? 110 * expected_ : 0) + 20.0 * batch;
    run_.console.say("memory plan: {} on the host", format_bytes(bytes));
    run_.hardware.require_memory(bytes, 0, "simulate a shorter scan");
  }

  void start() override {}
  std::string step_name() const override { return "step"; }
  Index steps() const override { return std::clamp<Index>(batches() / 4, 1, 100); }
  Index steps_done() const override { return done_; }

  std::string step() override {
    const Stopwatch watch;
    const Index end = batches() * (done_ + 1) / steps();
    for (Index first = batches() * done_ / steps(); first < end; first += run_.world.size()) {
      const Index own = (first + run_.world.rank()) * batch;
      const auto records = own < end * batch
                               ? photons_->track(own, std::min(batch, photons_->decays() - own))
                               : std::vector<PhotonScan::Record>();
      std::string bytes(reinterpret_cast<const char*>(records.data()),
                        std::span(records).size_bytes());
      for (int rank = 0; rank < run_.world.size(); ++rank) {
        run_.world.pass_to_root(rank, bytes);
        if (run_.world.is_root()) append(std::as_bytes(std::span(bytes)));
      }
    }
    ++done_;
    run_.times[Phase::simulate] += watch.seconds();
    return format_count(std::ssize(records_)) + " events";
  }

  void write_results(io::Hdf5File& file) override {
    io::write_geometry(file, geometry());
    write_source(run_.settings, *inputs_, source_.image, file);
    io::write_hdf5_events(file, "/events", events());
    file.write("/scatters", scatters_);
    const auto scattered =
        static_cast<double>(std::ranges::count_if(scatters_, [](int n) { return n > 0; }));
    file.write("/scatter_fraction",
               std::vector{scattered / std::max(1.0, static_cast<double>(records_.size()))});
  }

  void write_export(const std::string& name, io::Outputs& outputs) override {
    write_events_of(outputs, name, events(), geometry());
  }

 private:
  static constexpr Index batch = 1 << 22;

  Index batches() const { return divide_up(photons_->decays(), batch); }

  void append(std::span<const std::byte> bytes) {
    const std::size_t before = records_.size();
    records_.resize(before + bytes.size() / sizeof(PhotonScan::Record));
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(records_).subspan(before)).begin());
  }

  const Events& events() {
    if (!events_) events_ = photons_->finish(records_, scatters_);
    return *events_;
  }

  Geometry geometry() const {
    const Geometry& own = inputs_->scan().matrix.geometry;
    return std::holds_alternative<Sinogram>(own) ? lines_->table() : own;
  }

  const Run run_;
  std::unique_ptr<Inputs> inputs_;
  std::unique_ptr<PairLines> lines_;
  Source source_;
  std::unique_ptr<PhotonTracker> tracker_;
  std::unique_ptr<PhotonScan> photons_;
  std::string identity_;
  double expected_ = 0;  // Events, at most.
  Index done_ = 0;
  std::vector<PhotonScan::Record> records_;  // These are on the root.
  std::optional<Events> events_;
  std::vector<std::int32_t> scatters_;
};

}  // namespace

std::unique_ptr<Job> make_photon_job(const Context& context) {
  return std::make_unique<PhotonJob>(context);
}

}  // namespace recko::pet
