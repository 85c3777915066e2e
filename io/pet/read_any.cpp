#include "core/base/error.hpp"
#include "io/files/memory.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/pet/events/event_formats.hpp"
#include "io/pet/formats.hpp"
#include "io/pet/images/nifti.hpp"
#include "io/pet/interfile/interfile.hpp"
#include "io/pet/matrices/matrix_formats.hpp"
#include "io/pet/scanners/crystal_map.hpp"

namespace recko::io {
namespace {

Format checked_format(const Location& location) {
  const Format format = format_of(location.path);
  if (format != Format::hdf5 && !location.object.empty()) {
    fail(Status::data, "{}: only an HDF5 file has named parts", location.text());
  }
  return format;
}

std::vector<float> read_headerless(const Path& path, const NumberType& type) {
  const InputFile file(path);
  if (file.size() % 4 != 0) {
    fail(Status::data, "{}: the file is cut off: {} bytes are not a whole number of 4-byte values",
         file.name(), file.size());
  }
  require_memory(static_cast<double>(file.size()), file.name());
  std::vector<float> values(file.size() / 4);
  read_numbers(file, 0, type, values);
  return values;
}

Image read_hdf5_image(const Location& location, const std::optional<Grid>& expected) {
  const Hdf5File file(location.path, Hdf5File::Mode::read);
  check_format_version(file);
  const std::string dataset =
      location.object_or(file.has("/phantom") && !file.has("/image") ? "/phantom" : "/image");
  Dimensions extents = file.dimensions(dataset);
  if (expected && extents == Dimensions{expected->voxels()})
    return {*expected, file.read<float>(dataset), false, false};
  if (extents.size() < 2 || std::ranges::count(extents, 0) > 0) {
    fail(Status::data, "{}: {} is not an image, [z][y][x] or [frame][z][y][x]", file.name(),
         dataset);
  }
  const bool framed = extents.size() > 3;
  std::ranges::reverse(extents);
  extents.resize(3, 1);
  const Shape shape{extents[0], extents[1], extents[2]};
  const auto grid = read_grid(file, dataset, shape);
  std::string units = file.text(dataset, "units").value_or("").substr(0, 60);
  std::ranges::replace_if(units, [](unsigned char c) { return c < ' '; }, ' ');
  const auto seconds = file.numbers(dataset, "frame_duration_s").value_or(std::vector<double>());
  return {grid.value_or(Grid::centred(shape, {1, 1, 1})),
          file.read<float>(dataset),
          framed,
          grid.has_value(),
          units,
          seconds.empty() ? 0 : seconds[0]};
}

Bins read_hdf5_bins(const Location& location, const std::string& usual) {
  const Hdf5File file(location.path, Hdf5File::Mode::read);
  check_format_version(file);
  // A file that recko converted holds a correction under the same name as counts.
  const bool converted = file.text("/", "content") == "measurement";
  const std::string dataset = location.object_or(converted ? "/counts" : usual);
  Dimensions extents = file.dimensions(dataset);
  // MATLAB has no vectors, only rows and columns.
  if (extents.size() == 2 &&
      (extents[1] == 1 || (extents[0] == 1 && file.text(dataset, "MATLAB_class"))))
    extents.resize(1);
  Bins bins{file.read<float>(dataset), 1, extents.size() > 1, read_geometry(file)};
  if (bins.values.empty()) fail(Status::data, "{}: {} is empty", file.name(), dataset);
  if (bins.framed) bins.frames = extents[0];
  return bins;
}

}  // namespace

Image read_image(const Location& location, const std::optional<Grid>& expected) {
  const Format format = checked_format(location);
  if (format == Format::hdf5) return read_hdf5_image(location, expected);
  if (format == Format::nifti) return read_nifti(location.path);
  if (format == Format::interfile_image)
    return read_interfile_image(InterfileHeader(location.path));
  if (format != Format::raw)
    fail(Status::data, "{}: it does not hold an image that recko can read", location.text());
  if (!expected) {
    fail(Status::usage,
         "{}: a raw image does not say its shape; recko convert takes one with --like or --shape",
         location.text());
  }
  Image image{*expected, read_headerless(location.path, NumberType::of<float>())};
  if (std::ssize(image.values) % expected->voxels() != 0) {
    fail(Status::data, "{}: it has {} values, but the image has {} voxels", location.text(),
         image.values.size(), expected->voxels());
  }
  image.framed = image.frames() > 1;
  return image;
}

Grid read_grid(const Location& location) {
  if (checked_format(location) == Format::interfile_image)
    return read_interfile_grid(InterfileHeader(location.path));
  if (content_of(location) == Content::matrix) {
    if (const auto grid = read_matrix(location).grid) return *grid;
  } else if (const Image image = read_image(location); image.has_spacing) {
    return image.grid;
  }
  fail(Status::data, "{}: it does not give an image's shape and voxel size", location.text());
}

Bins read_bins(const Location& location, const std::string& usual) {
  const Format format = checked_format(location);
  if (format == Format::hdf5) return read_hdf5_bins(location, usual);
  if (format == Format::interfile_sinogram)
    return read_interfile_sinogram(InterfileHeader(location.path));
  if (format == Format::lmsino)
    return {read_headerless(location.path, NumberType::of<std::int32_t>())};
  fail(Status::data, "{}: it does not hold a measurement (HDF5, .LMsino or an Interfile sinogram)",
       location.text());
}

pet::Geometry read_geometry(const Location& location) {
  const Format format = checked_format(location);
  if (format == Format::interfile_sinogram)
    return read_sinogram_geometry(InterfileHeader(location.path));
  if (format == Format::csr4) return read_csr4(location.path).geometry;
  if (format == Format::crystal_map) return read_crystal_map(location.path);
  if (format == Format::castor_scanner) return read_castor_scanner(location.path);
  if (format == Format::castor_events) {
    if (const auto scanner = castor_scanner_of(location.path)) return read_castor_scanner(*scanner);
  }
  if (format != Format::hdf5) return {};
  const Hdf5File file(location.path, Hdf5File::Mode::read);
  check_format_version(file);
  return read_geometry(file);
}

Matrix read_matrix(const Location& location) {
  const Format format = checked_format(location);
  if (format == Format::hdf5) return read_hdf5_matrix(location.path, location.object_or("/matrix"));
  if (format == Format::csr4) return read_csr4(location.path);
  if (format == Format::matrix_market) return read_matrix_market(location.path);
  fail(Status::data, "{}: it does not hold a matrix (HDF5, .csr4 or Matrix Market)",
       location.text());
}

}  // namespace recko::io
