#pragma once

#include "core/pet/scanner/pose.hpp"
#include "io/hdf5/hdf5.hpp"

namespace recko::io {

/// A table of times, with shifts and quaternions, Euler angles or matrices; or an earlier result.
pet::PoseTable read_poses(const Location& location);

void write_poses(Hdf5File& file, const pet::PoseTable& table);
std::string poses_as_csv(const pet::PoseTable& table);

/// By its heading.
bool is_pose_table(const Path& path);

}  // namespace recko::io
