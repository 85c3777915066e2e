#include <lzf.h>

#include <cerrno>
#include <utility>

#include "io/hdf5/hdf5_library.hpp"

namespace recko::io {
namespace {

constexpr H5Z_filter_t lzf_filter = 32000;

/// Returns the new size of the chunk, or 0 on failure. The third option is what that must be.
std::size_t filter_chunk(unsigned flags, std::size_t option_count, const unsigned* options,
                         std::size_t bytes, std::size_t* capacity, void** chunk) noexcept {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  const std::size_t expected = option_count > 2 ? options[2] : 0;
  // Another filter may have added to the chunk. Three bytes of LZF give at most 264.
  for (std::size_t room = std::max(expected, bytes); room > 0 && room < bytes * 2 * 88; room *= 2) {
    void* plain = H5allocate_memory(room, false);
    if (plain == nullptr) return 0;
    const std::size_t size = lzf_decompress(*chunk, bytes, plain, room);
    const bool needs_room = size == 0 && errno == E2BIG;
    if (size > 0 && size >= expected) {
      H5free_memory(std::exchange(*chunk, plain));
      *capacity = room;
      return size;
    }
    H5free_memory(plain);
    if (!needs_room) break;
  }
  return 0;
}

}  // namespace

void register_lzf_filter() {
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf_filter, 0,           1, "lzf",
                            nullptr,          nullptr,    filter_chunk};
  H5Zregister(&filter);
}

}  // namespace recko::io
