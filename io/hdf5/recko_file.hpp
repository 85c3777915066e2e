#pragma once

// What recko's own HDF5 files have in common.

#include <functional>

#include "core/base/grid.hpp"
#include "io/hdf5/hdf5.hpp"

namespace recko::io {

/// The layout of results, matrices and checkpoints. Every earlier version must stay readable.
inline constexpr Index format_version = 1;

const char* program_version();

/// Both versions, for the header of any file.
std::string written_by();

/// By its ending.
bool names_hdf5(const Path& path);

/// Marks a new file with its content and versions.
void stamp(Hdf5File& file, const std::string& content);

/// Refuses a file that a later recko wrote in a later format. Opening a file does this.
void check_format_version(const Hdf5File& file);

/// The attributes voxel_size_mm and origin_mm.
void write_grid(Hdf5File& file, const std::string& object, const Grid& grid);

/// Nothing if there is no voxel size. With no origin, the grid is centred.
std::optional<Grid> read_grid(const Hdf5File& file, const std::string& object, const Shape& shape);

/// An attribute of `count` numbers, which must be there. A `count` of -1 allows any.
std::vector<double> read_reals(const Hdf5File& file, const std::string& object,
                               const std::string& name, Index count);
std::vector<Index> read_integers(const Hdf5File& file, const std::string& object,
                                 const std::string& name, Index count);

/// Calls write(file) on a new file that is stamped with `content`. If the location names an object
/// of a file that exists, it is a copy of that file without that object, so all else stays.
void write_hdf5_output(Outputs& outputs, const Location& location, const std::string& content,
                       const std::function<void(Hdf5File&)>& write);

/// Fails now if the location names an object that could not be added later.
void require_addable(const Location& location);

}  // namespace recko::io
