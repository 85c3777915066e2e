#pragma once

// Reads and writes images, measurements and matrices in whichever format a file has.

#include "io/pet/common/format.hpp"
#include "io/pet/pictures/view.hpp"

namespace recko::io {

/// By its header; the ending decides only for the formats that have none. Null if it is unknown.
const Format* known_format_of(const Path& path);
const Format& format_of(const Path& path);
Content content_of(const Location& location);

/// Enters the files that a header names in the ledger of inputs, read or not.
void note_parts_as_input(const Path& path);

/// By its ending. Fails, naming the endings, unless the format can hold `content`.
const Format& format_to_write(const Path& path, Content content);

/// By its ending. Null unless recko writes that format.
const Format* format_named(const Path& path);

/// Whether the ending is that of a known format other than HDF5.
bool names_other_format(const Path& path);

/// A raw file takes its grid from `expected`.
Image read_image(const Location& location, const std::optional<Grid>& expected = {});

/// Of an image or a matrix. An Interfile header is enough, without its data.
Grid read_grid(const Location& location);

/// `usual` is the dataset to take from an HDF5 file if the location names none.
Bins read_bins(const Location& location, const std::string& usual = "/counts");

/// Of a measurement, a matrix or a scanner. An Interfile header is enough, without its data.
pet::Geometry read_geometry(const Location& location);

/// Empty for a file that has none, or is not there.
ScanNotes read_notes(const Location& location);

Matrix read_matrix(const Location& location);

/// Crystals get their places in `table`. Without one, only formats that number them give any.
pet::Events read_events(const Location& location, const pet::CrystalTable* table);
pet::Events read_events(const Location& location, const pet::CrystalTable* table,
                        EventChunks& chunks);

/// A file of no known format is taken for a text table.
pet::CrystalTable read_crystals(const Location& location);
std::vector<float> read_efficiencies(const Location& location, const pet::CrystalTable& scanner);

void write_image(Outputs& outputs, const Location& location, const Image& image);
/// As PNG, with a file for each frame.
void write_pictures(Outputs& outputs, const Path& path, const Image& image,
                    const Backdrop& backdrop);
void write_bins(Outputs& outputs, const Location& location, const Bins& bins);
void write_events(Outputs& outputs, const Location& location, const pet::Events& events,
                  const pet::Geometry& geometry);
void write_matrix(Outputs& outputs, const Location& location, const Matrix& matrix);

void write_image(Hdf5File& file, const std::string& dataset, const Image& image);
void write_bins(Hdf5File& file, const std::string& dataset, const Bins& bins);

/// Outdated are the frames of an earlier output that these do not replace, unless they are inputs.
OutputFiles files_of_frames(const Path& path, Index frames);
OutputFiles files_of_image(const Path& path, Index frames, Index slices);

}  // namespace recko::io
