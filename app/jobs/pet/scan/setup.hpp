#pragma once

// From settings, and the files that they name, to the core's plain descriptions.

#include "app/jobs/pet/files/patient_axes.hpp"
#include "app/jobs/pet/settings/settings.hpp"
#include "core/pet/corrections/calibration.hpp"
#include "core/pet/image/warp.hpp"
#include "core/pet/models/models.hpp"
#include "io/pet/formats.hpp"

namespace recko::pet {

/// Unknown if the deck names none.
Geometry scanner_from(const ScannerSettings& keys);

/// Applies the keys that change a scanner, wherever that came from.
void adjust_scanner(const ScannerSettings& keys, Geometry& geometry);

/// Narrows the pairs of `lines`, and zeroes efficiencies, as far as the counts leave no doubt.
/// `counts` may be a sample of `all`, which is null if no crystal is without counts.
void follow_counts(const Run& run, const Events& counts, const EventLoop& all, bool narrows,
                   std::unique_ptr<Lines>& lines, std::vector<float>& efficiencies);

/// From [image], with whatever it leaves out taken from the matrix, other images or the scanner.
Grid grid_from(const Settings& settings, const Geometry& geometry, const io::Matrix& stored);

/// With the position from the deck, or else from the header of the counts or of the CT.
std::optional<PatientAxes> patient_axes_of(const Settings& settings);

/// The grid of the image that `image.like` names.
Grid grid_like(const Settings& settings);

/// An image that the deck names, on its own grid. It may have no negative values.
io::Image any_image_from(const Settings& settings, const File& key, const Grid& usual,
                         const std::string& dataset = "");

/// The same, but it must lie on the grid, and have one frame or `frames`.
io::Image image_from(const Settings& settings, const File& key, const Grid& grid, Index frames = 1,
                     const std::string& dataset = "");

/// An MR or CT image, on the grid. It is NaN where that has no value.
std::vector<float> anatomy_from(const Settings& settings, const File& key, const Grid& grid);

/// The shape that [phantom] describes.
Phantom phantom_from(const Run& run, const Grid& grid);

/// One of `gates.fields`, along the scanner's axes.
DisplacementField field_from(const Settings& settings, const std::string& name, const Grid& grid);

/// That of the deck, or the default.
ModelKind model_kind_from(const Run& run, const Geometry& geometry);

/// A matrix that is computed from geometry. The lines and the solid angle must outlive it.
struct BuiltModel {
  std::unique_ptr<RowSource> rows;
  std::string description;
  double field_mm;
};

BuiltModel model_from(const Run& run, ModelKind kind, const Lines& lines, const Grid& grid,
                      const SolidAngle* solid_angle, double wider_mm = 0);

/// Whether the factors that the deck or the events bring hold each pair's solid angle, and all else
/// that tells pairs apart.
bool is_normalised(const Settings& settings, const Events* events);

/// Whether the events' file has a normalisation, and the run has or makes another.
bool replaces_own_normalisation(const Settings& settings, const Events& events);

/// How far the iterations go.
struct Schedule {
  Index subsets = 1;
  Index iterations = 1;
  std::vector<Index> filled_subsets;  ///< As Objective takes them.
};

/// `frame_counts` is empty if there are no counts yet.
Schedule schedule_from(const Run& run, const RowSource& matrix,
                       const std::function<double(Index)>& counts_of_row,
                       std::span<const double> frame_counts);

/// None if the deck has none.
std::vector<Frame> frames_from(const Run& run, double scan_start_s);

/// The frames of a list of events, from the deck and the file. Where those disagree with each other
/// or with the events' own times, it refuses if the image depends on that, and else warns.
struct EventTimes {
  std::vector<Frame> cuts;    ///< None if all events are in one frame.
  std::vector<Frame> frames;  ///< The part of each during which the scanner ran.
};

/// Each of `events` stands for `stride` of the scan's.
EventTimes times_of(const Run& run, const Events& events, double stride,
                    const Calibration& calibration);

struct Scan;

/// From the deck, and where that is silent, from the normalisation and the events, which may be
/// null.
Calibration calibration_from(const Run& run, const Events* events, const Scan& scan);

/// From the deck, or a header, or else the reference time.
double injection_of(const Settings& settings);

/// From the deck or a header; 0 if it is not known.
double weight_of(const Settings& settings);

/// What multiplies A x in each frame; empty for 1.
std::vector<double> scales_from(const Run& run, const Calibration& calibration,
                                std::span<const Frame> frames);

std::string units_of(const Calibration& calibration, std::optional<ModelKind> model);

}  // namespace recko::pet
