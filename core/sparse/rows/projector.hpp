#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/timing.hpp"
#include "core/device/array.hpp"
#include "core/sparse/rows/coded_rows.hpp"

namespace recko {

/// A rule that kernels can take, in which a row's weight is gain * factor * counts / mean, and
/// mean = factor * sum + additive. The arrays are [row][lane].
struct RowRatios {
  const float* counts;
  const float* additive;
  const double* factors;
  double* log_terms;  ///< Receives counts * log(mean).
  double gain;

  struct Row {
    float counts;
    float additive;
    double factor;
    double gain;

    constexpr double mean(float sum) const { return factor * sum + additive; }

    /// The limit only bites where the image has all but vanished, and keeps sums from overflowing:
    /// a float ends at 2^128.
    constexpr float weight(float sum) const {
      const double ratio = counts == 0 || mean(sum) == 0 ? 0 : gain * factor * counts / mean(sum);
      return static_cast<float>(ratio > 0x1p90 ? 0x1p90 : ratio);
    }
  };

  constexpr Row operator[](Index i) const { return {counts[i], additive[i], factors[i], gain}; }

  /// It also leaves the row's term of the likelihood.
  RECKO_KERNEL_FUNCTION float weight(Index i, float sum) const {
    const Row row = (*this)[i];
    log_terms[i] = row.counts == 0 || row.mean(sum) == 0 ? 0 : row.counts * log(row.mean(sum));
    return row.weight(sum);
  }
};

/// Turns the sums of a forward product into the weights of a back product, in place.
class RowRule {
 public:
  virtual ~RowRule() = default;

  /// For a few rows from `first`, on the calling thread.
  virtual void apply_to_rows(Index first, std::span<float> rows) const = 0;

  /// For all rows, as a kernel where the projector lives.
  virtual void apply_to_all(std::span<float> rows) const = 0;

  /// Null unless it has that form.
  virtual const RowRatios* ratios() const { return nullptr; }
};

/// Times the kernels of an iteration one by one. That makes a GPU wait, so most iterations go
/// without: with no `times` it does nothing.
class Probe {
 public:
  Probe() = default;
  explicit Probe(PhaseTimes* times) : times_(times) {}

  PhaseTimes* times() const { return times_; }

  /// Charges the time since the last mark to `phase`, once `place` has caught up.
  void mark(Place place, Phase phase) {
    if (times_ == nullptr) return;
    fence(place);
    (*times_)[phase] += watch_.lap();
  }

  /// Shares out the time since the last mark as `sample` does.
  void mark(const PhaseTimes& sample) {
    if (times_ != nullptr) times_->add_shares(sample, watch_.lap());
  }

  /// For products that share their work, and are charged half of the time each.
  void mark_both_products(Place place) {
    if (times_ != nullptr) fence(place);
    PhaseTimes halves;
    halves[Phase::forward] = halves[Phase::back] = 1;
    mark(halves);
  }

  /// A projector may tell how far the work that it has queued completes its result.
  std::function<void(Index end)> on_ready;
  void note_ready(Index end) const {
    if (on_ready) on_ready(end);
  }

 private:
  PhaseTimes* times_ = nullptr;
  Stopwatch watch_;
};

/// Some rows of a matrix, in subsets, as a linear operator. Images are in a ColumnSpace, row
/// vectors are [row][lane] in the order of rows(), and both live in place().
class Projector {
 public:
  virtual ~Projector() = default;

  virtual Place place() const = 0;
  virtual int lanes() const = 0;
  virtual const std::vector<HeldRow>& rows(int subset) const = 0;

  /// sums = A image
  virtual void forward(int subset, std::span<const float> image, std::span<float> sums) = 0;

  /// image = A^T weights
  virtual void back(int subset, std::span<const float> weights, std::span<float> image) = 0;

  /// result = A^T rule(A image); by default, one step after the other.
  virtual void round_trip(int subset, std::span<const float> image, const RowRule& rule,
                          std::span<float> result, Probe& probe);

  /// The bytes that it holds, and those that a round trip over all subsets moves.
  virtual Index bytes_held() const = 0;
  virtual Index bytes_moved() const = 0;

  virtual bool repeats_its_bits() const { return true; }

 protected:
  /// Room for a value in each lane of a subset's rows.
  std::span<float> row_values(int subset);

 private:
  Array<float> row_values_;
};

/// What every layout is built for.
struct LayoutShape {
  Coding coding;
  Index cells = 0;
  int mirrors = 1;
  int subsets = 1;
  int portions = 1;  ///< Of the image, which a back product should complete one after the other.

  Index image_size() const { return cells * coding.lanes; }
};

/// A projector that stores its rows. It is filled subset by subset, in pieces.
class Layout : public Projector {
 public:
  struct PieceLimit {
    double bytes = std::numeric_limits<double>::infinity();
    Index rows = std::numeric_limits<Index>::max();
  };

  explicit Layout(const LayoutShape& shape)
      : shape_(shape), arenas_(host_threads()), rows_(shape.subsets) {}

  int lanes() const final { return shape_.coding.lanes; }
  const std::vector<HeldRow>& rows(int subset) const final { return rows_[subset]; }

  virtual PieceLimit piece_limit() const = 0;

  /// Whether it would reorder rows with this many bytes by where they lie.
  virtual bool wants_ends(double /*row_bytes*/) const { return false; }

  /// Where a host thread codes its rows.
  Arena& arena(int thread) { return arenas_[thread]; }

  /// Takes the rows that each host thread has coded.
  virtual void add_piece(int subset, std::vector<CodedRows> piece, PhaseTimes& times) = 0;

  /// Called once, after the last piece.
  virtual void finish(PhaseTimes& times) = 0;

 protected:
  void record_rows(int subset, const std::vector<CodedRows>& piece);

  LayoutShape shape_;
  std::vector<Arena> arenas_;

 private:
  std::vector<std::vector<HeldRow>> rows_;
};

}  // namespace recko
