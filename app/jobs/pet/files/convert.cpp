#include "app/jobs/pet/files/files.hpp"
#include "core/base/error.hpp"
#include "core/pet/scanner/scanners.hpp"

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
  io::write_image(outputs, arguments.to, image);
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
  io::write_events(outputs, arguments.to,
                   io::read_events(arguments.from, table.size() > 0 ? &table : nullptr), geometry);
}

}  // namespace

void convert_file(const FileRequest& arguments, io::Outputs& outputs) {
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

}  // namespace recko::pet
