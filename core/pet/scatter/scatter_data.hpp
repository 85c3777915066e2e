#pragma once

// A measurement as scatter sees it, whether it is bins or events.

#include <functional>

#include "core/pet/corrections/correction.hpp"
#include "core/pet/scatter/scatter_table.hpp"
#include "core/pet/sensitivity/pair_sensitivity.hpp"

namespace recko::pet {

/// The mean counts of a row are efficiency * (attenuation * line integral + width * scatter) +
/// term.
struct ScatterRow {
  Index bin = 0;
  float tof_mm = 0;
  float efficiency = 0;  ///< 0 if there is no such line.
  float term = 0;
};

/// All that it refers to must outlive it.
struct ScatterData {
  const Lines& lines;
  const Measurement& measurement;
  const RowValues& unattenuated;  ///< The rows' factors.
  Index rows;
  const SolidAngle* solid_angle;  ///< A further factor, or null.
  const TofKernel* kernel;        ///< Null without time of flight.
  TofShare tof;

  /// These are for events. Their rows may be a sample.
  std::span<const Index> bins{};
  std::span<const float> tof_mm{};
  std::span<const double> prompts{};  ///< [frame]

  /// If the rows are only those with counts: the factors and the terms of any pair.
  std::optional<PairModel> all_pairs{};
  std::function<double(Index frame, Index first, Index second)> term_of_pair{};
  bool knows_all_terms = true;  ///< False if the rows have terms that this lacks.

  std::array<Index, 2> rows_of(Index frame) const { return measurement.rows_of(frame, rows); }
  ScatterRow row(Index frame, Index number) const;

  /// Fills in the scatter of a frame's rows, which are in the order of its counts.
  void find_terms(Index frame, const CoarseDetectors& detectors, const ScatterTable& table,
                  std::span<float> terms) const;
};

/// Rows that stand for many.
struct RowSample {
  std::vector<ScatterRow> rows;
  double weight = 1;       ///< In a sum over all bins, or all counts.
  double line_weight = 1;  ///< In a sum over all lines, whatever their time of flight.
};

/// At most `size` of a frame's counts.
RowSample sample_counts(const ScatterData& data, Index frame, Index size);

/// Some `size` of the bins that could have had counts. Events' times of flight are drawn up to
/// `reach_mm`.
RowSample sample_bins(const ScatterData& data, Index frame, Index size, double reach_mm);

}  // namespace recko::pet
