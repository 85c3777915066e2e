#pragma once

// What files hold, whatever their format.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/grid.hpp"
#include "core/base/progress.hpp"
#include "core/pet/scanner/geometry.hpp"
#include "core/sparse/rows/row_source.hpp"

namespace recko::io {

/// As [frame][z][y][x].
struct Image {
  Grid grid;
  std::vector<float> values;
  bool framed = false;        ///< Whether it has an axis of frames, even of one.
  bool has_spacing = true;    ///< If not, only the grid's shape is known.
  std::string units{};        ///< Empty if the file does not say.
  double frame_s = 0;         ///< The time from frame to frame, if that is even.
  bool patient_axes = false;  ///< Whether its axes may be the patient's, and not the scanner's.

  Index frames() const { return std::ssize(values) / grid.voxels(); }
};

/// What a header says of its scan, beside the counts. Numbers that it does not give are 0.
struct ScanNotes {
  std::string position{};  ///< The patient's: hfs, hfp, ffs, ffp, or empty.
  double half_life_s = 0;  ///< Unless the counts are already corrected for decay.
  double start_s = 0;
  double duration_s = 0;
  std::array<double, 2> window_kev{};
  double energy_resolution = 0;  ///< At 511 keV.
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
