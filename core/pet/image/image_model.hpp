#pragma once

#include <optional>

#include "core/pet/image/anatomy.hpp"
#include "core/pet/image/image_kernels.hpp"
#include "core/pet/image/varying_blur.hpp"

namespace recko::pet {

/// What lies between the values that a solver changes and the image that is projected: the kernel
/// of kernel EM, and then the scanner's resolution. It works on plain images.
struct ImageModel {
  std::optional<AnatomyKernel> kernel;
  std::optional<Blur> blur;
  std::optional<VaryingBlur> varying_blur;

  bool is_identity() const { return !kernel && !blur && !varying_blur; }

  void apply(std::span<float> image, bool adjoint) const {
    if (kernel && !adjoint) kernel->apply(image, false);
    if (blur) blur->apply(image);
    if (varying_blur) varying_blur->apply(image, adjoint);
    if (kernel && adjoint) kernel->apply(image, true);
  }
};

}  // namespace recko::pet
