#include "core/pet/solvers/direct_patlak.hpp"

#include "core/pet/solvers/step_kernels.hpp"

namespace recko::pet {
namespace {

/// The two basis functions are so alike that EM needs many steps to tell them apart.
constexpr int nested_iterations = 30;

}  // namespace

DirectPatlak::DirectPatlak(Objective& objective, std::vector<float> basis)
    : objective_(objective),
      plain_(objective),
      basis_(std::move(basis)),
      first_(objective.frames() - std::ssize(basis_) / 2),
      image_(plain_.make()),
      back_(plain_.make()) {
  const Memory memory = image_.memory();
  held_basis_ = {memory, "pet::direct::basis", basis_};
  parameters_ = {memory, "pet::direct::parameters", 2 * image_.size()};
  counts_ = {memory, "pet::direct::counts", (objective.frames() - first_) * image_.size()};
  sensitivities_ = {memory, "pet::direct::sensitivities", 2 * image_.size()};
  parameters_.zero();
}

std::span<float> DirectPatlak::plane(const Array<float>& planes, Index number) const {
  return planes.span().subspan(number * image_.size(), image_.size());
}

/// Each parameter explains half of the starting images.
void DirectPatlak::start_from(Images& images) {
  for (const Index parameter : {0, 1}) {
    float sum = 0;
    for (Index frame = first_; frame < objective_.frames(); ++frame) sum += basis(frame, parameter);
    for (Index frame = first_; frame < objective_.frames(); ++frame) {
      plain_.load(images, frame, image_.span());
      combine_images(objective_.place(), 1, 0.5F / sum, image_.span(),
                     plane(parameters_, parameter));
    }
  }
  store_model(images);
  has_started_ = true;
}

void DirectPatlak::store_model(Images& images) const {
  for (Index frame = first_; frame < objective_.frames(); ++frame) {
    for (const Index parameter : {0, 1})
      combine_images(objective_.place(), parameter == 0 ? 0 : 1, basis(frame, parameter),
                     plane(parameters_, parameter), image_.span());
    plain_.store(image_.span(), frame, images);
  }
}

void DirectPatlak::share_out(const Images& images, std::span<const float> back, Index frame,
                             int subset) {
  plain_.load(images, frame, image_.span());
  plain_.load_back(back, frame, back_.span());
  multiply_images(objective_.place(), 1 / back_gain, image_.span(), back_.span(),
                  plane(counts_, frame - first_));
  for (const Index parameter : {0, 1})
    plain_.add_sensitivity(frame, subset, frame == first_ ? 0 : 1, basis(frame, parameter),
                           plane(sensitivities_, parameter));
}

bool DirectPatlak::take_pass(Images& images, Probe& probe) {
  if (!has_started_) start_from(images);
  double part = 0;
  for (Index frame = first_; frame < objective_.frames(); ++frame) part += objective_.step(frame);
  for (int subset = 0; subset < objective_.subsets(); ++subset) {
    objective_.back_project_ratios(
        images, subset, probe, [&](int stack, std::span<const float> back) {
          bool has_early = false;
          for (const Index frame : plain_.frames_of(stack)) {
            if (frame >= first_) share_out(images, back, frame, subset);
            has_early = has_early || frame < first_;
          }
          if (!has_early) return plain_.tally(images, stack, subset);
          update_image(objective_.folded(images[stack]), back,
                       objective_.sensitivity(stack, subset), 1, objective_.tally(stack));
        });
    fit_nested(objective_.place(),
               {held_basis_.span(), counts_.span(), sensitivities_.span(), nested_iterations,
                std::min(part, 1.0)},
               parameters_.span());
    store_model(images);
  }
  return true;
}

std::vector<float> DirectPatlak::memory() const { return parameters_.to_vector(); }

void DirectPatlak::resume(Index passes, std::span<const float> memory) {
  has_started_ = passes > 0;
  if (has_started_) parameters_.assign(memory);
}

}  // namespace recko::pet
