#include "core/pet/system/image_sum.hpp"

namespace recko::pet {

ImageSum::ImageSum(const Communicator& world, Place place, Index size, bool gpu_aware_mpi)
    : world_(world),
      place_(place),
      size_(size),
      staged_(Memory::pinned, "pet::image_sum::staged",
              world.size() > 1 && place == Place::device && !gpu_aware_mpi ? size : 0),
      milestones_(portions_for(world.size(), size)) {}

// It rounds down, so that a layout's portions, which round up, complete these.
Index ImageSum::start_of(Index portion) const { return size_ * portion / std::ssize(milestones_); }

void ImageSum::note_ready(std::span<float> image, Index end) {
  for (; noted_ < std::ssize(milestones_) && start_of(noted_ + 1) <= end; ++noted_) {
    const Index first = start_of(noted_);
    if (staged_.size() > 0)
      copy_bytes(Memory::pinned, staged_.data() + first, Memory::device, &image[first],
                 4 * (start_of(noted_ + 1) - first));
    milestones_[noted_].set(place_);
  }
}

void ImageSum::finish(std::span<float> image) {
  for (Index portion = 0; portion < std::ssize(milestones_); ++portion) {
    const Index first = start_of(portion);
    const auto own =
        (staged_.size() > 0 ? staged_.span() : image).subspan(first, start_of(portion + 1) - first);
    milestones_[portion].wait();
    world_.sum(own);
    if (staged_.size() > 0)
      copy_bytes(Memory::device, &image[first], Memory::pinned, own.data(), 4 * std::ssize(own));
  }
  noted_ = 0;
}

}  // namespace recko::pet
