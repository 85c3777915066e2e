#include "io/formats.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "io/interfile.hpp"
#include "io/text.hpp"

namespace recko::io {
namespace {

struct Ending {
  std::string_view text;
  Format format;
  std::optional<Content> content;  ///< Nothing for a format that holds any.
};

constexpr std::array<Ending, 12> endings{{{".h5", Format::hdf5, {}},
                                          {".hdf5", Format::hdf5, {}},
                                          {".csr4", Format::csr4, Content::matrix},
                                          {".mtx", Format::matrix_market, Content::matrix},
                                          {".hv", Format::interfile_image, Content::image},
                                          {".raw", Format::raw, Content::image},
                                          {".f32", Format::raw, Content::image},
                                          {".img", Format::raw, Content::image},
                                          {".bin", Format::raw, Content::image},
                                          {".png", Format::png, Content::image},
                                          {".hs", Format::interfile_sinogram, Content::bins},
                                          {".LMsino", Format::lmsino, Content::bins}}};

const Ending* ending_of(const Path& path) {
  const auto* found =
      std::ranges::find(endings, lower_case(path.extension().string()),
                        [](const Ending& ending) { return lower_case(ending.text); });
  return found == endings.end() ? nullptr : found;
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

/// The first line that is neither blank nor an Interfile comment, in lower case.
std::string first_line(const std::string& head) {
  std::string text = lower_case(without_mark(head));
  std::ranges::replace(text, '\r', '\n');
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty() && !line.starts_with(';')) return std::string(line);
  }
  return "";
}

}  // namespace

Location::Location(const std::string& text) : path(text) {
  const std::size_t mark = text.rfind(":/");
  std::error_code ignored;
  if (mark == std::string::npos || std::filesystem::exists(path, ignored)) return;
  path = text.substr(0, mark);
  object = text.substr(mark + 1);
}

Format format_of(const Path& path) {
  const InputFile file(path);
  const std::string head = file.head(65536);
  if (is_hdf5(file)) return Format::hdf5;
  if (head.starts_with("PCSR")) return Format::csr4;
  if (head.starts_with("\x89PNG")) return Format::png;
  const std::string line = first_line(head);
  if (line.starts_with("%%matrixmarket")) return Format::matrix_market;
  if (line.find("interfile") < 4 && line.find(":=") != std::string::npos) {
    return is_sinogram(InterfileHeader(path)) ? Format::interfile_sinogram
                                              : Format::interfile_image;
  }
  if (head.empty()) fail(Status::data, "{}: the file is empty", file.name());
  const Ending* ending = ending_of(path);
  if (ending != nullptr && (ending->format == Format::lmsino || ending->format == Format::raw))
    return ending->format;
  fail(Status::data,
       "{}: its format is unknown: it does not start as HDF5, .csr4 (PCSR), Matrix Market "
       "(%%MatrixMarket) or "
       "Interfile (!INTERFILE :=) do, and is not named .LMsino or .raw",
       file.name());
}

Content content_of(const Location& location) {
  const Format format = format_of(location.path);
  if (format != Format::hdf5)
    return std::ranges::find(endings, format, &Ending::format)->content.value_or(Content::image);
  const Hdf5File file(location.path, Hdf5File::Mode::read);
  if (location.object.empty()) {
    if (file.has("/image")) return Content::image;
    return file.has("/matrix") ? Content::matrix : Content::bins;
  }
  if (file.is_group(location.object)) return Content::matrix;
  return file.dimensions(location.object).size() >= 3 ? Content::image : Content::bins;
}

bool names_other_format(const Path& path) {
  const Ending* ending = ending_of(path);
  return ending != nullptr && ending->format != Format::hdf5;
}

Format format_to_write(const Path& path, Content content) {
  const Ending* ending = ending_of(path);
  if (ending != nullptr && ending->content.value_or(content) == content) return ending->format;
  std::vector<std::string_view> allowed;
  for (const Ending& other : endings) {
    if (other.content.value_or(content) == content) allowed.push_back(other.text);
  }
  constexpr std::array names{"an image", "a measurement", "a matrix"};
  fail(Status::usage, "{}: {} can be written as {}", path.string(),
       names[static_cast<int>(content)], fmt::join(allowed, ", "));
}

}  // namespace recko::io
