#include "app/jobs/pet/solver_setup.hpp"

#include "core/pet/solvers/fbp.hpp"
#include "core/pet/solvers/svrg.hpp"

namespace recko::pet {
namespace {

FbpFilter filter_of(const FbpSettings& keys) {
  return {keys.window.is(FbpSettings::Window::hann), *keys.cutoff};
}

}  // namespace

SolverSetup::SolverSetup(const Run& run, const Inputs& inputs, Index frames)
    : run_(run), keys_(run.settings.solver), inputs_(inputs), frames_(frames) {
  const ImageSettings& image = run.settings.image;
  zero_unseen_ = keys_.unseen_by_subset.is(SolverSettings::Unseen::zero);
  options_.filled_subsets = inputs.data().schedule.filled_subsets;
  options_.gpu_aware_mpi = *run.settings.gpu_aware_mpi;
  if (!keys_.is_fbp()) options_.resolution_fwhm_mm = image.resolution_fwhm_mm.value_or({});
  options_.sensitivity_threshold = *image.sensitivity_threshold;
  if (image.mask) {
    options_.mask = image_from(run.settings, image.mask, inputs.grid()).values;
    if (std::ranges::max(options_.mask) == 0)
      fail(Status::data, "{}: the mask is all zero", *image.mask);
  }
  if (keys_.is_fbp() || keys_.starts_from_fbp()) {
    const auto* sinogram = std::get_if<Sinogram>(&inputs.scan().matrix.geometry);
    const io::Mention key =
        keys_.is_fbp() ? io::Mention(keys_.algorithm) : io::Mention(keys_.initial);
    if (sinogram == nullptr || !sinogram->has_lengths())
      key.refuse(R"(can be "fbp" only for a sinogram whose geometry is known)");
    if (sinogram->has_blocks()) key.refuse(R"(cannot be "fbp" for a scanner of blocks)");
    if (!inputs.scan().model)
      key.refuse(R"(cannot be "fbp" with a matrix whose unit is not known)");
  } else if (keys_.initial) {
    initial_ = image_from(run.settings, keys_.initial, inputs.grid(), frames).values;
    if (std::ranges::max(initial_) == 0)
      fail(Status::data, "{}: it is all zero, and EM would leave it so", *keys_.initial);
  }
  if (run.settings.prior.given()) read_prior();
  Hash hash;
  hash.add(zero_unseen_)
      .add(options_.resolution_fwhm_mm)
      .add(options_.mask)
      .add(options_.sensitivity_threshold);
  if (!options_.filled_subsets.empty()) hash.add(options_.filled_subsets);
  const FbpFilter filter = filter_of(run.settings.fbp);
  if (keys_.is_fbp()) hash.add(filter.hann).add(filter.cutoff);
  if (keys_.is_svrg()) {
    const Prior& prior = options_.prior;
    hash.add(static_cast<int>(prior.kind)).add(prior.beta).add(prior.gamma).add(prior.epsilon);
    hash.add(options_.kappa).add(!keys_.initial);
  }
  identity_ = to_text(hash);
}

void SolverSetup::read_prior() {
  const PriorSettings& keys = run_.settings.prior;
  if (!keys_.is_svrg()) keys.refuse(R"(needs solver.algorithm = "svrg")");
  const Prior::Kind kind = run_.resolved.get_or(keys.kind, Prior::Kind::relative_difference);
  options_.prior = {kind, *keys.beta,
                    kind == Prior::Kind::quadratic ? 0 : run_.resolved.get_or(keys.gamma, 2),
                    keys.epsilon.value_or(-1)};
  if (keys.kappa) options_.kappa = image_from(run_.settings, keys.kappa, inputs_.grid()).values;
}

double SolverSetup::images_needed(int subsets) const {
  const double blurred = options_.resolution_fwhm_mm == Point{} ? 0 : 5.0 + subsets;
  return blurred + (keys_.is_svrg() ? Svrg::images_needed(frames_, subsets) : 0);
}

std::unique_ptr<Objective> SolverSetup::make_objective(System& system) {
  const Settings& settings = run_.settings;
  auto objective = std::make_unique<Objective>(run_.world, system, std::exchange(options_, {}));
  if (settings.prior.given() && objective->prior().kind == Prior::Kind::relative_difference)
    run_.resolved.get_or(settings.prior.epsilon, objective->prior().epsilon);
  if (settings.image.mask && std::ranges::max(objective->support(0)) == 0)
    fail(Status::data, "{}: the mask leaves no voxel that the scanner sees", *settings.image.mask);
  return objective;
}

Estimate::Options SolverSetup::measures() const {
  return {*keys_.tolerance > 0, keys_.likelihood.is(SolverSettings::Likelihood::exact)};
}

std::unique_ptr<Solver> SolverSetup::make_solver(Objective& objective) const {
  if (keys_.is_fbp()) return nullptr;
  const Osem osem(objective, zero_unseen_);
  if (!keys_.is_svrg()) return std::make_unique<Osem>(osem);
  return std::make_unique<Svrg>(objective, keys_.initial ? std::nullopt : std::optional(osem));
}

std::vector<float> SolverSetup::filtered_back_projection(Index frame) const {
  const Scan& scan = inputs_.scan();
  std::vector<float> image = pet::filtered_back_projection(
      dynamic_cast<const SinogramLines&>(*scan.lines), inputs_.data().measurement, frame, scan.grid,
      filter_of(run_.settings.fbp));
  for (float& value : image) value *= static_cast<float>(inputs_.calibration().mm_per_entry);
  return image;
}

void SolverSetup::start(const Objective& objective, Estimate& estimate) {
  const Index voxels = inputs_.grid().voxels();
  for (Index frame = 0; frame < frames_ && !keys_.is_fbp(); ++frame) {
    if (!initial_.empty()) {
      estimate.set_image(
          frame, std::span(initial_).subspan(frame * voxels % std::ssize(initial_), voxels));
      continue;
    }
    const auto level =
        static_cast<float>(keys_.initial_level.value_or(objective.default_start(frame)));
    std::vector<float> image =
        keys_.starts_from_fbp() ? filtered_back_projection(frame) : std::vector(voxels, level);
    // EM cannot raise a voxel from 0.
    for (float& value : image) value = std::max(value, 0.05F * level);
    estimate.set_image(frame, image);
  }
  initial_ = std::vector<float>();
}

}  // namespace recko::pet
