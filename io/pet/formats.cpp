// The table of formats, and how a file finds its row.

#include "io/pet/formats.hpp"

#include <fmt/ranges.h>

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/pet/dicom/dicom.hpp"
#include "io/pet/images/sidecar.hpp"

namespace recko::io {

extern const Format hdf5_format, csr4_format, market_format, safir_format, siemens_format,
    bare_siemens_format, nifti_format, interfile_sinogram_format, interfile_image_format,
    raw_format, png_format, lmsino_format, castor_events_format, castor_scanner_format,
    event_table_format, crystal_map_format, petsird_format, gate_tree_format, gate_text_format,
    dicom_format, mmr_components_format, siemens_sinogram_format, sinogram_list_format,
    image_list_format;

namespace {

/// The first that recognises a file has it.
constexpr std::array formats{&hdf5_format,
                             &csr4_format,
                             &market_format,
                             &safir_format,
                             &petsird_format,
                             &gate_tree_format,
                             &siemens_format,
                             &mmr_components_format,
                             &siemens_sinogram_format,
                             &sinogram_list_format,
                             &image_list_format,
                             &bare_siemens_format,
                             &nifti_format,
                             &interfile_sinogram_format,
                             &interfile_image_format,
                             &dicom_format,
                             &raw_format,
                             &png_format,
                             &lmsino_format,
                             &castor_events_format,
                             &castor_scanner_format,
                             &gate_text_format,
                             &event_table_format,
                             &crystal_map_format};

const Format* by_ending(const Path& path) {
  const std::string name = lower_case(path.filename().string());
  for (const Format* format : formats) {
    for (const std::string_view ending : split(format->endings, ' ')) {
      if (!ending.empty() && name.ends_with(lower_case(ending))) return format;
    }
  }
  return nullptr;
}

bool is_written(const Format& format) {
  return format.write_image != nullptr || format.write_bins != nullptr ||
         format.write_matrix != nullptr || format.write_events != nullptr;
}

bool is_interfile(std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty() && !line.starts_with(';'))
      return line.find("interfile") < 4 && line.find(":=") != std::string::npos;
  }
  return false;
}

/// Their headers start with their own length, 348.
bool is_half_of_analyze_pair(const Path& path) {
  const Path header = Path(path).replace_extension(".hdr");
  std::error_code ignored;
  if ((path != header && path.extension() != ".img") ||
      !std::filesystem::is_regular_file(header, ignored))
    return false;
  const std::string start = InputFile(header).head(4);
  return start == std::string("\x5c\x01\0\0", 4) || start == std::string("\0\0\x01\x5c", 4);
}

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

const Format* known_format_of(const Path& path) {
  if (is_folder(path) && !dicom_files(path).empty()) return &dicom_format;
  const InputFile file(path);
  FileStart start{path, file.head(32), start_as_text(file)};
  if (is_interfile(start.text)) start.interfile.emplace(path);
  for (const Format* format : formats) {
    if (format->recognises != nullptr && format->recognises(start)) return format;
  }
  if (is_half_of_analyze_pair(path))
    fail(Status::data,
         "{}: it is half of an Analyze or NIfTI pair, .hdr and .img; save the image as one .nii",
         path.string());
  const Format* format = by_ending(path);
  return format != nullptr && format->recognises == nullptr ? format : nullptr;
}

const Format& format_of(const Path& path) {
  if (const Format* format = known_format_of(path)) return *format;
  fail(Status::data,
       "{}: its format is unknown: it does not start as HDF5, NIfTI, DICOM, .csr4 (PCSR), Matrix "
       "Market "
       "(%%MatrixMarket), Interfile (!INTERFILE :=), PETSIRD, SAFIR, or GATE's or CASToR's files "
       "do, and is not "
       "named .LMsino, .raw, .l, .txt or .csv",
       path.string());
}

const Format* format_named(const Path& path) {
  const Format* format = by_ending(path);
  return format != nullptr && is_written(*format) ? format : nullptr;
}

bool names_other_format(const Path& path) {
  const Format* format = format_named(path);
  return format != nullptr && format->content;
}

const Format& format_to_write(const Path& path, Content content) {
  const auto fits = [&](const Format& entry) {
    return is_written(entry) && entry.content.value_or(content) == content;
  };
  if (const Format* entry = by_ending(path); entry != nullptr && fits(*entry)) {
    if (entry->is_dicom) require_dicom(path);
    return *entry;
  }
  std::vector<std::string_view> allowed;
  for (const Format* entry : formats) {
    if (fits(*entry)) std::ranges::copy(split(entry->endings, ' '), std::back_inserter(allowed));
  }
  constexpr std::array names{"an image", "a measurement", "a matrix",
                             "events",   "a scanner",     "a normalisation"};
  fail(Status::usage, "{}: {} can be written as {}", path.string(),
       names[static_cast<int>(content)], fmt::join(allowed, ", "));
}

void write_image(Outputs& outputs, const Location& location, const Image& image) {
  const Format& format = format_to_write(location.path, Content::image);
  if (!format.one_frame || format.takes_frames) return format.write_image(outputs, location, image);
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

OutputFiles files_of_image(const Path& path, Index frames, Index slices) {
  const Format* format = format_named(path);
  if (format == &dicom_format) return files_of_slices(path, frames * slices);
  return format == &nifti_format ? files_of_nifti(path) : files_of_frames(path, frames);
}

ScanNotes read_notes(const Location& location) {
  const Format* format = is_present(location.path) ? known_format_of(location.path) : nullptr;
  return format != nullptr && format->read_notes != nullptr ? format->read_notes(location)
                                                            : ScanNotes();
}

OutputFiles files_of_frames(const Path& path, Index frames) {
  const Format* format = format_named(path);
  if (format == nullptr || !format->one_frame) return {{path}};
  const auto with_data = [data = format->written_data_file](const Path& file) {
    std::vector parts{file};
    if (data != nullptr) parts.push_back(data(file));
    return parts;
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
