#pragma once

// Reads and writes images, measurements and matrices in whichever format a file has.

#include "core/pet/data/events.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/pet/common/contents.hpp"

namespace recko::io {

/// A file, or with "file.h5:/name" one object in it.
struct Location {
  Path path;
  std::string object;

  Location(const std::string& text);
  std::string object_or(const std::string& usual) const { return object.empty() ? usual : object; }
  std::string text() const { return object.empty() ? path.string() : path.string() + ":" + object; }
};

enum class Format {
  hdf5,
  csr4,
  matrix_market,
  interfile_image,
  interfile_sinogram,
  lmsino,
  raw,
  png,
  nifti,
  safir,
  siemens_header,
  siemens_words,
  castor_events,
  castor_scanner,
  crystal_map,
  event_table
};
enum class Content { image, bins, matrix, events, scanner };

/// By its header; the ending decides only for the formats that have none.
std::optional<Format> known_format_of(const Path& path);
Format format_of(const Path& path);
const char* format_name(Format format);
Content content_of(const Location& location);

/// Enters a file in the ledger of inputs, with the files that its header names, read or not.
void note_as_input(const Location& location);

/// By its ending. Fails, naming the endings, unless the format can hold `content`.
Format format_to_write(const Path& path, Content content);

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

Matrix read_matrix(const Location& location);

/// Crystals get their places in `table`. Without one, only formats that number them give any.
pet::Events read_events(const Location& location, const pet::CrystalTable* table);
bool is_from_mmr(const Location& location);

/// A file of no known format is taken for a text table.
pet::CrystalTable read_crystals(const Location& location);
std::vector<float> read_efficiencies(const Location& location, const pet::CrystalTable& scanner);

/// A format of one frame gets a file for each: NAME-000.hv, NAME-001.hv, ...
void write_image(Outputs& outputs, const Location& location, const Image& image);
void write_bins(Outputs& outputs, const Location& location, const Bins& bins);
void write_events(Outputs& outputs, const Location& location, const pet::Events& events,
                  const pet::Geometry& geometry);
void write_matrix(Outputs& outputs, const Location& location, const Matrix& matrix);

void write_image(Hdf5File& file, const std::string& dataset, const Image& image);
void write_bins(Hdf5File& file, const std::string& dataset, const Bins& bins);

}  // namespace recko::io
