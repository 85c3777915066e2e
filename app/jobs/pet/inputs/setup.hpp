#pragma once

// From deck keys to the core's plain descriptions.

#include "core/pet/data/events.hpp"
#include "core/pet/scanner/geometry.hpp"
#include "io/deck/deck.hpp"
#include "io/pet/common/contents.hpp"

namespace recko::pet {

/// From [scanner]; unknown if the deck names none.
Geometry scanner_from(io::Deck& deck);

/// Applies the keys of [scanner] that change a scanner, wherever that came from.
void adjust_scanner(const io::Deck& deck, Geometry& geometry);

/// From [image], with whatever it leaves out taken from the matrix, other images or the scanner.
Grid grid_from(io::Deck& deck, const Geometry& geometry, const io::Matrix& stored);

/// Turns an image between the scanner's coordinates and a file's, either way. They
/// differ only for NIfTI with a patient's position.
io::Image turned_for(const io::Deck& deck, bool nifti, io::Image image);

/// An image that the deck names, on its own grid. It may have no negative values.
io::Image any_image_from(const io::Deck& deck, const std::string& key, const Grid& usual,
                         const std::string& dataset = "");

/// The same, but it must lie on the grid, and have one frame or `frames`.
io::Image image_from(const io::Deck& deck, const std::string& key, const Grid& grid,
                     Index frames = 1, const std::string& dataset = "");

/// One width for all axes, or three; 0 if the key is not given.
Point widths_from(const io::Deck& deck, const std::string& key);

/// From [frames]; none if the deck has none.
std::vector<Frame> frames_from(io::Deck& deck, double scan_start_s);

/// From [calibration]: what multiplies A x in each frame, and the units of x.
struct Calibration {
  std::vector<double> scales;
  std::string units;
  std::vector<double> decay{};  ///< The factors that correct for it.
};
Calibration calibration_from(const io::Deck& deck, std::span<const Frame> frames,
                             const std::string& model, const Grid& grid);

inline Point to_point(const std::vector<double>& values) {
  return {values[0], values[1], values[2]};
}
inline std::vector<double> to_list(const Point& point) { return {point.begin(), point.end()}; }

}  // namespace recko::pet
