#pragma once

// LZF is h5py's fast compression, which the HDF5 library does not have by itself.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace recko::io {

/// Nothing if the stream is damaged.
std::optional<std::vector<std::uint8_t>> unpack_lzf(std::span<const std::uint8_t> packed);

/// Lets HDF5 read such chunks.
void register_lzf_filter();

}  // namespace recko::io
