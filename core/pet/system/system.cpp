#include "core/pet/system/system.hpp"

#include "core/base/error.hpp"

namespace recko::pet {

std::span<const float> System::sensitivity(Index frame) const {
  const Index size = space_->columns();
  return std::span(sensitivity_).subspan(frame % sensitivity_frames() * size, size);
}

void System::take_sensitivity(std::vector<float> plain) {
  sensitivity_ = std::move(plain);
  std::vector<float> folded(space_->size());
  for (Index image = 0; image < sensitivity_frames(); ++image) {
    for (int frame = 0; frame < space_->frames(); ++frame)
      space_->fold(FoldKind::sum, sensitivity(image), frame, folded);
    for (float& value : folded) value *= static_cast<float>(back_gain);
    folded_.emplace_back(memory_of(place_), "pet::system::sensitivity", folded);
  }
}

void System::require_sensitivity() const {
  if (std::ranges::any_of(sensitivity_, [](float value) { return value != 0; })) return;
  fail(Status::data,
       "no row of the matrix sees any voxel, so there is nothing to reconstruct; check the "
       "image's place and size, and the multiplicative factors");
}

}  // namespace recko::pet
