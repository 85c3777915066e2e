#include <numeric>

#include "app/jobs/pet/files/files.hpp"
#include "app/jobs/pet/jobs.hpp"
#include "app/jobs/pet/outputs/outputs.hpp"
#include "app/jobs/pet/sources/simulation.hpp"
#include "app/run/on_root.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/base/progress.hpp"
#include "core/sparse/rows/sorted_rows.hpp"
#include "io/pet/events/event_formats.hpp"
#include "io/pet/matrices/matrix_hdf5.hpp"
#include "io/pet/matrices/saved_rows.hpp"

namespace recko::pet {
namespace {

/// A job that prepares its result in portions, and finishes it in one step.
class OneStepJob : public Job {
 public:
  explicit OneStepJob(const Context& context) : run_(context) {}

  std::map<std::string, std::string> identity() const final { return inputs_->identity(); }
  void start() final {}
  std::string step_name() const final { return "step"; }
  Index steps() const final { return 1; }
  Index steps_done() const final { return done_ ? 1 : 0; }

 protected:
  void plan_for(double bytes) const {
    run_.console.say("memory plan: {} on the host; the matrix passes through in pieces",
                     format_bytes(bytes));
    run_.hardware.require_memory(bytes, 0, "use a coarser image");
  }

  const Run run_;
  std::unique_ptr<Inputs> inputs_;
  bool done_ = false;
};

class MatrixJob final : public OneStepJob {
 public:
  explicit MatrixJob(const Context& context) : OneStepJob(context) {
    check_exports(run_.settings, io::Content::matrix);
  }

  void read() override { inputs_ = std::make_unique<Inputs>(run_, Inputs::Needs::geometry); }

  void restore(io::State state) override {
    if (state.doubles.contains("rows"))
      rows_done_ = static_cast<Index>(state.doubles["rows"].at(0));
    on_root(run_.world, [&] { saved().resume(state); });
  }

  void plan() override {
    const RowSource& source = *inputs_->scan().matrix.rows;
    double entries = 0;
    for (Index row = 0; row < source.rows(); ++row)
      entries += static_cast<double>(source.expected_entries(row));
    run_.console.say("file: about {:.2g} entries, in {}", entries, format_bytes(8 * entries));
    plan_for(std::min(2e8, 24 * entries) + 24 * static_cast<double>(source.rows()) +
             static_cast<double>(source.columns()) * (4 + 4.2 * host_threads()));
  }

  /// The root writes the file, so it alone has work to do.
  bool prepare() override {
    const RowSource& source = *inputs_->scan().matrix.rows;
    const Stopwatch watch;
    const Index first = rows_done_;
    for (Index entries = 0; rows_done_ < source.rows() && entries < 1 << 22; ++rows_done_)
      entries += source.expected_entries(rows_done_) + 1;
    on_root(run_.world, [&] {
      if (!sorting_) sorting_.emplace(source);
      for (const RowBuffer& piece : sorting_->read(first, rows_done_)) saved().append(piece);
    });
    Progress::note("building the matrix", rows_done_, source.rows());
    run_.times[Phase::build] += watch.seconds();
    return rows_done_ < source.rows();
  }

  std::string step() override {
    done_ = true;
    if (!run_.world.is_root()) return "";
    const io::Matrix& matrix = inputs_->scan().matrix;
    if (saved().entries() == 0)
      fail(Status::data, "the matrix has no entries: no line passes through the image");
    sorting_.reset();
    sorted_ = {saved().source(matrix.rows->columns()), matrix.geometry, inputs_->grid(),
               matrix.model};
    return format_count(saved().entries()) + " entries";
  }

  io::State save() const override {
    io::State state = saved_->state();
    state.doubles["rows"] = {static_cast<double>(rows_done_)};
    return state;
  }

  void secure_saved() override { saved_->keep(); }

  void write_results(io::Hdf5File& file) override {
    io::write_hdf5_matrix(file, "/matrix", sorted_);
  }

  void write_export(const std::string& name, io::Outputs& outputs) override {
    io::write_matrix(outputs, name, sorted_);
  }

 private:
  io::SavedRows& saved() {
    if (!saved_) saved_ = std::make_unique<io::SavedRows>(io::rows_beside(run_.checkpoint_file()));
    return *saved_;
  }

  Index rows_done_ = 0;
  std::optional<SortedRows> sorting_;  // These are on the root.
  std::unique_ptr<io::SavedRows> saved_;
  io::Matrix sorted_;
};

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
    io::write_image(file, "/phantom", simulation_->phantom());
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

std::unique_ptr<Job> make_matrix_job(const Context& context) {
  return std::make_unique<MatrixJob>(context);
}
std::unique_ptr<Job> make_simulation_job(const Context& context) {
  if (*Run(context).settings.simulation.photons) return make_photon_job(context);
  return std::make_unique<SimulationJob>(context);
}

}  // namespace recko::pet
