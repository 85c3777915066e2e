#pragma once

#include "app/job.hpp"
#include "core/pet/problem.hpp"
#include "io/formats.hpp"

namespace recko::pet {

/// The geometry, grid, matrix and measurements that a deck describes, checked against each other.
/// The matrix is only opened: its entries are read or computed later.
class Inputs {
 public:
  /// What a job needs of [data]. The prompts always give their geometry.
  enum class Needs { geometry, corrections, counts };

  Inputs(const Context& context, Needs needs);

  Projection projection() const { return {*matrix.rows, lines_.get(), grid(), use_mirrors_}; }
  const Grid& grid() const { return grid_; }

  /// Fails unless each correction has one frame, or as many as the counts.
  void check_frames(const io::Deck& deck, Index frames) const;

  /// For a checkpoint: the geometry, and the matrix as far as is cheap to tell.
  std::map<std::string, std::string> identity() const;

  io::Matrix matrix;  ///< With the geometry and the grid in force.
  Measurement data;
  bool framed = false;  ///< Whether the counts have an axis of frames.

 private:
  void build_model(io::Deck& deck);
  RowValues checked(io::Bins bins, const std::string& name, const Geometry& usual_order) const;

  Grid grid_;
  std::unique_ptr<Lines> lines_;
  bool use_mirrors_ = false;
  std::string model_;  // Empty for a stored matrix.
  std::string rows_origin_;
};

/// Fails early if the deck asks for `content` in a format that cannot hold it.
void check_exports(const io::Deck& deck, io::Content content);

}  // namespace recko::pet
