#pragma once

#include "core/device/array.hpp"

namespace recko::tracks {

/// Batches differ a little, so this leaves a margin.
template <class T>
void make_room(Array<T>& array, Memory memory, const char* label, Index size) {
  array.make_room(memory, label, size, size / 16);
}

/// An array that the host fills or reads, and its copy on a GPU if the kernels run on one.
template <class T>
class Mirror {
 public:
  Mirror(Place place, const char* label) : on_gpu_(runs_on_gpu(place)), label_(label) {}

  /// The elements have no value afterwards.
  void resize(Index size) {
    size_ = size;
    make_room(host_, on_gpu_ ? Memory::pinned : Memory::host, label_, size);
    if (on_gpu_) make_room(device_, Memory::device, label_, size);
  }

  Index size() const { return size_; }
  Index bytes() const { return size_ * Index{sizeof(T)}; }
  T* host() const { return host_.data(); }
  T* for_kernels() const { return on_gpu_ ? device_.data() : host_.data(); }

  /// Both only start the copy.
  void upload() const {
    if (on_gpu_) copy_bytes(Memory::device, device_.data(), Memory::pinned, host(), bytes());
  }
  void download() const {
    if (on_gpu_) copy_bytes(Memory::pinned, host(), Memory::device, device_.data(), bytes());
  }

 private:
  bool on_gpu_;
  const char* label_;
  Index size_ = 0;
  Array<T> host_, device_;
};

}  // namespace recko::tracks
