#include <fmt/core.h>

#include <algorithm>

#include "io/pet/formats.hpp"

namespace recko::io {
namespace {

Path frame_file(const Path& path, Index frame, Index frames) {
  if (frames == 1) return path;
  return path.parent_path() /
         fmt::format("{}-{:03}{}", path.stem().string(), frame, path.extension().string());
}

/// Calls write(location, values) for each frame.
template <class Write>
void for_each_frame(Outputs& outputs, const Location& location, std::span<const float> values,
                    Index frames, const Write& write) {
  const Index size = std::ssize(values) / frames;
  Location part = location;
  for (Index frame = 0; frame < frames; ++frame) {
    part.path = frame_file(location.path, frame, frames);
    write(part, std::vector(values.begin() + frame * size, values.begin() + (frame + 1) * size));
  }
  outputs.retire(location.path, files_of_frames(location.path, frames).outdated);
}

}  // namespace

void write_image(Outputs& outputs, const Location& location, const Image& image) {
  const Format& format = format_to_write(location.path, Content::image);
  if (!format.one_frame) return format.write_image(outputs, location, image);
  for_each_frame(outputs, location, image.values, image.frames(), [&](auto& to, auto values) {
    format.write_image(outputs, to,
                       {image.grid, std::move(values), false, image.has_spacing, image.units});
  });
}

void write_bins(Outputs& outputs, const Location& location, const Bins& bins) {
  const Format& format = format_to_write(location.path, Content::bins);
  if (!format.one_frame || bins.frames == 1) {
    format.write_bins(outputs, location, bins);  // A sinogram can be too large to copy.
    return outputs.retire(location.path, files_of_frames(location.path, 1).outdated);
  }
  for_each_frame(outputs, location, bins.values, bins.frames, [&](auto& to, auto values) {
    format.write_bins(outputs, to, {std::move(values), 1, false, bins.geometry});
  });
}

void write_events(Outputs& outputs, const Location& location, const pet::Events& events,
                  const pet::Geometry& geometry) {
  format_to_write(location.path, Content::events).write_events(outputs, location, events, geometry);
}

void write_matrix(Outputs& outputs, const Location& location, const Matrix& matrix) {
  format_to_write(location.path, Content::matrix).write_matrix(outputs, location, matrix);
}

OutputFiles files_of_frames(const Path& path, Index frames) {
  const Format* format = format_named(path);
  if (format == nullptr || !format->one_frame) return {{path}};
  const auto with_data = [data = format->written_data_file](const Path& file) {
    return data != nullptr ? std::vector{file, data(file)} : std::vector{file};
  };
  OutputFiles files;
  const auto outdate = [&](const Path& file) {
    const std::vector<Path> parts = with_data(file);
    const auto is_input = [](const Path& part) { return InputLedger::find(part).has_value(); };
    if (is_present(file) && std::ranges::none_of(parts, is_input))
      std::ranges::copy_if(parts, std::back_inserter(files.outdated), is_present);
  };
  for (Index frame = 0; frame < frames; ++frame)
    std::ranges::copy(with_data(frame_file(path, frame, frames)),
                      std::back_inserter(files.written));
  if (frames > 1) outdate(path);
  // A series of frames starts at 0, has at least two, and has no gaps.
  const auto numbered = [&](Index frame) { return frame_file(path, frame, 2); };
  Index earlier = 0;
  while (is_present(numbered(earlier))) ++earlier;
  for (Index frame = frames > 1 ? frames : 0; earlier > 1 && frame < earlier; ++frame)
    outdate(numbered(frame));
  return files;
}

}  // namespace recko::io
