#include "core/base/large_vector.hpp"

#include <sys/mman.h>

namespace recko {

void* allocate_pages(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;  // As on x86-64.
  const bool large = bytes >= huge_page / 2;
  if (large) bytes = (bytes + huge_page - 1) / huge_page * huge_page;
  void* block = nullptr;
  if (posix_memalign(&block, large ? huge_page : 128, bytes) != 0) throw std::bad_alloc();
#if defined(MADV_HUGEPAGE)
  if (large) madvise(block, bytes, MADV_HUGEPAGE);
#endif
  return block;
}

}  // namespace recko
