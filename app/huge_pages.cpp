// Images and lists of events are vectors of hundreds of megabytes. In small pages, faults would
// take a tenth of a clinical scan's time.

#include <cstdlib>
#include <new>

#include "core/base/large_vector.hpp"

void* operator new(std::size_t bytes) {
  void* block =
      bytes >> 24U != 0 ? recko::allocate_pages(bytes) : std::malloc(bytes + (bytes == 0 ? 1 : 0));
  if (block == nullptr) throw std::bad_alloc();
  return block;
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }
