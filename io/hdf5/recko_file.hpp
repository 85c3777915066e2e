#pragma once

// What recko's own HDF5 files have in common.

#include "core/base/grid.hpp"
#include "io/hdf5/hdf5.hpp"

namespace recko::io {

/// The layout of results, matrices and checkpoints. Every earlier version must stay readable.
inline constexpr Index format_version = 1;

const char* program_version();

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

}  // namespace recko::io
