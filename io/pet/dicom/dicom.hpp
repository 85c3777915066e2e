#pragma once

// Series of DICOM images, each in a folder. Images have the axes of NIfTI: to the patient's right,
// front and head. DICOM's own are to the left, back and head.

#include "io/pet/common/format.hpp"

namespace recko::io {

/// The file itself, or those in a folder and below it that are DICOM's, by name.
std::vector<Path> dicom_files(const Path& path);

/// Those that a series of so many slices, over all frames, has in this folder.
OutputFiles files_of_slices(const Path& folder, Index slices);

/// These are DCMTK's work. A build without it has no_dcmtk.cpp instead.
void require_dicom(const Path& path);
Image read_dicom(const Path& path);
ScanNotes read_dicom_notes(const Path& path);
void write_dicom(Outputs& outputs, const Location& to, const Image& image);

}  // namespace recko::io
