#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/hdf5_output.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/pet/common/frame_files.hpp"
#include "io/pet/events/event_formats.hpp"
#include "io/pet/formats.hpp"
#include "io/pet/images/nifti.hpp"
#include "io/pet/images/picture.hpp"
#include "io/pet/interfile/interfile.hpp"
#include "io/pet/matrices/matrix_formats.hpp"

namespace recko::io {
namespace {

/// Calls write(path, values) for each frame.
template <class Write>
void for_each_frame(Outputs& outputs, const Path& path, std::span<const float> values, Index frames,
                    const Write& write) {
  const Index size = std::ssize(values) / frames;
  for (Index frame = 0; frame < frames; ++frame)
    write(frame_file(path, frame, frames), values.subspan(frame * size, size));
  outputs.retire(path, files_of_frames(path, frames).outdated);
}

void write_lmsino(const Path& path, std::span<const float> values) {
  std::vector<std::int32_t> counts(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] != std::floor(values[i]) || std::abs(values[i]) >= 0x1p31F) {
      fail(Status::data, "{}: .LMsino holds 32-bit whole numbers, but bin {} is {}",
           Outputs::final_name(path), i, values[i]);
    }
    counts[i] = static_cast<std::int32_t>(values[i]);
  }
  OutputFile(path).write(counts);
}

}  // namespace

void write_image(Hdf5File& file, const std::string& dataset, const Image& image) {
  Dimensions extents(image.grid.shape.rbegin(), image.grid.shape.rend());
  if (image.framed) extents.insert(extents.begin(), image.frames());
  file.write<float>(dataset, image.values, extents);
  if (image.has_spacing) write_grid(file, dataset, image.grid);
  if (!image.units.empty()) file.set(dataset, "units", image.units);
  if (image.frame_s > 0) file.set(dataset, "frame_duration_s", image.frame_s);
}

void write_bins(Hdf5File& file, const std::string& dataset, const Bins& bins) {
  file.write<float>(dataset, bins.values,
                    bins.framed ? Dimensions{bins.frames, bins.rows()} : Dimensions{bins.rows()});
  if (!file.has("/geometry")) write_geometry(file, bins.geometry);
}

void write_image(Outputs& outputs, const Location& location, const Image& image) {
  const Format format = format_to_write(location.path, Content::image);
  if (format == Format::hdf5) {
    write_hdf5_output(outputs, location, "image", {}, [&](Hdf5File& file) {
      write_image(file, location.object_or("/image"), image);
    });
  } else if (format == Format::nifti) {
    write_nifti(outputs.add(location.path), image,
                lower_case(location.path.extension().string()) == ".gz");
  } else if (format == Format::raw) {
    OutputFile(outputs.add(location.path)).write(image.values);
  } else {
    for_each_frame(
        outputs, location.path, image.values, image.frames(),
        [&](const Path& path, std::span<const float> values) {
          if (format == Format::png)
            return OutputFile(outputs.add(path)).write(draw_slices(image.grid, values).png);
          write_interfile_image(outputs, path, image.grid, values, image.units);
        });
  }
}

void write_bins(Outputs& outputs, const Location& location, const Bins& bins) {
  const Format format = format_to_write(location.path, Content::bins);
  if (format == Format::hdf5) {
    write_hdf5_output(outputs, location, "measurement", bins.geometry, [&](Hdf5File& file) {
      write_bins(file, location.object_or("/counts"), bins);
    });
    return;
  }
  const auto* sinogram = std::get_if<pet::Sinogram>(&bins.geometry);
  if (format == Format::interfile_sinogram && sinogram == nullptr) {
    fail(
        Status::usage,
        "{}: these counts are not known to be a sinogram; recko convert takes a header with --like",
        location.text());
  }
  for_each_frame(outputs, location.path, bins.values, bins.frames,
                 [&](const Path& path, std::span<const float> values) {
                   if (format == Format::lmsino) return write_lmsino(outputs.add(path), values);
                   write_interfile_sinogram(outputs, path, *sinogram, values);
                 });
}

void write_events(Outputs& outputs, const Location& location, const pet::Events& events,
                  const pet::Geometry& geometry) {
  format_to_write(location.path, Content::events);
  write_hdf5_output(outputs, location, "events", geometry, [&](Hdf5File& file) {
    write_hdf5_events(file, location.object_or("/events"), events);
    write_geometry(file, geometry);
  });
}

void write_matrix(Outputs& outputs, const Location& location, const Matrix& matrix) {
  const Format format = format_to_write(location.path, Content::matrix);
  if (format == Format::csr4) return write_csr4(outputs.add(location.path), matrix);
  if (format == Format::matrix_market)
    return write_matrix_market(outputs.add(location.path), matrix);
  write_hdf5_output(outputs, location, "matrix", matrix.geometry, [&](Hdf5File& file) {
    write_hdf5_matrix(file, location.object_or("/matrix"), matrix);
  });
}

}  // namespace recko::io
