#include "io/pet/formats.hpp"

#include <fmt/ranges.h>

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/pet/events/event_formats.hpp"
#include "io/pet/events/event_table.hpp"
#include "io/pet/images/nifti.hpp"
#include "io/pet/interfile/interfile.hpp"

namespace recko::io {
namespace {

struct Known {
  Format format;
  const char* name;
  std::optional<Content> content;  ///< Nothing for a format that holds any.
  std::string_view endings;        ///< Those that it is written with, or known by.
  bool written;
  bool has_header;
};

constexpr std::array<Known, 16> known_formats{
    {{Format::hdf5, "HDF5", {}, ".h5 .hdf5", true, true},
     {Format::csr4, "PCSR (.csr4)", Content::matrix, ".csr4", true, true},
     {Format::matrix_market, "Matrix Market", Content::matrix, ".mtx", true, true},
     {Format::nifti, "NIfTI", Content::image, ".nii .nii.gz", true, true},
     {Format::interfile_image, "Interfile image", Content::image, ".hv", true, true},
     {Format::raw, "raw float32", Content::image, ".raw .f32 .img .bin", true, false},
     {Format::png, "PNG", Content::image, ".png", true, true},
     {Format::interfile_sinogram, "Interfile sinogram", Content::bins, ".hs", true, true},
     {Format::lmsino, ".LMsino", Content::bins, ".LMsino", true, false},
     {Format::safir, "SAFIR list mode", Content::events, "", false, true},
     {Format::siemens_header, "Siemens 32-bit list mode", Content::events, "", false, true},
     {Format::siemens_words, "Siemens 32-bit list mode, taken to be from an mMR", Content::events,
      ".l .bf", false, false},
     {Format::castor_events, "CASToR data", Content::events, "", false, true},
     {Format::castor_scanner, "CASToR scanner", Content::scanner, "", false, true},
     {Format::event_table, "table of events", Content::events, "", false, true},
     {Format::crystal_map, "table of crystals", Content::scanner, ".txt .csv .tsv", false, false}}};

const Known& entry_of(Format format) {
  return *std::ranges::find(known_formats, format, &Known::format);
}

const Known* by_ending(const Path& path) {
  const std::string name = lower_case(path.filename().string());
  for (const Known& entry : known_formats) {
    for (const std::string_view ending : split(entry.endings, ' ')) {
      if (!ending.empty() && name.ends_with(lower_case(ending))) return &entry;
    }
  }
  return nullptr;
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

/// Whether a line of the text gives this CASToR key, which is in lower case, a value.
bool has_castor_key(std::string_view text, std::string_view key) {
  return std::ranges::any_of(split(text, '\n'), [&](std::string_view line) {
    const auto parts = split(line, ':');
    return parts.size() > 1 && parts[0] == key;
  });
}

/// The signature may follow a block of the user's, such as MATLAB's.
bool is_hdf5(const InputFile& file) {
  std::string signature(8, '\0');
  for (Index offset = 0; offset + 8 <= file.size(); offset = std::max<Index>(512, 2 * offset)) {
    file.read(offset, std::span(signature));
    if (signature == "\x89HDF\r\n\x1a\n") return true;
  }
  return false;
}

std::optional<Format> format_of_text(const Path& path, const std::string& head) {
  std::string text = lower_case(without_mark(head));
  std::ranges::replace(text, '\r', '\n');
  const auto lines = split(text, '\n');
  const auto first = std::ranges::find_if(
      lines, [](std::string_view line) { return !line.empty() && !line.starts_with(';'); });
  if (first == lines.end()) return std::nullopt;
  if (first->starts_with("%%matrixmarket")) return Format::matrix_market;
  if (first->find("interfile") < 4 && first->find(":=") != std::string::npos) {
    const InterfileHeader header(path);
    if (is_siemens_list_mode(header)) return Format::siemens_header;
    return is_sinogram(header) ? Format::interfile_sinogram : Format::interfile_image;
  }
  if (has_castor_key(text, "data filename") || has_castor_key(text, "data mode"))
    return Format::castor_events;
  if (has_castor_key(text, "number of elements")) return Format::castor_scanner;
  return std::nullopt;
}

}  // namespace

Location::Location(const std::string& text) : path(text) {
  const std::size_t mark = text.rfind(":/");
  std::error_code ignored;
  if (mark == std::string::npos || std::filesystem::exists(path, ignored)) return;
  path = text.substr(0, mark);
  object = text.substr(mark + 1);
}

std::optional<Format> known_format_of(const Path& path) {
  const InputFile file(path);
  const std::string head = file.head(65536);
  if (head.empty()) fail(Status::data, "{}: the file is empty", file.name());
  if (is_hdf5(file)) return Format::hdf5;
  if (head.starts_with("PCSR")) return Format::csr4;
  if (head.starts_with("\x89PNG")) return Format::png;
  if (head.starts_with("SAFIR CListModeData") || head.starts_with("MUPET CListModeData"))
    return Format::safir;
  if (is_nifti(path)) return Format::nifti;
  if (const auto format = format_of_text(path, head)) return format;
  if (is_half_of_analyze_pair(path))
    fail(Status::data,
         "{}: it is half of an Analyze or NIfTI pair, .hdr and .img; save the image as one .nii",
         file.name());
  const Known* entry = by_ending(path);
  if ((entry == nullptr || entry->format == Format::crystal_map) && is_event_table(path))
    return Format::event_table;
  return entry != nullptr && !entry->has_header ? std::optional(entry->format) : std::nullopt;
}

Format format_of(const Path& path) {
  if (const auto format = known_format_of(path)) return *format;
  fail(Status::data,
       "{}: its format is unknown: it does not start as HDF5, NIfTI, .csr4 (PCSR), Matrix Market "
       "(%%MatrixMarket), Interfile (!INTERFILE :=), SAFIR or CASToR's headers do, and is not "
       "named .LMsino, .raw, .l, .txt or .csv",
       path.string());
}

void note_as_input(const Location& location) {
  InputLedger::note(location.path);
  try {
    const auto format = known_format_of(location.path);
    if (format == Format::interfile_image || format == Format::interfile_sinogram ||
        format == Format::siemens_header)
      InputLedger::note(InterfileHeader(location.path).data_path());
    if (format == Format::castor_events || format == Format::castor_scanner)
      note_castor_files(location.path, format == Format::castor_events);
  } catch (const Error&) {
    return;  // Whoever needs the file will say what is wrong with it.
  }
}

const char* format_name(Format format) { return entry_of(format).name; }

Content content_of(const Location& location) {
  if (const auto content = entry_of(format_of(location.path)).content) return *content;
  const Hdf5File file(location.path, Hdf5File::Mode::read);
  if (location.object.empty()) {
    if (file.has("/image")) return Content::image;
    if (file.has("/events")) return Content::events;
    return file.has("/matrix") ? Content::matrix : Content::bins;
  }
  if (file.is_group(location.object))
    return file.has(location.object + "/crystal1") ? Content::events : Content::matrix;
  return file.dimensions(location.object).size() >= 3 ? Content::image : Content::bins;
}

bool names_other_format(const Path& path) {
  const Known* entry = by_ending(path);
  return entry != nullptr && entry->written && entry->format != Format::hdf5;
}

Format format_to_write(const Path& path, Content content) {
  const auto fits = [&](const Known& entry) {
    return entry.written && entry.content.value_or(content) == content;
  };
  if (const Known* entry = by_ending(path); entry != nullptr && fits(*entry)) return entry->format;
  std::vector<std::string_view> allowed;
  for (const Known& entry : known_formats) {
    if (fits(entry)) std::ranges::copy(split(entry.endings, ' '), std::back_inserter(allowed));
  }
  constexpr std::array names{"an image", "a measurement", "a matrix", "events", "a scanner"};
  fail(Status::usage, "{}: {} can be written as {}", path.string(),
       names[static_cast<int>(content)], fmt::join(allowed, ", "));
}

}  // namespace recko::io
