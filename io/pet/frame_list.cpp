// STIR's "Multi" header, which lists the Interfile headers of a series of frames.

#include "core/base/error.hpp"
#include "io/files/memory.hpp"
#include "io/files/text.hpp"
#include "io/pet/formats.hpp"

namespace recko::io {

extern const Format interfile_sinogram_format, interfile_image_format;

namespace {

std::vector<Path> frames_listed_in(const Path& path) {
  const InterfileHeader header(path);
  const Index count = header.integer("total number of data sets");
  if (count < 1 || count > 4096)
    header.refuse("total number of data sets", "must be from 1 to 4096");
  std::vector<Path> files;
  for (Index i = 1; i <= count; ++i) files.push_back(header.existing_path(indexed("data set", i)));
  return files;
}

bool lists(const FileStart& start, const Format& format) {
  const auto words = split(trimmed(start.text).substr(0, trimmed(start.text).find(":=")), '\n');
  if (words.empty() || words.back() != "multi") return false;
  const Path first = frames_listed_in(start.path)[0];
  return format.recognises({first, "", "", InterfileHeader(first)});
}

ScanNotes notes_of_list(const Location& location) {
  const std::vector<Path> files = frames_listed_in(location.path);
  ScanNotes notes = InterfileHeader(files[0]).notes();
  for (const Path& file : std::span(files).subspan(1))
    std::ranges::copy(InterfileHeader(file).notes().frames, std::back_inserter(notes.frames));
  return notes;
}

template <class Read, class Alike>
auto joined_frames(const Location& location, const Read& read, const Alike& are_alike) {
  const std::vector<Path> files = frames_listed_in(location.path);
  auto all = read(files[0].string());
  require_memory(4 * static_cast<double>(all.values.size() * files.size()), location.text());
  all.values.reserve(all.values.size() * files.size());
  for (const Path& file : std::span(files).subspan(1)) {
    const auto more = read(file.string());
    if (!are_alike(all, more))
      fail(Status::data, "{}: {} has another geometry than {}", location.text(), file.string(),
           files[0].string());
    all.values.insert(all.values.end(), more.values.begin(), more.values.end());
  }
  all.framed = true;
  return all;
}

Bins read_listed_sinograms(const Location& location, const std::string& usual) {
  Bins bins = joined_frames(
      location, [&](const Location& in) { return interfile_sinogram_format.read_bins(in, usual); },
      [](const Bins& a, const Bins& b) { return a.geometry == b.geometry; });
  bins.frames = std::ssize(bins.values) / pet::rows_of(bins.geometry);
  return bins;
}

Image read_listed_images(const Location& location, const std::optional<Grid>& expected) {
  Image image = joined_frames(
      location, [&](const Location& in) { return interfile_image_format.read_image(in, expected); },
      [](const Image& a, const Image& b) { return a.grid.matches(b.grid); });
  image.notes.scan.frames = timed_frames(notes_of_list(location));
  return image;
}

void note_listed_frames(const Path& path) {
  for (const Path& file : frames_listed_in(path))
    InputLedger::note(InterfileHeader(file).data_path());
}

}  // namespace

extern const Format sinogram_list_format{
    .name = "list of Interfile sinograms",
    .content = Content::bins,
    .recognises = [](auto& start) { return lists(start, interfile_sinogram_format); },
    .read_bins = read_listed_sinograms,
    .read_geometry =
        [](auto& path) {
          return interfile_sinogram_format.read_geometry(frames_listed_in(path)[0]);
        },
    .read_notes = notes_of_list,
    .note_parts = note_listed_frames};

extern const Format image_list_format{
    .name = "list of Interfile images",
    .content = Content::image,
    .recognises = [](auto& start) { return lists(start, interfile_image_format); },
    .read_image = read_listed_images,
    .note_parts = note_listed_frames};

}  // namespace recko::io
