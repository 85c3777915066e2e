#pragma once

// What files hold, whatever their format.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/grid.hpp"
#include "core/base/progress.hpp"
#include "core/pet/corrections/calibration.hpp"
#include "core/pet/scanner/geometry.hpp"
#include "core/sparse/rows/row_source.hpp"

namespace recko::io {

using pet::ScanNotes;

/// What an image shows, and how it was made.
struct ImageNotes {
  ScanNotes scan{};  ///< With the image's frames, and the half-life even if it is corrected for.
  std::optional<double> decay_reference_s{};  ///< If it is.
  Point isocentre_mm{};  ///< The scanner's centre, in DICOM's coordinates of the patient.
  std::string method{};  ///< Empty unless it has just been reconstructed.
  Index iterations = 0;
  Index subsets = 0;
  Index gates = 1;  ///< The images in a row that are of one frame.
  Point filter_fwhm_mm{};
  std::string acquisition{};
  std::string attenuation{};
  std::vector<std::string> corrections{};  ///< In DICOM's words, but for decay and calibration.
  std::vector<double> scatter_fractions{};
  std::string given_fields{};  ///< Those of PET-BIDS, as JSON. They replace what the above give.

  std::vector<double> decay_factors() const {
    std::vector<double> factors;
    if (!decay_reference_s || scan.half_life_s <= 0) return factors;
    const pet::Calibration decay{.half_life_s = scan.half_life_s,
                                 .reference_s = *decay_reference_s};
    for (const pet::Frame& frame : scan.frames)
      factors.push_back(frame.duration_s / decay.decayed_seconds(frame));
    return factors;
  }
};

/// As [frame][z][y][x].
struct Image {
  Grid grid;
  std::vector<float> values;
  bool framed = false;        ///< Whether it has an axis of frames, even of one.
  bool has_spacing = true;    ///< If not, only the grid's shape is known.
  std::string units{};        ///< Empty if the file does not say.
  double frame_s = 0;         ///< The time from frame to frame, if that is even.
  bool patient_axes = false;  ///< Whether its axes may be the patient's, and not the scanner's.
  ImageNotes notes{};

  Index frames() const { return std::ssize(values) / grid.voxels(); }
  std::span<const float> frame(Index number) const {
    return std::span(values).subspan(number * grid.voxels(), grid.voxels());
  }
};

/// Counts or corrections, as [frame][bin].
struct Bins {
  std::vector<float> values;
  Index frames = 1;
  bool framed = false;
  pet::Geometry geometry{};

  Index rows() const { return std::ssize(values) / frames; }
};

struct Matrix {
  std::unique_ptr<RowSource> rows;
  pet::Geometry geometry{};
  std::optional<Grid> grid{};
  std::string model{};  ///< The model that recko built it with, if it did.
};

/// Gives a writer the rows of a source with exact sizes, in order, in batches that fit in memory.
template <class Write>
void for_each_stretch(const RowSource& source, const Write& write) {
  constexpr Index stretch_entries = Index{1} << 23;
  RowBuffer buffer;
  std::vector<Index> rows;
  for (Index next = 0; next < source.rows();) {
    const Index first = next;
    rows.clear();
    for (Index size = 0; next < source.rows() && size < stretch_entries; ++next) {
      size += source.expected_entries(next) + 1;
      rows.push_back(next);
    }
    buffer.clear();
    source.read(rows, buffer);
    write(first, buffer);
    Progress::note("writing the matrix", next, source.rows());
  }
}

/// Where each row starts, and the total at the end.
inline std::vector<Index> row_starts(const RowSource& source) {
  std::vector<Index> starts(source.rows() + 1);
  for (Index row = 0; row < source.rows(); ++row)
    starts[row + 1] = starts[row] + source.expected_entries(row);
  return starts;
}

}  // namespace recko::io
