#pragma once

#include "core/pet/scanner/lines.hpp"
#include "core/sparse/rows/row_source.hpp"
#include "io/deck/deck.hpp"

namespace recko::pet {

/// A matrix that is computed from geometry, as [matrix] describes it.
struct BuiltModel {
  std::unique_ptr<RowSource> rows;
  std::string name;
  std::string description;
};

/// The lines must outlive it.
BuiltModel model_from(io::Deck& deck, const Geometry& geometry, const Lines& lines,
                      const Grid& grid);

}  // namespace recko::pet
