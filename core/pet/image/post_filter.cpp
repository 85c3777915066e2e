#include "core/pet/image/post_filter.hpp"

namespace recko::pet {

PostFilter::PostFilter(const Grid& grid, const Point& fwhm_mm,
                       std::vector<std::vector<float>> supports)
    : blur_(grid, fwhm_mm, Place::host), weights_(std::move(supports)) {
  for (std::vector<float>& weights : weights_) {
    std::vector<float> blurred = weights;
    blur_.apply(blurred);
    for (std::size_t j = 0; j < weights.size(); ++j) weights[j] *= blurred[j];
  }
}

void PostFilter::apply(std::span<float> images) const {
  const std::size_t voxels = weights_[0].size();
  for (std::size_t frame = 0; frame < images.size() / voxels; ++frame) {
    const std::span<float> image = images.subspan(frame * voxels, voxels);
    const std::vector<float>& weights = weights_[frame % weights_.size()];
    blur_.apply(image);
    for (std::size_t j = 0; j < voxels; ++j) image[j] = weights[j] > 0 ? image[j] / weights[j] : 0;
  }
}

}  // namespace recko::pet
