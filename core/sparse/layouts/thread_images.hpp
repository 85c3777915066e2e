#pragma once

#include <span>
#include <vector>

#include "core/device/array.hpp"

namespace recko {

/// An image for each host thread to back-project into, so that none needs atomics.
class ThreadImages {
 public:
  ThreadImages() = default;
  explicit ThreadImages(Index size);

  float* of(int thread) const { return images_[thread].data(); }

  /// Adds them up in a fixed order, and leaves them all zero.
  void sum_into(std::span<float> result);

 private:
  std::vector<Array<float>> images_;
};

}  // namespace recko
