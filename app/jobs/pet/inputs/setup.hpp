#pragma once

// From settings, and the files that they name, to the core's plain descriptions.

#include "app/jobs/pet/settings/settings.hpp"
#include "core/pet/corrections/calibration.hpp"
#include "io/pet/formats.hpp"

namespace recko::pet {

/// Unknown if the deck names none.
Geometry scanner_from(const ScannerSettings& keys);

/// Applies the keys that change a scanner, wherever that came from.
void adjust_scanner(const ScannerSettings& keys, Geometry& geometry);

/// From [image], with whatever it leaves out taken from the matrix, other images or the scanner.
Grid grid_from(const Settings& settings, const Geometry& geometry, const io::Matrix& stored);

/// Turns an image between the scanner's coordinates and a file's, either way. They
/// differ only for NIfTI with a patient's position.
io::Image turned_for(const Settings& settings, bool nifti, io::Image image);

/// An image that the deck names, on its own grid. It may have no negative values.
io::Image any_image_from(const Settings& settings, const File& key, const Grid& usual,
                         const std::string& dataset = "");

/// The same, but it must lie on the grid, and have one frame or `frames`.
io::Image image_from(const Settings& settings, const File& key, const Grid& grid, Index frames = 1,
                     const std::string& dataset = "");

/// A matrix that is computed from geometry. The lines must outlive it.
struct BuiltModel {
  std::unique_ptr<RowSource> rows;
  ModelKind kind;
  std::string description;
};
BuiltModel model_from(const Run& run, const Geometry& geometry, const Lines& lines,
                      const Grid& grid);

/// None if the deck has none.
std::vector<Frame> frames_from(const Run& run, double scan_start_s);

/// The frames of a list of events, from the deck and the file. Where those disagree with each other
/// or with the events' own times, it refuses if the image depends on that, and else warns.
struct EventTimes {
  std::vector<Frame> cuts;    ///< None if all events are in one frame.
  std::vector<Frame> frames;  ///< The part of each during which the scanner ran.
};
EventTimes times_of(const Run& run, const Events& events, const Calibration& calibration);

/// From the deck, and where that is silent, from the events, which may be null.
Calibration calibration_from(const Run& run, const Events* events, std::optional<ModelKind> model,
                             const Grid& grid);

/// What multiplies A x in each frame; empty for 1.
std::vector<double> scales_from(const Run& run, const Calibration& calibration,
                                std::span<const Frame> frames);

std::string units_of(const Calibration& calibration, std::optional<ModelKind> model);

}  // namespace recko::pet
