#include <numeric>

#include "app/jobs/pet/files/files.hpp"
#include "app/jobs/pet/jobs.hpp"
#include "app/jobs/pet/one_step_job.hpp"
#include "app/jobs/pet/outputs/outputs.hpp"
#include "app/jobs/pet/sources/simulation.hpp"
#include "app/run/on_root.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/base/progress.hpp"
#include "core/pet/simulation/exact_projection.hpp"
#include "io/pet/events/event_formats.hpp"

namespace recko::pet {
namespace {

class SimulationJob final : public OneStepJob {
 public:
  explicit SimulationJob(const Context& context) : OneStepJob(context) {
    check_exports(run_.settings, as_events() ? io::Content::events : io::Content::bins);
  }

  void read() override {
    inputs_ = std::make_unique<Inputs>(run_, Inputs::Needs::corrections);
    simulation_ = std::make_unique<Simulation>(run_, *inputs_);
    mark_ = {static_cast<double>(Hash().add(simulation_->phantom().values).value() >> 12U)};
    const bool has_pairs = dynamic_cast<const PairLines*>(inputs_->scan().lines.get()) != nullptr;
    if (as_events() && (!has_pairs || !*run_.settings.simulation.noise))
      run_.settings.simulation.events.refuse(
          "needs noise, and a scanner of modules or a table of crystals");
  }

  /// Sums of another phantom are of no use, but a deck may change the noise.
  void restore(io::State state) override {
    if (state.doubles["phantom"] != mark_) return;
    projection().resume(static_cast<Index>(state.doubles["rows"].at(0)),
                        std::move(state.doubles["sums"]));
  }

  void plan() override { plan_for(simulation_->bytes(*inputs_)); }

  bool prepare() override {
    const Stopwatch watch;
    if (!projection().done()) projection().add_portion();
    run_.times[Phase::simulate] += watch.seconds();
    return !projection().done();
  }

  io::State save() const override {
    return {{},
            {},
            {{"phantom", mark_},
             {"rows", {static_cast<double>(projection_->rows_done())}},
             {"sums", projection_->sums()}}};
  }

  std::string step() override {
    inputs_->data().complete(run_);
    simulation_->draw(run_, *inputs_, projection().sums());
    done_ = true;
    auto& counts = inputs_->data().measurement.counts.values;
    const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
    if (!as_events()) {
      bins_ = {std::move(counts), simulation_->frames(), inputs_->data().framed, geometry()};
    } else if (run_.world.is_root()) {
      events_ = simulation_->events(*inputs_);
    }
    return fmt::format("{:.10g} counts", total);
  }

  void write_results(io::Hdf5File& file) override {
    io::write_geometry(file, geometry());
    write_source(run_.settings, *inputs_, simulation_->phantom(), file);
    write_corrections(run_.settings, *inputs_, file);
    if (as_events()) return io::write_hdf5_events(file, "/events", events_);
    io::write_bins(file, "/counts", bins_);
  }

  void write_export(const std::string& name, io::Outputs& outputs) override {
    if (as_events()) return write_events_of(outputs, name, events_, geometry());
    io::write_bins(outputs, name, bins_);
  }

  io::OutputFiles files_of(const io::Path& path) const override {
    return io::files_of_frames(path, simulation_->frames());
  }

 private:
  bool as_events() const { return *run_.settings.simulation.events; }
  const Geometry& geometry() const { return inputs_->scan().matrix.geometry; }

  ExactProjection& projection() {
    if (!projection_)
      projection_ = std::make_unique<ExactProjection>(run_.world, inputs_->scan().projection(),
                                                      simulation_->phantom().values);
    return *projection_;
  }

  std::unique_ptr<Simulation> simulation_;
  std::vector<double> mark_;  // Of the phantom.
  std::unique_ptr<ExactProjection> projection_;
  Events events_;
  io::Bins bins_;
};

}  // namespace

std::unique_ptr<Job> make_simulation_job(const Context& context) {
  if (*Run(context).settings.simulation.photons) return make_photon_job(context);
  return std::make_unique<SimulationJob>(context);
}

}  // namespace recko::pet
