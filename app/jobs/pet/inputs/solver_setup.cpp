#include "app/jobs/pet/inputs/solver_setup.hpp"

#include "app/jobs/pet/inputs/setup.hpp"
#include "core/base/error.hpp"
#include "core/pet/solvers/fbp_solver.hpp"

namespace recko::pet {

SolverSetup::SolverSetup(io::Deck& deck, const Inputs& inputs, Index frames)
    : inputs_(inputs),
      frames_(frames),
      algorithm_(deck.get<std::string>("solver.algorithm")),
      iterations_(is_fbp() ? 1 : deck.get<Index>("solver.iterations")),
      filter_{deck.get<std::string>("fbp.window") == "hann", deck.get<double>("fbp.cutoff")},
      level_(deck.find<double>("solver.initial")),
      starts_from_fbp_(deck.find<std::string>("solver.initial") == "fbp") {
  const Grid& grid = inputs.grid();
  const bool as_stir = inputs.scan().matrix.model == "stir" && algorithm_ != "svrg";
  options_.measure_change = deck.get<double>("solver.tolerance") > 0;
  options_.exact_likelihood = deck.get<std::string>("solver.likelihood") == "exact";
  options_.gpu_aware_mpi = deck.get<bool>("parallel.gpu_aware_mpi");
  options_.zero_unseen =
      deck.get_or<std::string>("solver.unseen_by_subset", as_stir ? "zero" : "keep") == "zero";
  options_.resolution_fwhm_mm = widths_from(deck, "image.resolution_fwhm_mm");
  options_.sensitivity_threshold = deck.get<double>("image.sensitivity_threshold");
  if (deck.given("image.mask")) {
    options_.mask = image_from(deck, "image.mask", grid).values;
    if (std::ranges::max(options_.mask) == 0)
      fail(Status::data, "{}: the mask is all zero", deck.get<std::string>("image.mask"));
  }
  if (is_fbp()) options_.resolution_fwhm_mm = {};
  if (is_fbp() || starts_from_fbp_) {
    const auto* sinogram = std::get_if<Sinogram>(&inputs.scan().matrix.geometry);
    const char* key = is_fbp() ? "solver.algorithm" : "solver.initial";
    if (sinogram == nullptr || !sinogram->has_lengths())
      deck.refuse(key, R"(can be "fbp" only for a sinogram whose geometry is known)");
    if (inputs.scan().matrix.model.empty())
      deck.refuse(key, R"(cannot be "fbp" with a matrix whose unit is not known)");
  } else if (const auto name = deck.find<std::string>("solver.initial")) {
    initial_ = image_from(deck, "solver.initial", grid, frames).values;
    if (std::ranges::max(initial_) == 0)
      fail(Status::data, "{}: it is all zero, and EM would leave it so", *name);
  }
  read_prior(deck);
  Hash hash;
  hash.add(options_.zero_unseen)
      .add(options_.resolution_fwhm_mm)
      .add(options_.mask)
      .add(options_.sensitivity_threshold);
  if (is_fbp()) hash.add(filter_.hann).add(filter_.cutoff);
  if (algorithm_ == "svrg") {
    hash.add(static_cast<int>(prior_.kind))
        .add(prior_.beta)
        .add(prior_.gamma)
        .add(prior_.epsilon)
        .add(kappa_)
        .add(initial_.empty() && !starts_from_fbp_);
  }
  identity_ = to_text(hash);
}

void SolverSetup::read_prior(io::Deck& deck) {
  if (!deck.given("prior")) return;
  if (algorithm_ != "svrg") deck.choose_between("solver.algorithm", "prior");
  if (!deck.given("prior")) return;
  if (algorithm_ != "svrg") deck.refuse("prior", R"(needs solver.algorithm = "svrg")");
  const bool quadratic =
      deck.get_or<std::string>("prior.kind", "relative-difference") == "quadratic";
  prior_ = {quadratic ? Prior::Kind::quadratic : Prior::Kind::relative_difference,
            deck.get<double>("prior.beta"), quadratic ? 0 : deck.get_or("prior.gamma", 2.0),
            deck.find<double>("prior.epsilon").value_or(-1)};
  if (deck.given("prior.kappa")) kappa_ = image_from(deck, "prior.kappa", inputs_.grid()).values;
}

double SolverSetup::images_needed(int subsets) const {
  const double blurred = options_.resolution_fwhm_mm == Point{} ? 0 : 5.0 + subsets;
  return blurred + (algorithm_ == "svrg" ? Svrg::images_needed(frames_, subsets) : 0);
}

std::unique_ptr<Osem> SolverSetup::make(const Context& context, const System& system) {
  std::unique_ptr<Osem> solver;
  if (algorithm_ == "svrg") {
    auto svrg = std::make_unique<Svrg>(context.world, system, options_, prior_, kappa_,
                                       initial_.empty() && !starts_from_fbp_);
    if (prior_.epsilon < 0 && prior_.kind == Prior::Kind::relative_difference)
      context.deck.get_or("prior.epsilon", svrg->prior().epsilon);
    solver = std::move(svrg);
  } else if (is_fbp()) {
    solver = std::make_unique<FbpSolver>(context.world, system, options_, [this](Index frame) {
      return filtered_back_projection(frame);
    });
  } else {
    solver = std::make_unique<Osem>(context.world, system, options_);
  }
  if (!options_.mask.empty() && std::ranges::max(solver->support(0)) == 0) {
    fail(Status::data, "{}: the mask leaves no voxel that the scanner sees",
         context.deck.get<std::string>("image.mask"));
  }
  return solver;
}

std::vector<float> SolverSetup::filtered_back_projection(Index frame) const {
  const Scan& scan = inputs_.scan();
  std::vector<float> image =
      pet::filtered_back_projection(dynamic_cast<const SinogramLines&>(*scan.lines),
                                    inputs_.data().measurement, frame, scan.grid, filter_);
  for (float& value : image)
    value *= static_cast<float>(scan.matrix.model == "stir" ? scan.grid.voxel_mm[0] : 1);
  return image;
}

void SolverSetup::start(Osem& solver) {
  const Index voxels = inputs_.grid().voxels();
  for (Index frame = 0; frame < frames_ && !is_fbp(); ++frame) {
    if (!initial_.empty()) {
      solver.set_image(frame,
                       std::span(initial_).subspan(frame * voxels % std::ssize(initial_), voxels));
      continue;
    }
    const auto level = static_cast<float>(level_ ? *level_ : solver.default_start(frame));
    std::vector<float> image =
        starts_from_fbp_ ? filtered_back_projection(frame) : std::vector(voxels, level);
    // EM cannot raise a voxel from 0.
    for (float& value : image) value = std::max(value, 0.05F * level);
    solver.set_image(frame, image);
  }
  initial_ = std::vector<float>();
}

}  // namespace recko::pet
