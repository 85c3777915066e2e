#pragma once

#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/timing.hpp"
#include "core/device/array.hpp"
#include "core/sparse/rows/coded_rows.hpp"

namespace recko {

/// Turns the sums of a forward product into the weights of a back product, in place.
class RowRule {
 public:
  virtual ~RowRule() = default;

  /// For a few rows from `first`, on the calling thread.
  virtual void apply_to_rows(Index first, std::span<float> rows) const = 0;

  /// For all rows, as a kernel where the projector lives.
  virtual void apply_to_all(std::span<float> rows) const = 0;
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

 private:
  Array<float> row_values_;
};

/// What every layout is built for.
struct LayoutShape {
  Coding coding;
  Index cells = 0;
  int mirrors = 1;
  int subsets = 1;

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
