#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/pet/dicom/dicom.hpp"

namespace recko::io {
namespace {

/// A file that is named so counts even without its mark, so that its damage is noticed.
bool is_dicom_file(const Path& path) {
  const std::string name = lower_case(path.filename().string());
  if (name.starts_with('.') || name == "dicomdir" || name.find(".partial-") != std::string::npos)
    return false;
  const std::string start = InputFile(path).head(132);
  return (start.size() == 132 && start.ends_with("DICM")) || name.ends_with(".dcm") ||
         name.ends_with(".ima");
}

}  // namespace

std::vector<Path> dicom_files(const Path& path) {
  if (!is_folder(path)) return is_dicom_file(path) ? std::vector{path} : std::vector<Path>();
  std::vector<Path> files;
  std::error_code error;
  Index seen = 0;
  for (std::filesystem::recursive_directory_iterator entry(path, error), end;
       !error && entry != end; entry.increment(error)) {
    if (++seen > 200'000)
      fail(Status::data, "{}: a folder of DICOM files may have at most 200,000", path.string());
    if (std::error_code ignored; entry->is_regular_file(ignored) && is_dicom_file(*entry))
      files.push_back(*entry);
  }
  if (error) fail_on(path, "list it", error.value());
  std::ranges::sort(files);
  return files;
}

OutputFiles files_of_slices(const Path& folder, Index slices) {
  const auto name = [&](Index slice) { return folder / fmt::format("recko-{:05}.dcm", slice + 1); };
  OutputFiles files;
  for (Index slice = 0; slice < slices; ++slice) files.written.push_back(name(slice));
  for (Index slice = slices; is_present(name(slice)); ++slice)
    files.outdated.push_back(name(slice));
  return files;
}

extern const Format dicom_format{
    .name = "DICOM series",
    .content = Content::image,
    .endings = ".dcm",
    .recognises = [](auto& start) { return !dicom_files(start.path).empty(); },
    .read_image = [](auto& in, auto&) { return read_dicom(in.path); },
    .read_notes = [](auto& in) { return read_dicom_notes(in.path); },
    .write_image = write_dicom,
    .has_affine = true,
    .is_dicom = true};

}  // namespace recko::io
