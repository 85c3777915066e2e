#include "io/hdf5/lzf.hpp"

#include <hdf5.h>

#include <algorithm>

namespace recko::io {
namespace {

constexpr H5Z_filter_t lzf_filter = 32000;

/// Returns the new size of the chunk, or 0 on failure. The third option is what that must be.
std::size_t filter_chunk(unsigned flags, std::size_t option_count, const unsigned* options,
                         std::size_t bytes, std::size_t* capacity, void** chunk) noexcept {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  try {
    const auto plain = unpack_lzf({static_cast<const std::uint8_t*>(*chunk), bytes});
    if (!plain || plain->empty() || (option_count > 2 && plain->size() < options[2])) return 0;
    void* room = H5resize_memory(*chunk, plain->size());
    if (room == nullptr) return 0;
    std::ranges::copy(*plain, static_cast<std::uint8_t*>(*chunk = room));
    return *capacity = plain->size();
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

}  // namespace

// A code below 32 comes before code + 1 literal bytes. Any other repeats earlier output: its top
// three bits are the length less 2, which the next byte extends if they are all set, and its
// other five, with one more byte, are the distance less 1.
std::optional<std::vector<std::uint8_t>> unpack_lzf(std::span<const std::uint8_t> packed) {
  std::vector<std::uint8_t> plain;
  for (std::size_t at = 0; at < packed.size();) {
    const std::size_t code = packed[at++];
    const std::size_t operands = code < 32 ? code + 1 : code >> 5U == 7 ? 2 : 1;
    if (operands > packed.size() - at) return std::nullopt;
    const auto next = packed.subspan(at, operands);
    at += operands;
    if (code < 32) {
      plain.insert(plain.end(), next.begin(), next.end());
      continue;
    }
    const std::size_t length = (code >> 5U) + 2 + (operands == 2 ? next.front() : 0);
    const std::size_t distance = ((code & 31U) << 8U) + next.back() + 1;
    const std::size_t end = plain.size();
    if (distance > end) return std::nullopt;
    plain.resize(end + length);
    for (std::size_t i = end; i < end + length; ++i) plain[i] = plain[i - distance];
  }
  return plain;
}

void register_lzf_filter() {
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf_filter, 0,           1, "lzf",
                            nullptr,          nullptr,    filter_chunk};
  H5Zregister(&filter);
}

}  // namespace recko::io
