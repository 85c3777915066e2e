#pragma once

#include "core/pet/tracing/matrix_free.hpp"

namespace recko::pet {

/// Projects one image to any rows, with no matrix held. The matrix must outlive it.
class ImageProjector {
 public:
  ImageProjector(const Projection& projection, const Mirrors& mirrors = {0});
  ImageProjector(const ImageProjector&) = delete;
  ImageProjector& operator=(const ImageProjector&) = delete;
  ~ImageProjector() = default;

  Index lanes() const { return space_.lanes(); }
  void set_image(std::span<const float> image, float scale = 1);

  /// As [row][lane].
  std::vector<float> project(std::span<const Index> rows) const;

 private:
  ColumnSpace space_;
  std::unique_ptr<MatrixFree> projector_;
  Array<float> image_;
};

}  // namespace recko::pet
