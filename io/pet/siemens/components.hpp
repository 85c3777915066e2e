#pragma once

#include "core/pet/data/mmr_components.hpp"
#include "io/files/file.hpp"

namespace recko::io {

/// From an mMR's .n file, or from its header, which adds the calibration.
pet::MmrComponents read_mmr_components(const Path& path);

}  // namespace recko::io
