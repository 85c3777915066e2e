#include <numeric>
#include <utility>

#include "app/jobs/pet/inputs/event_stream.hpp"
#include "app/jobs/pet/jobs.hpp"
#include "app/jobs/pet/outputs/motion_outputs.hpp"
#include "app/jobs/pet/outputs/outputs.hpp"
#include "app/jobs/pet/outputs/remarks.hpp"
#include "app/jobs/pet/outputs/results.hpp"
#include "app/jobs/pet/planning.hpp"
#include "app/jobs/pet/scatter_estimate.hpp"
#include "app/jobs/pet/sensitivity_setup.hpp"
#include "app/jobs/pet/solver_setup.hpp"
#include "app/jobs/pet/sources/simulation.hpp"
#include "app/jobs/pet/surroundings.hpp"
#include "core/pet/image/post_filter.hpp"
#include "core/pet/system/row_system.hpp"
#include "core/pet/system/warped_system.hpp"

namespace recko::pet {
namespace {

double sum_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

class Reconstruction final : public Job {
 public:
  explicit Reconstruction(const Context& context)
      : run_(context),
        options_(system_options(run_)),
        tolerance_(*run_.settings.solver.tolerance),
        filter_fwhm_mm_(run_.settings.output.filter_fwhm_mm.value_or({})),
        weights_(weights_from(run_)) {
    const Settings& settings = run_.settings;
    check_exports(settings, io::Content::image);
    if (!settings.data.prompts && !settings.data.events && !settings.phantom.given())
      settings.data.prompts.refuse("is needed, or else data.events, or a [phantom] to simulate");
    if (settings.data.events && *settings.output.corrections)
      settings.output.corrections.refuse("is for counts in bins, not for events");
  }

  void read() override {
    const Settings& settings = run_.settings;
    inputs_ = std::make_unique<Inputs>(run_, Inputs::Needs::counts);
    options_.subsets = static_cast<int>(inputs_->data().schedule.subsets);
    if (settings.phantom.given()) simulation_ = std::make_unique<Simulation>(run_, *inputs_);
    frames_ = simulation_ ? simulation_->frames()
                          : measurement().frames() / inputs_->data().frames_in_image();
    sum_ = std::make_unique<SensitivitySetup>(run_, *inputs_);
    if (settings.kinetics.given()) kinetics_ = std::make_unique<Kinetics>(run_, *inputs_, frames_);
    setup_ = std::make_unique<SolverSetup>(
        run_, *inputs_, frames_, kinetics_ ? kinetics_->direct_basis() : std::vector<float>());
    record_ = std::make_unique<Record>(settings, inputs_->grid(), frames_, simulation_ != nullptr);
    if (const auto axes = patient_axes_of(settings); axes && !settings.image.patient_position)
      run_.console.say(
          "patient: {}, by the header, so NIfTI files are in the patient's coordinates",
          position_names[axes->position]);
    if (inputs_->scan().estimates_scatter) scatter_.emplace(run_, *inputs_, data_frames());
    ImageQuality::check(settings, inputs_->grid());
    backdrop_ = backdrop_from(run_, *inputs_);
    warn_of_idle_keys(run_, *inputs_);
    warn_of_unused_corrections(run_);
    if (!settings.data.sensitivity) return;
    if (!inputs_->data().needs_sensitivity() &&
        (options_.subsets > 1 || measurement().multiplicative.frames > 1 ||
         (measurement().groups && frames_ > 1))) {
      settings.data.sensitivity.refuse(
          "is one image, but the subsets or frames of these bins each have their own");
    }
    measurement().sensitivity = stored_sensitivity(run_, *inputs_);
    given_sensitivity_ = Hash().add(measurement().sensitivity).value();
  }

  std::map<std::string, std::string> identity() const override {
    if (identity_) return *identity_;
    auto parts = inputs_->identity();
    const std::string factors = io::take_from(parts, "factors");
    parts["data"] += fmt::format(" {} {:x} {}", factors, given_sensitivity_,
                                 simulation_ ? simulation_->identity() : "");
    if (scatter_) parts["data"] += scatter_->identity();
    parts["solver settings"] = setup_->identity();
    const Projection projection = inputs_->data().projection();
    Hash subsets;
    measurement().groups ? subsets.add(options_.subsets)
                         : subsets.add(assign_subsets(projection.matrix, projection.lines,
                                                      options_.subsets, options_.subset_rule)
                                           .of_row);
    parts["subsets"] = to_text(subsets);
    return parts;
  }

  void restore(io::State state) override {
    done_ = done_before_ = state.steps;
    if (scatter_) scatter_->restore(state);
    sum_->restore(state);
    state.doubles.erase("poses");
    change_ = io::take_from(state.doubles, "change");
    const auto weights = io::take_from(state.doubles, "weights");
    if (weights_.empty() && std::ssize(weights) == run_.world.size()) weights_ = weights;
    record_->restore(state);
    restored_ = std::move(state.floats);
  }

  void plan() override {
    Stopwatch watch;
    if (!run_.checking) inputs_->data().complete(run_);
    run_.times[Phase::build] += watch.lap();
    if (simulation_ && !run_.checking) simulation_->draw(run_, *inputs_);
    watch.lap();
    // The results, and the copies of them that are made on the way to a file.
    const Index kept_images = (filters() ? 5 : 4) + (backdrop_.anatomy.values.empty() ? 0 : 1) +
                              2 * (run_.world.is_root() ? record_->iterates_of(steps()) : 0);
    const double other_bytes =
        4 * static_cast<double>(kept_images) * static_cast<double>(frames_ * voxels());
    const auto first = sum_->bytes_needed();
    run_.hardware.require_memory(first[0], first[1], "use a coarser image");
    options_.solver_images = setup_->images_needed(options_.subsets);
    if (const Motion* motion = inputs_->data().moving())
      plan_motion(*motion, data_frames(), options_);
    planning_ = stream() != nullptr
                    ? plan_stream(run_, *inputs_, data_frames(), options_, {other_bytes, first[0]})
                    : plan_system(run_, *inputs_, data_frames(), options_, weights_,
                                  {other_bytes, first[0]});
    if (sum_->is_needed() && !inputs_->data().motion)
      run_.console.say(
          "sensitivity: matrix-free, over all pairs of crystals; data.sensitivity takes this run's "
          "result, to spare that next time");
    run_.times[Phase::build] += watch.lap();
  }

  bool prepare() override {
    if (!sum_->is_needed()) return scatter_ && scatter_->take_round();
    sum_->add_portion();
    return sum_->is_needed() || scatter_;
  }

  void start() override {
    if (scatter_ && stream() == nullptr) scatter_->add_to_rows();
    Stopwatch watch;
    if (stream() != nullptr)
      stream()->load(run_, measurement().scales, planning_.events,
                     scatter_ ? scatter_->for_stream() : EventStream::Scatter{});
    if (scatter_) scatter_->close();
    run_.times[Phase::read] += watch.lap();
    if (const auto& whole = inputs_->data().surroundings)
      subtract_surroundings(run_, *inputs_, *whole);
    run_.times[Phase::build] += watch.lap();
    if (EventStream* events = stream()) {
      system_ =
          std::make_unique<EventSystem>(run_.world, events->store(), events->store().rays(),
                                        events->totals(), std::move(measurement().sensitivity));
    } else {
      system_ = std::make_unique<RowSystem>(run_.world, inputs_->data().projection(), measurement(),
                                            *planning_.plan, planning_.placement, planning_.weights,
                                            run_.times);
      watch.lap();
    }
    frames_system_ = system_.get();
    if (inputs_->data().warps_images())
      system_ = std::make_unique<WarpedSystem>(std::move(system_), *inputs_->data().moving());
    objective_ = setup_->make_objective(*system_);
    estimate_ = std::make_unique<Estimate>(*objective_, setup_->measures());
    solver_ = setup_->make_solver(*objective_);
    restored_.contains("image") ? resume() : setup_->start(*objective_, *estimate_);
    if (filters() && run_.world.is_root()) make_post_filter();
    run_.times[Phase::copy] += watch.lap();
    report_system(run_, *inputs_, *frames_system_);
    if (run_.world.size() > 1 && solver_ && stream() == nullptr) drop_tables();
  }

  std::string step_name() const override { return "iteration"; }
  Index steps() const override { return inputs_->data().schedule.iterations; }
  Index steps_done() const override { return done_; }
  bool done() const override { return done_ >= steps() || converged(); }

  std::string step() override {
    const Estimate::Report report =
        solver_ ? estimate_->iterate(*solver_, run_.times) : back_project();
    ++done_;
    record_->add("log_likelihood", report.log_likelihood);
    record_->add("image_sum", report.image_sum);
    // Every rank takes the root's word, so that they all stop at the same iteration.
    change_ = {tolerance_ > 0 && report.whole_step ? std::ranges::max(report.change) : 1};
    if (tolerance_ > 0) run_.world.broadcast(change_);
    std::string details = fmt::format("log-likelihood {:.10g}  image sum {:.7g}",
                                      sum_of(report.log_likelihood), sum_of(report.image_sum));
    if (tolerance_ > 0)
      details += fmt::format("  change {:.2e}{}", std::ranges::max(report.change),
                             converged() ? " (converged)" : "");
    if (run_.world.is_root() && record_->wants(done_))
      details += record_->observe(done_, finished_images(), phantom());
    return details;
  }

  double first_step_seconds(double set_up_seconds) const override {
    if (stream() == nullptr || !gpu_in_use()) return set_up_seconds;
    // Twice what an event takes on an H100.
    const double each = inputs_->data().tof_kernel() != nullptr ? 2.2e-9 : 1.3e-8;
    return each * static_cast<double>(stream()->own_events());
  }

  io::State save() const override {
    io::State state = estimate_ ? iterated_state() : io::State();
    if (!estimate_) sum_->save(state);
    if (const auto& poses = inputs_->data().estimated_poses; !poses.empty())
      state.doubles["poses"] = poses;
    if (scatter_) scatter_->save(state);
    return state;
  }

  void write_results(io::Hdf5File& file) override {
    const Data& data = inputs_->data();
    io::Image image{inputs_->grid(), finished_images(), data.framed, true, inputs_->units()};
    // A restart with other regions may have had nothing left to do.
    if (done_ == done_before_) record_->measure(done_, image.values, phantom());
    const std::vector<Frame> times = data.frames_of_images();
    const auto is_even = [&](const Frame& frame) {
      return frame.duration_s == times[0].duration_s;
    };
    if (!times.empty() && data.gates <= data.frames_in_image() &&
        std::ranges::all_of(times, is_even))
      image.frame_s = times[0].duration_s;
    results_ = std::make_unique<Results>(Results{
        std::move(image), sensitivity_of(*system_), done_, options_.subsets, *record_,
        total_counts(*system_),
        scatter_ ? ScatterResults{scatter_->frames(), scatter_->profile_mm()} : ScatterResults{},
        kinetics_.get(), std::move(backdrop_)});
    results_->image.notes = notes_of_result(run_, *inputs_, *results_);
    const auto quality = results_->quality = ImageQuality::of(run_, results_->image);
    if (quality && !run_.settings.output.slices_mm)
      results_->backdrop.through_mm = quality->largest_sphere_mm();
    if (kinetics_) kinetics_->fit(results_->image, record_->history());
    pet::write_results(run_, *inputs_, *results_, file);
    if (simulation_) write_source(run_.settings, *inputs_, simulation_->phantom(), file);
    file.set("/", "rank_weights", planning_.weights);
  }

  void write_export(const std::string& name, io::Outputs& outputs) override {
    pet::write_export(run_, *inputs_, *results_, name, outputs);
  }

  io::OutputFiles files_of(const io::Path& path) const override {
    if (is_of_poses(run_.settings, path)) return {{path}};
    return io::files_of_image(path, frames_, inputs_->grid().shape[2]);
  }

 private:
  Index voxels() const { return inputs_->grid().voxels(); }
  Measurement& measurement() const { return inputs_->data().measurement; }
  EventStream* stream() const { return inputs_->data().stream(); }
  Index data_frames() const { return frames_ * inputs_->data().frames_in_image(); }
  bool filters() const { return filter_fwhm_mm_ != Point{}; }
  bool converged() const { return !change_.empty() && change_[0] < tolerance_; }
  std::span<const float> phantom() const {
    return simulation_ ? simulation_->phantom().values : std::span<const float>();
  }

  /// The system has the counts and corrections of this rank's rows, and no more are needed.
  void drop_tables() {
    identity_ = identity();
    Measurement& data = measurement();
    data.counts.values = std::vector<float>();
    if (run_.world.is_root() && *run_.settings.output.corrections) return;
    data.multiplicative.values = std::vector<float>();
    data.additive.values = std::vector<float>();
  }

  io::State iterated_state() const {
    io::State state{{},
                    {{"image", estimate_->images()},
                     {"sensitivity", sensitivity_of(*system_).values},
                     {"solver", solver_ ? solver_->memory() : std::vector<float>()}},
                    {{"weights", planning_.weights}, {"change", change_}}};
    record_->save(state);
    if (inputs_->data().warps_images() && inputs_->data().needs_sensitivity())
      state.floats[SensitivitySetup::of_frames] = sensitivity_of(*frames_system_).values;
    return state;
  }

  static io::Image sensitivity_of(const System& system) {
    io::Image image{system.grid(), {}, system.sensitivity_frames() > 1};
    for (Index frame = 0; frame < system.sensitivity_frames(); ++frame) {
      const auto values = system.sensitivity(frame);
      image.values.insert(image.values.end(), values.begin(), values.end());
    }
    return image;
  }

  /// The sensitivity depends on every entry of the matrix, so it shows what the identity cannot.
  void resume() {
    const auto close = [](float a, float b) {
      return std::abs(a - b) <= 1e-3F * std::max(a, b) + 1e-30F;
    };
    if (!std::ranges::equal(sensitivity_of(*system_).values,
                            io::take_from(restored_, "sensitivity"), close)) {
      fail(Status::data,
           "the checkpoint is of another run: it differs in its matrix or geometry; remove it or "
           "leave out --restart");
    }
    const std::vector<float> images = io::take_from(restored_, "image");
    for (Index frame = 0; frame < frames_; ++frame)
      estimate_->set_image(frame, std::span(images).subspan(frame * voxels(), voxels()));
    if (solver_) solver_->resume(done_, io::take_from(restored_, "solver"));
  }

  Estimate::Report back_project() {
    const Stopwatch watch;
    std::vector<std::vector<float>> images(frames_);
    for (Index frame = 0; frame < frames_; ++frame)
      images[frame] = setup_->filtered_back_projection(frame);
    run_.times[Phase::back] += watch.seconds();
    return estimate_->adopt(images, run_.times);
  }

  void make_post_filter() {
    std::vector<std::vector<float>> supports(system_->sensitivity_frames());
    for (Index frame = 0; frame < std::ssize(supports); ++frame)
      supports[frame] = objective_->support(frame);
    post_filter_.emplace(inputs_->grid(), filter_fwhm_mm_, std::move(supports));
  }

  std::vector<float> finished_images() const {
    std::vector<float> images = estimate_->activities();
    if (post_filter_) post_filter_->apply(images);
    return images;
  }

  const Run run_;
  SystemOptions options_;
  double tolerance_;
  Point filter_fwhm_mm_;
  std::vector<double> weights_;

  std::unique_ptr<Inputs> inputs_;
  std::unique_ptr<Simulation> simulation_;
  Index frames_ = 1;
  std::uint64_t given_sensitivity_ = 0;
  std::optional<std::map<std::string, std::string>> identity_;  // Once the tables are gone.
  std::unique_ptr<SolverSetup> setup_;
  std::unique_ptr<Record> record_;
  std::unique_ptr<Kinetics> kinetics_;
  io::Backdrop backdrop_;
  std::map<std::string, std::vector<float>> restored_;
  Planning planning_;
  std::optional<ScatterEstimate> scatter_;
  std::unique_ptr<SensitivitySetup> sum_;
  std::unique_ptr<System> system_;
  const System* frames_system_ = nullptr;  // That, or the one that it warps its images to.
  std::unique_ptr<Objective> objective_;
  std::unique_ptr<Estimate> estimate_;
  std::unique_ptr<Solver> solver_;         // Null for FBP.
  std::optional<PostFilter> post_filter_;  // On the root.

  Index done_ = 0;
  Index done_before_ = 0;  // By the run that wrote the checkpoint.
  std::vector<double> change_;
  std::unique_ptr<Results> results_;
};

}  // namespace

std::unique_ptr<Job> make_reconstruction(const Context& context) {
  return std::make_unique<Reconstruction>(context);
}

}  // namespace recko::pet
