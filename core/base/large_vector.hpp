#pragma once

#include <cstdlib>
#include <new>
#include <vector>

namespace recko {

/// Memory for std::free, aligned to a cache line. Large blocks ask for huge pages, which spare the
/// page faults of set-up and the TLB misses of gathers.
void* allocate_pages(std::size_t bytes);

template <class T>
struct PageAllocator {
  using value_type = T;

  PageAllocator() = default;
  template <class U>
  PageAllocator(const PageAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_pages(count * sizeof(T))); }
  void deallocate(T* block, std::size_t /*count*/) { std::free(block); }

  /// New elements are left untouched, for the threads that fill them.
  template <class U>
  void construct(U* element) {
    new (element) U;
  }

  bool operator==(const PageAllocator&) const = default;
};

/// A vector on huge pages, whose resize() gives plain elements no value.
template <class T>
using LargeVector = std::vector<T, PageAllocator<T>>;

}  // namespace recko
