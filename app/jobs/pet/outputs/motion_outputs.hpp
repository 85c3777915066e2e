#pragma once

#include "app/jobs/pet/scan/scan.hpp"
#include "io/pictures/html.hpp"

namespace recko::pet {

/// Whether an export is the table or the plot of the poses.
bool is_of_poses(const Settings& settings, const std::string& name);
void export_poses(const Data& data, const std::string& name, io::Outputs& outputs);

/// These two do nothing if there are no poses.
void write_poses(const Data& data, io::Hdf5File& file);
void add_poses(const Data& data, io::HtmlPage& page);

}  // namespace recko::pet
