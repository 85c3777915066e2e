#include <fmt/format.h>

#include <numeric>

#include "app/jobs/pet/jobs.hpp"
#include "app/jobs/pet/plan_report.hpp"
#include "app/jobs/pet/setup.hpp"
#include "app/jobs/pet/simulation_setup.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/base/hash.hpp"
#include "core/pet/osem.hpp"
#include "core/pet/speed.hpp"
#include "io/recko_file.hpp"

namespace recko::pet {
namespace {

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

template <class T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

class Reconstruction final : public Job {
 public:
  explicit Reconstruction(const Context& context)
      : context_(context),
        options_(system_options(context.deck)),
        iterations_(context.deck.get<Index>("solver.iterations")),
        save_every_(context.deck.get<Index>("output.save_every")),
        tolerance_(context.deck.get<double>("solver.tolerance")),
        exact_likelihood_(context.deck.get<std::string>("solver.likelihood") == "exact") {
    io::Deck& deck = context.deck;
    check_exports(deck, io::Content::image);
    deck.choose_between("data.prompts", "phantom");
    if (!deck.given("data.prompts") && !deck.given("phantom"))
      deck.refuse("data.prompts", "is needed, or else a [phantom] to simulate");
    weights_ = deck.find<std::vector<double>>("parallel.weights").value_or(std::vector<double>());
    if (deck.given("parallel.weights")) {
      if (sum_of(weights_) == 0) deck.refuse("parallel.weights", "needs a value above 0");
      if (context.checking && context.world.size() == 1) weights_.clear();
      if (!weights_.empty() && std::ssize(weights_) != context.world.size()) {
        deck.refuse("parallel.weights", fmt::format("has {} values, but there are {} ranks",
                                                    weights_.size(), context.world.size()));
      }
    }
  }

  void read() override {
    io::Deck& deck = context_.deck;
    inputs_ = std::make_unique<Inputs>(context_, Inputs::Needs::counts);
    const std::string unseen = inputs_->matrix.model == "stir" ? "zero" : "keep";
    zero_unseen_ = deck.get_or("solver.unseen_by_subset", unseen) == "zero";
    if (deck.given("phantom")) simulation_ = std::make_unique<Simulation>(deck, *inputs_);
    frames_ = simulation_ ? simulation_->frames() : inputs_->data.frames();
    inputs_->check_frames(deck, frames_);
    if (const auto name = deck.find<std::string>("solver.initial")) {
      initial_ = image_from(deck, "solver.initial", inputs_->grid()).values;
      const Index frames = std::ssize(initial_) / voxels();
      if (frames != 1 && frames != frames_)
        fail(Status::data, "{}: it has {} frames, but the counts have {}", *name, frames, frames_);
      if (std::ranges::max(initial_) == 0)
        fail(Status::data, "{}: it is all zero, and EM would leave it so", *name);
    }
  }

  std::map<std::string, std::string> identity() const override {
    const Measurement& data = inputs_->data;
    auto parts = inputs_->identity();
    Hash hash;
    simulation_ ? hash.add(simulation_->identity()) : hash.add(data.counts.values);
    parts["data"] = fmt::format(
        "{:016x}", hash.add(data.multiplicative.values).add(data.additive.values).value());
    const Subsets subsets = assign_subsets(*inputs_->matrix.rows, inputs_->projection().lines,
                                           options_.subsets, options_.subset_rule);
    parts["subsets"] = fmt::format("{:016x}", Hash().add(subsets.of_row).add(zero_unseen_).value());
    return parts;
  }

  void restore(io::State state) override {
    done_ = state.steps;
    initial_ = std::move(state.floats.at("image"));
    saved_sensitivity_ = std::move(state.floats.at("sensitivity"));
    iterates_ = std::move(state.floats.at("iterates"));
    if (weights_.empty() && std::ssize(state.doubles.at("weights")) == context_.world.size())
      weights_ = state.doubles.at("weights");
    state.doubles.erase("weights");
    history_ = std::move(state.doubles);
  }

  void plan() override {
    if (simulation_ && !context_.checking) simulation_->run(context_, *inputs_);
    const Stopwatch watch;
    plan_ = std::make_unique<Plan>(inputs_->projection(), inputs_->data, frames_, options_);
    report_plan(context_, *plan_);
    const Resources resources = resources_of(context_);
    if (weights_.empty()) {
      weights_.assign(context_.world.size(), 1);
      if (weights_.size() > 1 && !context_.checking) {
        weights_ = measure_weights(context_.world, *inputs_->matrix.rows, *plan_,
                                   place_rows(*plan_, share(), resources));
      }
    }
    if (weights_.size() > 1)
      context_.console.say("  weights of the ranks: [{}]", fmt::join(weights_, ", "));
    placement_ = place_rows(*plan_, share(), resources);
    // The results, and the copies of them that are made on the way to a file.
    const Index kept_images =
        4 + 2 * (save_every_ > 0 && context_.world.is_root() ? iterations_ / save_every_ : 0);
    placement_.host_bytes +=
        4 * static_cast<double>(kept_images) * static_cast<double>(frames_ * voxels());
    report_placement(context_, *plan_, placement_, share());
    context_.hardware.require_memory(placement_.host_bytes, placement_.gpu_bytes);
    context_.times[Phase::build] += watch.seconds();
  }

  void start() override {
    system_ = std::make_unique<System>(context_.world, inputs_->projection(), inputs_->data, *plan_,
                                       placement_, weights_, context_.times);
    check_sensitivity();
    const Stopwatch watch;
    osem_ = std::make_unique<Osem>(
        context_.world, *system_,
        Osem::Options{tolerance_ > 0, context_.deck.get<bool>("parallel.gpu_aware_mpi"),
                      zero_unseen_});
    for (Index frame = 0; frame < frames_; ++frame) {
      if (initial_.empty()) {
        const double level =
            context_.deck.find<double>("solver.initial").value_or(osem_->default_start(frame));
        osem_->set_image(frame, std::vector(voxels(), static_cast<float>(level)));
      } else {
        osem_->set_image(
            frame, std::span(initial_).subspan(frame * voxels() % std::ssize(initial_), voxels()));
      }
    }
    initial_ = std::vector<float>();
    context_.times[Phase::copy] += watch.seconds();
    report_system();
  }

  std::string step_name() const override { return "iteration"; }
  Index steps() const override { return iterations_; }
  Index steps_done() const override { return done_; }
  bool done() const override { return done_ >= iterations_ || converged(); }

  std::string step() override {
    Osem::Report report = osem_->iterate(context_.times);
    if (exact_likelihood_) report.log_likelihood = osem_->log_likelihood(context_.times);
    ++done_;
    append(history_["log_likelihood"], report.log_likelihood);
    append(history_["image_sum"], report.image_sum);
    // Every rank takes the root's word, so that they all stop at the same iteration.
    history_["change"] = {tolerance_ > 0 ? std::ranges::max(report.change) : 1};
    if (tolerance_ > 0) context_.world.broadcast(history_["change"]);
    if (save_every_ > 0 && done_ % save_every_ == 0 && context_.world.is_root()) {
      append(iterates_, osem_->images());
      history_["iterate_numbers"].push_back(static_cast<double>(done_));
    }
    return fmt::format("log-likelihood {:.10g}  image sum {:.7g}{}", sum_of(report.log_likelihood),
                       sum_of(report.image_sum),
                       tolerance_ > 0 ? fmt::format("  change {:.2e}{}", history_["change"][0],
                                                    converged() ? " (converged)" : "")
                                      : "");
  }

  io::State save() const override {
    io::State state{{},
                    {{"image", osem_->images()},
                     {"sensitivity", sensitivity().values},
                     {"iterates", iterates_}},
                    history_};
    state.doubles["weights"] = weights_;
    return state;
  }

  void write_results(io::Hdf5File* file, io::Outputs& outputs) override {
    const io::Image image{inputs_->grid(), osem_->images(), inputs_->framed};
    io::write_image(*file, "/image", image);
    io::write_image(*file, "/sensitivity", sensitivity());
    if (simulation_) io::write_image(*file, "/phantom", simulation_->phantom());
    for (const char* name : {"log_likelihood", "image_sum"}) {
      file->write<double>(fmt::format("/history/{}", name), history_[name],
                          image.framed ? io::Dimensions{done_, frames_} : io::Dimensions{done_});
    }
    file->set("/", "iterations", done_);
    file->set("/", "rank_weights", weights_);
    if (!iterates_.empty()) {
      const auto& numbers = history_["iterate_numbers"];
      io::Dimensions extents = file->dimensions("/image");
      extents.insert(extents.begin(), std::ssize(numbers));
      file->write<float>("/iterates", iterates_, extents);
      io::write_grid(*file, "/iterates", image.grid);
      file->write("/history/iterate_numbers", std::vector<Index>(numbers.begin(), numbers.end()));
    }
    for (const std::string& name : context_.deck.get<std::vector<std::string>>("output.export"))
      io::write_image(outputs, name, image);
  }

 private:
  Index voxels() const { return inputs_->grid().voxels(); }
  double share() const { return weights_[context_.world.rank()] / sum_of(weights_); }

  bool converged() const {
    const auto change = history_.find("change");
    return change != history_.end() && change->second.at(0) < tolerance_;
  }

  io::Image sensitivity() const {
    io::Image image{inputs_->grid(), {}, system_->sensitivity_frames() > 1};
    for (Index frame = 0; frame < system_->sensitivity_frames(); ++frame) {
      const auto values = system_->sensitivity(frame);
      image.values.insert(image.values.end(), values.begin(), values.end());
    }
    return image;
  }

  /// The sensitivity depends on every entry of the matrix, so it shows what the identity cannot.
  void check_sensitivity() const {
    if (saved_sensitivity_.empty()) return;
    const auto close = [](float a, float b) {
      return std::abs(a - b) <= 1e-3F * std::max(a, b) + 1e-30F;
    };
    if (!std::ranges::equal(sensitivity().values, saved_sensitivity_, close)) {
      fail(Status::data,
           "the checkpoint is of another run: it differs in its matrix or geometry; remove it or "
           "leave out --restart");
    }
  }

  void report_system() const {
    std::vector<double> held{static_cast<double>(system_->entries_held()), 0};
    for (const System::Part& part : system_->parts())
      held[1] += static_cast<double>(part.layout->bytes_held());
    context_.world.sum(held);
    double counts = 0;
    double unexplained = 0;
    for (Index frame = 0; frame < frames_; ++frame) {
      counts += system_->totals(frame).counts;
      unexplained += system_->totals(frame).unexplained_counts;
    }
    context_.console.say("holding {} entries in {}; {:.10g} counts",
                         format_count(static_cast<Index>(held[0])), format_bytes(held[1]), counts);
    if (counts == 0) context_.console.warn("there are no counts, so the image is zero");
    if (unexplained > 0) {
      context_.console.warn(
          "{:.10g} counts are in bins that see no voxel and have no additive term; they are left "
          "out",
          unexplained);
    }
  }

  const Context& context_;
  SystemOptions options_;
  Index iterations_;
  Index save_every_;
  double tolerance_;
  bool exact_likelihood_;
  bool zero_unseen_ = false;
  std::vector<double> weights_;

  std::unique_ptr<Inputs> inputs_;
  std::unique_ptr<Simulation> simulation_;
  Index frames_ = 1;
  std::vector<float> initial_;
  std::vector<float> saved_sensitivity_;
  std::unique_ptr<Plan> plan_;
  Placement placement_;
  std::unique_ptr<System> system_;
  std::unique_ptr<Osem> osem_;

  Index done_ = 0;
  std::map<std::string, std::vector<double>> history_;
  std::vector<float> iterates_;
};

}  // namespace

std::unique_ptr<Job> make_reconstruction(const Context& context) {
  return std::make_unique<Reconstruction>(context);
}

}  // namespace recko::pet
