#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/pet/interfile/interfile.hpp"

namespace recko::io {
namespace {

/// Refuses a header whose values are not one transverse volume, with x fastest.
void check_image_axes(const InterfileHeader& header) {
  // Siemens places an image by the bed and the gantry. A header converted for STIR keeps its marks.
  if (header.is_from_siemens() && !header.has("scaling factor (mm/pixel) [1]")) {
    header.refuse(header.first_given({"%SMS-MI version number", "%SMS-MI header name space"}),
                  "shows Siemens' dialect of Interfile, which does not place the image in the "
                  "scanner; convert the header with STIR's convertSiemensInterfileToSTIR.sh");
  }
  if (header.has("%image orientation") &&
      header.reals("%image orientation") != std::vector<double>{1, 0, 0, 0, 1, 0})
    header.refuse("%image orientation", "must be {1,0,0,0,1,0}");
  if (header.integer("total number of data sets", 1) > 1 && !header.has("matrix size [1]"))
    header.refuse("total number of data sets", "shows a list of headers; give one of those");
  if (header.word("process status") == "acquired")
    header.refuse("process status", "shows projections, and not an image");
  const std::string slices = header.word("slice orientation");
  if (slices == "coronal" || slices == "sagittal")
    header.refuse("slice orientation", "must be transverse");
  for (int axis = 0; axis < 3; ++axis) {
    const std::string label = indexed("matrix axis label", axis + 1);
    const std::string name(1, "xyz"[axis]);
    if (header.has(label) && header.word(label) != name) header.refuse(label, "must be " + name);
  }
}

/// Interfile 3.3 has no third axis, but slices, which it measures in pixels.
bool has_slices(const InterfileHeader& header) { return !header.has("matrix size [3]"); }

Index voxels_along(const InterfileHeader& header, int axis) {
  const std::string key =
      axis == 2 && has_slices(header)
          ? header.first_given({"matrix size [3]", "number of slices", "total number of images"})
          : indexed("matrix size", axis + 1);
  if (header.integer(key) < 1) header.refuse(key, "must be at least 1");
  return header.integer(key);
}

double voxel_size_along(const InterfileHeader& header, int axis, const Point& voxel_mm) {
  const std::string in_mm = header.spelling({indexed("scaling factor (mm/pixel)", axis + 1),
                                             indexed("scale factor (mm/pixel)", axis + 1)});
  const std::string key =
      axis < 2 ? in_mm
               : header.first_given({in_mm, "centre-centre slice separation (pixels)",
                                     "center-center slice separation (pixels)",
                                     "slice thickness (pixels)"});
  if (header.real(key) <= 0) header.refuse(key, "must be positive");
  return header.real(key) * (key == in_mm ? 1 : (voxel_mm[0] + voxel_mm[1]) / 2);
}

double origin_along(const InterfileHeader& header, int axis, const Grid& grid) {
  const std::string first = indexed("first pixel offset (mm)", axis + 1);
  const std::string key =
      header.spelling({first, indexed("origin (mm)", axis + 1), indexed("offset", axis + 1)});
  const double half = static_cast<double>(grid.shape[axis] - 1) / 2;
  const double centred = -half * grid.voxel_mm[axis];
  // CASToR adds its offset to the lines, which moves the image the other way.
  if (header.is_from_castor()) return centred - header.real(key, 0.0);
  if (key != first) {
    header.refuse(
        key, fmt::format("has a known meaning only with \"CASToR version\"; give \"{}\"", first));
  }
  // STIR counts the z offset from the centred position, and puts the axis through voxel n/2.
  if (axis == 2) return header.real(key, 0.0) - half * grid.voxel_mm[axis];
  return header.real(key, has_slices(header) ? centred : -std::ceil(half) * grid.voxel_mm[axis]);
}

Grid read_interfile_grid(const InterfileHeader& header) {
  check_image_axes(header);
  Grid grid;
  for (int axis = 0; axis < 3; ++axis) {
    grid.shape[axis] = voxels_along(header, axis);
    grid.voxel_mm[axis] = voxel_size_along(header, axis, grid.voxel_mm);
    grid.origin_mm[axis] = origin_along(header, axis, grid);
  }
  if (!grid.valid())
    header.refuse("matrix size [1]",
                  fmt::format("and the others give more than {} voxels", max_voxels));
  return grid;
}

Image read_interfile_image(const InterfileHeader& header) {
  const Grid grid = read_interfile_grid(header);
  for (int axis = 4; axis <= 7; ++axis) header.require_one(indexed("matrix size", axis));
  if (header.integer("total number of images", 0) > grid.shape[2] * header.frames())
    header.refuse("total number of images", fmt::format("exceeds the {} slices", grid.shape[2]));
  Image image{grid, header.read_data(grid.voxels(), grid.shape[0] * grid.shape[1]),
              header.frames() > 1, true, printable(header.units(), 60)};
  image.notes.scan.frames = timed_frames(header.notes());
  return image;
}

}  // namespace

extern const Format interfile_image_format{
    .name = "Interfile image",
    .content = Content::image,
    .endings = ".hv",
    .recognises = [](auto& start) { return start.interfile.has_value(); },
    .read_image = [](auto& in, auto&) { return read_interfile_image(InterfileHeader(in.path)); },
    .read_grid = [](auto& path) { return read_interfile_grid(InterfileHeader(path)); },
    .write_image = write_interfile_image,
    .data_file = [](auto& path) { return InterfileHeader(path).data_path(); },
    .written_data_file = interfile_data_file,
    .one_frame = true};

}  // namespace recko::io
