#pragma once

// From deck keys to the core's plain descriptions.

#include "core/pet/geometry.hpp"
#include "io/contents.hpp"
#include "io/deck.hpp"

namespace recko::pet {

/// From [scanner]; unknown if the deck has none.
Geometry scanner_from(io::Deck& deck);

/// From [image], with whatever it leaves out taken from the matrix, other images or the scanner.
Grid grid_from(io::Deck& deck, const Geometry& geometry, const io::Matrix& stored);

/// An image that the deck names. It must lie on the grid and have no negative values.
io::Image image_from(const io::Deck& deck, const std::string& key, const Grid& grid);

inline Point to_point(const std::vector<double>& values) {
  return {values[0], values[1], values[2]};
}
inline std::vector<double> to_list(const Point& point) { return {point.begin(), point.end()}; }

}  // namespace recko::pet
