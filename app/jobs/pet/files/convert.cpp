#include <fmt/ranges.h>

#include "app/jobs/pet/files/files.hpp"
#include "app/jobs/pet/files/patient_axes.hpp"
#include "core/base/error.hpp"
#include "core/pet/scanner/detectors.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "io/files/text.hpp"
#include "io/pet/images/sidecar.hpp"

namespace recko::pet {
namespace {

std::optional<Grid> grid_in_options(const FileRequest& arguments) {
  if (arguments.shape.empty())
    return arguments.like.empty() ? std::nullopt : std::optional(io::read_grid(arguments.like));
  const auto& size = arguments.voxel_size_mm;
  const Grid grid = Grid::centred({arguments.shape[0], arguments.shape[1], arguments.shape[2]},
                                  size.empty() ? Point{1, 1, 1} : Point{size[0], size[1], size[2]});
  if (!grid.valid())
    fail(Status::usage, "--shape and --voxel-size-mm must be positive, with at most {} voxels",
         max_voxels);
  return grid;
}

/// What --like adds must fit what the file holds.
void require_fit(const FileRequest& arguments, const char* what, Index own, Index other) {
  if (own != other)
    fail(Status::data, "{}: it has {} {}, but --like or --shape gives {}", arguments.from, own,
         what, other);
}

/// DICOM always has the patient's axes, and formats without an affine never do.
io::Image in_axes_of_target(const FileRequest& arguments, io::Image image) {
  const io::Path from = io::Location(arguments.from).path;
  const io::Format& source = io::format_of(from);
  const io::Format& target =
      io::format_to_write(io::Location(arguments.to).path, io::Content::image);
  if (source.has_affine && !source.is_dicom && target.has_affine &&
      io::is_present(io::sidecar_of(from)))
    image.notes = io::from_bids(io::read_bids(io::sidecar_of(from)), io::sidecar_of(from));
  if (std::ssize(image.notes.scan.frames) != image.frames()) image.notes.scan.frames.clear();
  const std::string& given = arguments.patient_position;
  if (!given.empty() && !PatientAxes::of(given, {}))
    fail(Status::usage, "--patient-position must be hfs, hfp, ffs or ffp");
  if (!given.empty() && !source.is_dicom && !target.is_dicom)
    fail(Status::usage, "--patient-position is only for DICOM");
  if (!given.empty()) image.notes.scan.position = given;
  const auto axes = PatientAxes::of(image.notes.scan.position, image.notes.isocentre_mm);
  if (source.is_dicom && !target.has_affine && axes) return axes->to_scanner(std::move(image));
  if (!target.is_dicom || image.patient_axes) return image;
  if (!axes)
    fail(Status::usage,
         "{}: it has the scanner's axes, and DICOM needs the patient's; give --patient-position",
         arguments.from);
  return axes->from_scanner(std::move(image));
}

void convert_image(const FileRequest& arguments, io::Outputs& outputs) {
  const auto grid = grid_in_options(arguments);
  io::Image image = io::read_image(arguments.from, grid);
  const auto is_standard = io::format_of(io::Location(arguments.from).path).is_in_standard_space;
  if (!grid && is_standard != nullptr && is_standard(arguments.from)) {
    fail(Status::data,
         "{}: its sform and qform place it only in a standard space, such as MNI's; --like or "
         "--shape gives it a place in the scanner",
         arguments.from);
  }
  if (grid) {
    if (grid->shape != image.grid.shape)
      fail(Status::data, "{}: its shape is not that of --like or --shape", arguments.from);
    image.grid = *grid;
    image.has_spacing = true;
  }
  io::write_image(outputs, arguments.to, in_axes_of_target(arguments, std::move(image)));
}

void convert_bins(const FileRequest& arguments, io::Outputs& outputs) {
  io::Bins bins = io::read_bins(arguments.from);
  if (!arguments.like.empty()) {
    bins.geometry = io::read_geometry(arguments.like);
    require_fit(arguments, "bins", bins.rows(), rows_of(bins.geometry));
  }
  io::write_bins(outputs, arguments.to, bins);
}

void convert_matrix(const FileRequest& arguments, io::Outputs& outputs) {
  io::Matrix matrix = io::read_matrix(arguments.from);
  if (const auto grid = grid_in_options(arguments)) {
    require_fit(arguments, "columns", matrix.rows->columns(), grid->voxels());
    matrix.grid = grid;
  }
  io::write_matrix(outputs, arguments.to, matrix);
}

void convert_events(const FileRequest& arguments, io::Outputs& outputs) {
  Geometry geometry = arguments.like.empty() ? geometry_of_events(arguments.from)
                                             : io::read_geometry(arguments.like);
  const CrystalTable table = crystals_of(geometry);
  if (table.size() == 0 && io::format_of(io::Location(arguments.from).path).names_by_ring)
    fail(Status::usage, "{}: its events need a table of crystals, which --like gives",
         arguments.from);
  if (std::holds_alternative<Sinogram>(geometry)) geometry = table;
  const auto selection = io::named<unsigned>(io::event_selections, arguments.select);
  if (!selection)
    fail(Status::usage, "--select must be one of {}", fmt::join(io::event_selections, ", "));
  io::EventChunks whole{.kinds = *selection + 1};
  Events events = io::read_events(arguments.from, table.size() > 0 ? &table : nullptr, whole);
  if (events.is_normalised && !arguments.like.empty())
    fail(Status::usage, "{}: its efficiencies are for its own crystals; leave out --like",
         arguments.from);
  if (!events.notes.stands_for_deck) events.notes = io::read_notes(arguments.from);
  if ((whole.kinds & io::scattered_events) == 0) events.notes.window_kev = {};
  write_events_of(outputs, arguments.to, events, geometry);
}

}  // namespace

void write_events_of(io::Outputs& outputs, const io::Location& to, const Events& events,
                     const Geometry& geometry) {
  const bool needs_boxes =
      io::format_to_write(to.path, io::Content::events).content && rows_of(geometry) > 0;
  io::write_events(outputs, to, events, needs_boxes ? detectors_of(geometry) : geometry);
}

void convert_file(const FileRequest& arguments, io::Outputs& outputs) {
  const io::Content content = io::content_of(arguments.from);
  if (content == io::Content::scanner)
    fail(Status::usage,
         "{}: a scanner is not converted by itself; give it as --like with its events",
         arguments.from);
  if (content == io::Content::components)
    fail(Status::usage, "{}: it is not converted; give it as data.normalisation", arguments.from);
  if (content != io::Content::events && arguments.select != "all")
    fail(Status::usage, "--select is only for events");
  io::format_to_write(io::Location(arguments.to).path, content);
  if (content == io::Content::image) convert_image(arguments, outputs);
  if (content == io::Content::bins) convert_bins(arguments, outputs);
  if (content == io::Content::matrix) convert_matrix(arguments, outputs);
  if (content == io::Content::events) convert_events(arguments, outputs);
}

}  // namespace recko::pet
