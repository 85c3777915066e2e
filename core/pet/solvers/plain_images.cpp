#include "core/pet/solvers/plain_images.hpp"

#include "core/pet/solvers/step_kernels.hpp"

namespace recko::pet {

PlainImages::PlainImages(Objective& objective)
    : objective_(objective),
      space_(objective.space()),
      folding_(space_, objective.place()),
      scratch_(make()) {}

Array<float> PlainImages::make() const {
  Array<float> image(memory_of(objective_.place()), "pet::solver::image", space_.columns());
  image.zero();
  return image;
}

std::vector<Index> PlainImages::frames_of(int stack) const {
  std::vector<Index> frames;
  for (Index frame = Index{stack} * space_.frames();
       frame < objective_.frames() && stack_of(frame) == stack; ++frame)
    frames.push_back(frame);
  return frames;
}

void PlainImages::load(const Images& images, Index frame, std::span<float> plain) const {
  folding_.unfold(FoldKind::image, images[stack_of(frame)].span(), slot_of(frame), plain);
}

void PlainImages::store(std::span<const float> plain, Index frame, Images& images) const {
  folding_.fold(FoldKind::image, plain, slot_of(frame), images[stack_of(frame)].span());
}

void PlainImages::load_back(std::span<const float> back, Index frame,
                            std::span<float> plain) const {
  folding_.unfold(FoldKind::sum, back, slot_of(frame), plain);
}

void PlainImages::add_sensitivity(Index frame, int subset, float keep, double factor,
                                  std::span<float> plain) const {
  const auto [values, shares, steps] = objective_.sensitivity(stack_of(frame), subset);
  load_back(values, frame, scratch_.span());
  combine_images(objective_.place(), keep,
                 static_cast<float>(factor * shares[Index{slot_of(frame)} * space_.mirrors()]),
                 scratch_.span(), plain);
}

Array<float> PlainImages::whole_sensitivity(Index frame) const {
  Array<float> sum = make();
  for (int subset = 0; subset < objective_.subsets(); ++subset)
    add_sensitivity(frame, subset, 1, 1, sum.span());
  std::vector<float> inside = sum.to_vector();
  std::ranges::transform(inside, objective_.support(frame), inside.begin(), std::multiplies());
  sum.assign(inside);
  return sum;
}

void PlainImages::tally(const Images& images, int stack, int subset) const {
  update_image(objective_.folded(images[stack]), {}, objective_.sensitivity(stack, subset), 1,
               objective_.tally(stack));
}

}  // namespace recko::pet
