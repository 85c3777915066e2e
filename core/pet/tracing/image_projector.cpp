#include "core/pet/tracing/image_projector.hpp"

namespace recko::pet {

ImageProjector::ImageProjector(const Projection& projection, const Mirrors& mirrors)
    : space_(matrix_free_space(projection.grid.shape, mirrors, 1)),
      projector_(make_matrix_free(projection, space_, mirrors, 1,
                                  matrix_free_place(projection.matrix, gpu_in_use()))) {}

void ImageProjector::set_image(std::span<const float> image, float scale) {
  std::vector<float> folded(space_.size());
  space_.fold(FoldKind::image, image, 0, folded);
  for (float& value : folded) value *= scale;
  image_ = {};
  image_ = {memory_of(projector_->place()), "pet::image_projector::image", folded};
}

std::vector<float> ImageProjector::project(std::span<const Index> rows) const {
  projector_->set_rows(0, rows);
  const Array<float> sums(image_.memory(), "pet::image_projector::sums",
                          std::ssize(rows) * lanes());
  projector_->forward(0, image_.span(), sums.span());
  return sums.to_vector();
}

}  // namespace recko::pet
