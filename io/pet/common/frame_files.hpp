#pragma once

// The names of the files that an image or a measurement is written as.

#include "io/files/outputs.hpp"

namespace recko::io {

/// In a format of one frame, several make NAME-000.hv, NAME-001.hv, ...
Path frame_file(const Path& path, Index frame, Index frames);

/// The .v of a .hv, or the .s of a .hs. Fails if a header could not name it.
Path interfile_data_file(const Path& header);

/// Outdated are the frames of an earlier output that these do not replace, unless they are inputs.
OutputFiles files_of_frames(const Path& path, Index frames);

}  // namespace recko::io
