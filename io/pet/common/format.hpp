#pragma once

#include "core/pet/data/events.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/pet/common/contents.hpp"
#include "io/pet/common/event_chunks.hpp"
#include "io/pet/common/interfile_header.hpp"

namespace recko::io {

enum class Content { image, bins, matrix, events, scanner, components };

/// What a format is recognised by.
struct FileStart {
  Path path;
  std::string bytes;
  std::string text;  ///< From start_as_text().
  std::optional<InterfileHeader> interfile{};
};

/// Each is defined in its own file, and listed in formats.cpp. What it cannot do is left null.
struct Format {
  const char* name;
  std::optional<Content> content;                  ///< Nothing for a format that holds any.
  std::string_view endings{};                      ///< Those that it is written with, or known by.
  bool (*recognises)(const FileStart&) = nullptr;  ///< Without this, the ending decides.

  Image (*read_image)(const Location&, const std::optional<Grid>& expected) = nullptr;
  Image (*read_field)(const Path&) = nullptr;  ///< If it has vectors. They become three frames.
  Grid (*read_grid)(const Path&) = nullptr;    ///< If the header is enough.
  Bins (*read_bins)(const Location&, const std::string& usual) = nullptr;
  Matrix (*read_matrix)(const Location&) = nullptr;
  pet::Events (*read_events)(const Location&, const pet::CrystalFinder*, EventChunks&) = nullptr;
  pet::Geometry (*read_geometry)(const Path&) = nullptr;
  /// For events that show their crystals only by where they are. It reads them all.
  pet::CrystalTable (*find_crystals)(const Location&) = nullptr;
  ScanNotes (*read_notes)(const Location&) = nullptr;
  std::string (*summary)(const Path&) = nullptr;  ///< For a format with nothing of the above.

  void (*write_image)(Outputs&, const Location&, const Image&) = nullptr;
  void (*write_bins)(Outputs&, const Location&, const Bins&) = nullptr;
  void (*write_matrix)(Outputs&, const Location&, const Matrix&) = nullptr;
  void (*write_events)(Outputs&, const Location&, const pet::Events&,
                       const pet::Geometry&) = nullptr;

  Path (*data_file)(const Path&) = nullptr;          ///< The one that a header names.
  Path (*written_data_file)(const Path&) = nullptr;  ///< The one that goes beside a new header.
  void (*note_parts)(const Path&) = nullptr;  ///< Enters any other files in the ledger of inputs.
  bool (*is_from_mmr)(const Path&) = nullptr;
  bool (*is_in_standard_space)(const Path&) = nullptr;

  bool one_frame = false;         ///< Several make NAME-000.hv, NAME-001.hv, ...
  bool takes_frames = false;      ///< Its writer makes those from the whole image.
  bool lacks_grid = false;        ///< Its images do not say their shape.
  bool has_affine = false;        ///< Its images may be placed by other axes than recko's.
  bool names_by_ring = false;     ///< Its events need a table to number their crystals.
  bool tells_kinds = false;       ///< It knows which events are true, scattered or random.
  bool has_own_crystals = false;  ///< A deck's table may only refine them.
  bool is_dicom = false;          ///< Its images are folders, and always have the patient's axes.
};

/// The group /geometry of an HDF5 file. Writing leaves one that is there as it is.
void write_geometry(Hdf5File& file, const pet::Geometry& geometry);
pet::Geometry read_geometry(const Hdf5File& file);

}  // namespace recko::io
