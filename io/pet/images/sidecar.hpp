#pragma once

// The notes of an image as the fields of PET-BIDS, and the JSON file of them beside a NIfTI file.

#include "io/files/outputs.hpp"
#include "io/pet/common/contents.hpp"

namespace recko::io {

/// It has no date, and nothing that names a patient.
std::string to_bids(const ImageNotes& notes, const std::string& units);
ImageNotes from_bids(const std::string& text, const std::string& name);

/// The text of a file of such fields, which is checked.
std::string read_bids(const Path& path);

Path sidecar_of(const Path& nifti);

/// Outdated is a file of that name which recko did not write, or which was changed since.
OutputFiles files_of_nifti(const Path& nifti);

void write_sidecar(Outputs& outputs, const Path& nifti, const Image& image);

}  // namespace recko::io
