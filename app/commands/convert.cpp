#include <fmt/core.h>

#include "app/commands/event_geometry.hpp"
#include "app/run/commands.hpp"
#include "app/run/job.hpp"
#include "core/base/error.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "io/hdf5/hdf5_output.hpp"
#include "io/pet/formats.hpp"
#include "io/pet/images/nifti.hpp"

namespace recko {
namespace {

std::optional<Grid> given_grid(const ConvertArguments& arguments) {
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
void require_same(const ConvertArguments& arguments, const char* what, Index own, Index other) {
  if (own != other)
    fail(Status::data, "{}: it has {} {}, but --like or --shape gives {}", arguments.from, own,
         what, other);
}

void convert_image(const ConvertArguments& arguments, io::Outputs& outputs) {
  const auto grid = given_grid(arguments);
  io::Image image = io::read_image(arguments.from, grid);
  if (!grid && io::format_of(io::Location(arguments.from).path) == io::Format::nifti &&
      io::is_in_standard_space(arguments.from)) {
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
  io::write_image(outputs, arguments.to, image);
}

void convert_bins(const ConvertArguments& arguments, io::Outputs& outputs) {
  io::Bins bins = io::read_bins(arguments.from);
  if (!arguments.like.empty()) {
    bins.geometry = io::read_geometry(arguments.like);
    require_same(arguments, "bins", bins.rows(), pet::rows_of(bins.geometry));
  }
  io::write_bins(outputs, arguments.to, bins);
}

void convert_matrix(const ConvertArguments& arguments, io::Outputs& outputs) {
  io::Matrix matrix = io::read_matrix(arguments.from);
  if (const auto grid = given_grid(arguments)) {
    require_same(arguments, "columns", matrix.rows->columns(), grid->voxels());
    matrix.grid = grid;
  }
  io::write_matrix(outputs, arguments.to, matrix);
}

void convert_events(const ConvertArguments& arguments, io::Outputs& outputs) {
  pet::Geometry geometry = arguments.like.empty() ? geometry_of_events(arguments.from)
                                                  : io::read_geometry(arguments.like);
  const pet::CrystalTable table = pet::crystals_of(geometry);
  const io::Format format = io::format_of(io::Location(arguments.from).path);
  if (table.size() == 0 && format != io::Format::hdf5 && format != io::Format::castor_events &&
      format != io::Format::event_table)
    fail(Status::usage, "{}: its events need a table of crystals, which --like gives",
         arguments.from);
  if (std::holds_alternative<pet::Sinogram>(geometry)) geometry = table;
  io::write_events(outputs, arguments.to,
                   io::read_events(arguments.from, table.size() > 0 ? &table : nullptr), geometry);
}

void convert_any(const ConvertArguments& arguments, io::Outputs& outputs) {
  for (const JobKind& kind : job_kinds()) {
    if (kind.convert != nullptr && kind.convert(arguments, outputs)) return;
  }
  const io::Content content = io::content_of(arguments.from);
  if (content == io::Content::scanner)
    fail(Status::usage,
         "{}: a scanner is not converted by itself; give it as --like with its events",
         arguments.from);
  io::format_to_write(io::Location(arguments.to).path, content);
  if (content == io::Content::image) convert_image(arguments, outputs);
  if (content == io::Content::bins) convert_bins(arguments, outputs);
  if (content == io::Content::matrix) convert_matrix(arguments, outputs);
  if (content == io::Content::events) convert_events(arguments, outputs);
}

}  // namespace

void convert_command(const ConvertArguments& arguments) {
  using enum io::Outputs::Existing;
  io::Outputs outputs(arguments.force ? replace : refuse);
  const io::Location target(arguments.to);
  io::note_as_input(arguments.from);
  if (!arguments.like.empty()) io::note_as_input(arguments.like);
  io::require_writable(target.path);
  io::require_addable(target);
  const io::Claim claim(target.path);
  if (target.object.empty() && io::is_present(target.path))
    outputs.require_replaceable(arguments.to);
  convert_any(arguments, outputs);
  outputs.commit();
  if (!outputs.retirement().empty()) Console(true).warn("{}", outputs.retirement());
  fmt::print("wrote {}\n", arguments.to);
}

}  // namespace recko
