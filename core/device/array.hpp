#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "core/device/runtime.hpp"

namespace recko {

/// Pinned memory is host memory that a GPU can copy while the host goes on working.
enum class Memory { host, device, pinned };

constexpr Memory memory_of(Place place) {
  return place == Place::device ? Memory::device : Memory::host;
}

/// Untouched memory, aligned to a cache line. Throws an Error that names `label` if there is none.
std::shared_ptr<void> allocate_bytes(Memory memory, const char* label, Index bytes);

/// Starts a copy behind the kernels already queued. Only pinned and device memory need a fence.
void copy_bytes(Memory to_memory, void* to, Memory from_memory, const void* from, Index bytes);
void zero_bytes(Memory memory, void* to, Index bytes);

/// Owns a block of host or device memory. Files without kernels use it in place of a Kokkos View.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;

  /// The elements start with no value.
  Array(Memory memory, const char* label, Index size)
      : memory_(memory), size_(size), storage_(allocate_bytes(memory, label, bytes())) {}

  Array(Memory memory, const char* label, std::span<const T> values)
      : Array(memory, label, std::ssize(values)) {
    assign(values);
  }

  /// Takes over host memory from elsewhere.
  Array(std::shared_ptr<void> storage, Index size) : size_(size), storage_(std::move(storage)) {}

  Array(Array&&) noexcept = default;
  Array& operator=(Array&&) noexcept = default;
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() = default;

  Memory memory() const { return memory_; }
  Index size() const { return size_; }
  Index bytes() const { return size_ * Index{sizeof(T)}; }
  T* data() const { return static_cast<T*>(storage_.get()); }
  std::span<T> span() const { return {data(), static_cast<std::size_t>(size_)}; }

  /// If it has under `size` elements, it gets that many and `spare` more, and keeps none of its
  /// values.
  void make_room(Memory memory, const char* label, Index size, Index spare = 0) {
    if (size_ >= size) return;
    *this = {};
    *this = {memory, label, size + spare};
  }

  void zero() { zero_bytes(memory_, data(), bytes()); }

  void assign(std::span<const T> values) {
    copy_bytes(memory_, data(), Memory::host, values.data(), values.size_bytes());
  }

  void assign(const Array& other) {
    copy_bytes(memory_, data(), other.memory(), other.data(), other.bytes());
  }

  std::vector<T> to_vector() const {
    std::vector<T> values(size_);
    copy_bytes(Memory::host, values.data(), memory_, data(), bytes());
    return values;
  }

 private:
  Memory memory_ = Memory::host;
  Index size_ = 0;
  std::shared_ptr<void> storage_;
};

}  // namespace recko
