#pragma once

#include "app/run/job.hpp"
#include "io/pet/formats.hpp"

namespace recko::pet {

/// One line on a scanner or a sinogram.
std::string describe(const Geometry& geometry);

bool is_from_mmr(const io::Path& path);

/// The scanner that a file of events gives or names; unknown if it does neither.
Geometry geometry_of_events(const io::Location& location);

/// What the file says of its events, with only the last few of them. The table may be empty.
Events header_of_events(const io::Location& location, const CrystalTable& table);

/// A format other than HDF5 gets the crystals as boxes, whatever the geometry leaves open.
void write_events_of(io::Outputs& outputs, const io::Location& to, const Events& events,
                     const Geometry& geometry);

/// `recko info`, `recko convert` and `recko init`.
FileClaim claim_file(const FileRequest& request);
void describe_file(const std::string& file);
void convert_file(const FileRequest& arguments, io::Outputs& outputs);
io::Draft draft_deck(const std::vector<std::string>& names);

}  // namespace recko::pet
