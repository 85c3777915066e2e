// recko's own format, which holds any content.

#include "core/base/error.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/pet/events/event_formats.hpp"
#include "io/pet/formats.hpp"
#include "io/pet/images/sidecar.hpp"
#include "io/pet/matrices/matrix_hdf5.hpp"

namespace recko::io {
namespace {

/// For an image that has no notes of its own.
ImageNotes notes_of_frames(const Hdf5File& file) {
  ImageNotes notes;
  if (file.text("/", "content") != "result" || !file.has("/frames/duration_s")) return notes;
  const auto starts = file.read<double>("/frames/start_s");
  const auto durations = file.read<double>("/frames/duration_s");
  for (std::size_t i = 0; i < std::min(starts.size(), durations.size()); ++i)
    notes.scan.frames.push_back({starts[i], durations[i]});
  return notes;
}

Image read_hdf5_image(const Location& location, const std::optional<Grid>& expected) {
  const Hdf5File file(location.path, Hdf5File::Mode::read);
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
  const auto fields = file.text(dataset, "bids");
  return {grid.value_or(Grid::centred(shape, {1, 1, 1})),
          file.read<float>(dataset),
          framed,
          grid.has_value(),
          units,
          seconds.empty() ? 0 : seconds[0],
          false,
          fields ? from_bids(*fields, file.name()) : notes_of_frames(file)};
}

Bins read_hdf5_bins(const Location& location, const std::string& usual) {
  const Hdf5File file(location.path, Hdf5File::Mode::read);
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

/// A file has one scanner. It may change only if nothing else in the file could rely on it. If it
/// is the same its group stays, with whatever the user has added there.
void make_way_for(const Outputs& outputs, Hdf5File& file, const pet::Geometry& geometry) {
  if (std::holds_alternative<std::monostate>(geometry) || !file.has("/geometry") ||
      read_geometry(file) == geometry)
    return;
  const auto is_other = [](const std::string& name) { return !name.starts_with("/geometry/"); };
  if (std::ranges::any_of(file.datasets(), is_other)) {
    fail(Status::data, "{}: it holds data of another scanner; write to a file of its own",
         file.name());
  }
  outputs.require_replaceable(file.name() + ":/geometry");
  file.remove("/geometry");
}

}  // namespace

void write_image(Hdf5File& file, const std::string& dataset, const Image& image) {
  Dimensions extents(image.grid.shape.rbegin(), image.grid.shape.rend());
  if (image.framed) extents.insert(extents.begin(), image.frames());
  file.write<float>(dataset, image.values, extents);
  if (image.has_spacing) write_grid(file, dataset, image.grid);
  if (!image.units.empty()) file.set(dataset, "units", image.units);
  if (image.frame_s > 0) file.set(dataset, "frame_duration_s", image.frame_s);
  if (to_bids(image.notes, "") != to_bids({}, ""))
    file.set(dataset, "bids", to_bids(image.notes, image.units));
}

void write_bins(Hdf5File& file, const std::string& dataset, const Bins& bins) {
  file.write<float>(dataset, bins.values,
                    bins.framed ? Dimensions{bins.frames, bins.rows()} : Dimensions{bins.rows()});
  write_geometry(file, bins.geometry);
}

extern const Format hdf5_format{
    .name = "HDF5",
    .content = {},
    .endings = ".h5 .hdf5",
    .recognises = [](auto& start) { return is_hdf5(start.path); },
    .read_image = read_hdf5_image,
    .read_bins = read_hdf5_bins,
    .read_matrix = [](auto& in) { return read_hdf5_matrix(in.path, in.object_or("/matrix")); },
    .read_events =
        [](auto& in, auto*, auto& chunks) {
          return read_hdf5_events({in.path, Hdf5File::Mode::read}, in.object_or("/events"), chunks);
        },
    .read_geometry = [](auto& path) { return read_geometry(Hdf5File(path, Hdf5File::Mode::read)); },
    .read_notes =
        [](auto& in) {
          return read_hdf5_notes({in.path, Hdf5File::Mode::read}, in.object_or("/events"));
        },
    .write_image =
        [](auto& outputs, auto& to, auto& image) {
          write_hdf5_output(outputs, to, "image", [&](Hdf5File& file) {
            write_image(file, to.object_or("/image"), image);
          });
        },
    .write_bins =
        [](auto& outputs, auto& to, auto& bins) {
          write_hdf5_output(outputs, to, "measurement", [&](Hdf5File& file) {
            make_way_for(outputs, file, bins.geometry);
            write_bins(file, to.object_or("/counts"), bins);
          });
        },
    .write_matrix =
        [](auto& outputs, auto& to, auto& matrix) {
          write_hdf5_output(outputs, to, "matrix", [&](Hdf5File& file) {
            make_way_for(outputs, file, matrix.geometry);
            write_hdf5_matrix(file, to.object_or("/matrix"), matrix);
          });
        },
    .write_events =
        [](auto& outputs, auto& to, auto& events, auto& geometry) {
          write_hdf5_output(outputs, to, "events", [&](Hdf5File& file) {
            make_way_for(outputs, file, geometry);
            write_hdf5_events(file, to.object_or("/events"), events);
            write_geometry(file, geometry);
          });
        },
    .has_own_crystals = true};

}  // namespace recko::io
