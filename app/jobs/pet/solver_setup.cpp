#include "app/jobs/pet/solver_setup.hpp"

#include "core/pet/solvers/bsrem.hpp"
#include "core/pet/solvers/direct_patlak.hpp"
#include "core/pet/solvers/fbp.hpp"
#include "core/pet/solvers/osem.hpp"
#include "core/pet/solvers/svrg.hpp"

namespace recko::pet {
namespace {

FbpFilter filter_of(const FbpSettings& keys) {
  return {keys.window.is(FbpSettings::Window::hann), *keys.cutoff};
}

std::vector<ResolutionAt> resolution_of(const Setting<Numbers>& key) {
  std::vector<ResolutionAt> table;
  const Numbers values = key.value_or({});
  for (std::size_t i = 0; i < values.size(); i += 4) {
    if (i > 0 && values[i] <= values[i - 4]) key.refuse("must be in rising order of radius_mm");
    table.push_back({values[i], {values[i + 1], values[i + 2], values[i + 3]}});
  }
  return table;
}

}  // namespace

SolverSetup::SolverSetup(const Run& run, const Inputs& inputs, Index frames,
                         std::vector<float> patlak_basis)
    : run_(run),
      keys_(run.settings.solver),
      inputs_(inputs),
      frames_(frames),
      patlak_basis_(std::move(patlak_basis)) {
  const ImageSettings& image = run.settings.image;
  zero_unseen_ = keys_.unseen_by_subset.is(SolverSettings::Unseen::zero);
  options_.filled_subsets = inputs.data().schedule.filled_subsets;
  options_.gpu_aware_mpi = *run.settings.gpu_aware_mpi;
  if (!keys_.is_fbp()) options_.resolution_fwhm_mm = image.resolution_fwhm_mm.value_or({});
  if (!keys_.is_fbp()) options_.resolution = resolution_of(image.resolution);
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
  if (keys_.algorithm.is(Algorithm::kem) || run.settings.prior.anatomy) read_anatomy();
  if (!keys_.algorithm.is(Algorithm::kem) && run.settings.prior.given()) read_prior();
  Hash hash;
  hash.add(zero_unseen_)
      .add(options_.resolution_fwhm_mm)
      .add(options_.mask)
      .add(options_.sensitivity_threshold);
  if (!options_.filled_subsets.empty()) hash.add(options_.filled_subsets);
  const FbpFilter filter = filter_of(run.settings.fbp);
  if (keys_.is_fbp()) hash.add(filter.hann).add(filter.cutoff);
  if (keys_.is_penalised()) {
    const Prior& prior = options_.prior;
    hash.add(static_cast<int>(prior.kind)).add(prior.beta).add(prior.gamma).add(prior.epsilon);
    hash.add(options_.kappa).add(!keys_.initial);
  }
  if (keys_.algorithm.is(Algorithm::bsrem)) hash.add(*keys_.relaxation);
  if (!options_.resolution.empty()) hash.add(*image.resolution);
  if (!options_.anatomy.empty())
    hash.add(options_.anatomy).add(options_.neighbours).add(options_.kernel_fwhm_mm);
  // Its last digits can differ between CPUs.
  for (const float value : patlak_basis_) hash.add(fmt::format("{:.4g}", value));
  identity_ = to_text(hash);
}

void SolverSetup::read_prior() {
  const PriorSettings& keys = run_.settings.prior;
  if (!keys_.is_penalised()) keys.refuse(R"(needs solver.algorithm = "svrg" or "bsrem")");
  const Prior::Kind kind = run_.resolved.get_or(keys.kind, Prior::Kind::relative_difference);
  options_.prior = {kind, *keys.beta,
                    kind == Prior::Kind::quadratic ? 0 : run_.resolved.get_or(keys.gamma, 2),
                    keys.epsilon.value_or(-1)};
  if (keys.kappa) options_.kappa = image_from(run_.settings, keys.kappa, inputs_.grid()).values;
}

void SolverSetup::read_anatomy() {
  const PriorSettings& keys = run_.settings.prior;
  const bool is_kernel = keys_.algorithm.is(Algorithm::kem);
  options_.anatomy = anatomy_from(run_.settings, keys.anatomy, inputs_.grid());
  options_.neighbours = run_.resolved.get_or(keys.neighbours, is_kernel ? 40 : 8);
  if (!is_kernel && options_.neighbours > 26) keys.neighbours.refuse("is at most 26 for a prior");
  if (!is_kernel) return;
  refuse_any({keys.kind, keys.beta, keys.gamma, keys.epsilon, keys.kappa},
             R"(needs solver.algorithm = "svrg" or "bsrem")");
  options_.kernel_fwhm_mm =
      run_.resolved.get_or(keys.kernel_fwhm_mm, 3 * inputs_.grid().voxel_mm[0]);
}

double SolverSetup::images_needed(int subsets) const {
  const bool varies = !options_.resolution.empty();
  double images = options_.anatomy.empty() ? 0 : 4;
  if (options_.resolution_fwhm_mm != Point{} || varies || options_.kernel_fwhm_mm > 0)
    images += 5 + subsets;
  if (varies) images += VaryingBlur::images_needed(inputs_.grid(), options_.resolution);
  if (!patlak_basis_.empty()) images += DirectPatlak::images_needed(std::ssize(patlak_basis_) / 2);
  if (keys_.algorithm.is(Algorithm::bsrem)) images += Bsrem::images_needed(frames_);
  return images + (keys_.is_svrg() ? Svrg::images_needed(frames_, subsets) : 0);
}

std::unique_ptr<Objective> SolverSetup::make_objective(System& system) {
  const Settings& settings = run_.settings;
  auto objective = std::make_unique<Objective>(run_.world, system, std::exchange(options_, {}));
  if (keys_.is_penalised() && settings.prior.given() &&
      objective->prior().kind == Prior::Kind::relative_difference)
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
  if (!patlak_basis_.empty()) return std::make_unique<DirectPatlak>(objective, patlak_basis_);
  if (!keys_.is_penalised()) return std::make_unique<Osem>(osem);
  std::unique_ptr<Solver> solver;
  if (keys_.is_svrg()) solver = std::make_unique<Svrg>(objective);
  if (!solver) solver = std::make_unique<Bsrem>(objective, *keys_.relaxation);
  return keys_.initial ? std::move(solver) : std::make_unique<WarmedUp>(osem, std::move(solver));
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
