#pragma once

#include <functional>

#include "core/pet/sensitivity/column_work.hpp"

namespace recko::pet {

/// Fills [pair][line] with the factors of a group of lines that only the host knows.
using GroupFactors = std::function<void(const ColumnLine* lines, float* factors)>;

/// Does ColumnWork in one place.
class ColumnAdder {
 public:
  virtual ~ColumnAdder() = default;

  /// Adds the lines' sensitivity to `image`, which lives there and is padded to a multiple of 8.
  /// `factors` may be null.
  virtual void add(std::span<const ColumnLine> lines, std::span<const GroupReach> reaches,
                   const GroupFactors& factors, std::span<float> image) = 0;
};

/// A thread takes a group, and adds to an image of its own.
std::unique_ptr<ColumnAdder> make_host_columns(const ColumnWork& work);

/// Kernels take a batch of groups. Sums are whole numbers, so their order does not matter.
std::unique_ptr<ColumnAdder> make_device_columns(const ColumnWork& work);

inline Index groups_in_batch(double floats_in_group) {
  return static_cast<Index>(std::clamp(0x1p28 / floats_in_group, 1.0, 64.0));
}

}  // namespace recko::pet
