#pragma once

// What the PET jobs have in common when they write.

#include "app/jobs/pet/inputs/inputs.hpp"

namespace recko::pet {

/// Fails early if the deck asks for `content` in a format that cannot hold it.
void check_exports(const Settings& settings, io::Content content);

/// Whether an export is the report, or the table of regions.
bool is_report(const std::string& name);
bool is_region_table(const std::string& name);

/// Whether any export shows the image.
bool has_pictures(const Settings& settings);

/// Writes /phantom, and /attenuation if that is the phantom's own.
void write_source(const Settings& settings, const Inputs& inputs, const io::Image& phantom,
                  io::Hdf5File& file);

/// Writes /multiplicative and /additive if the deck asks for them.
void write_corrections(const Settings& settings, const Inputs& inputs, io::Hdf5File& file);

}  // namespace recko::pet
