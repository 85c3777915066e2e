#include "io/pet/common/frame_files.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "io/files/text.hpp"

namespace recko::io {

Path frame_file(const Path& path, Index frame, Index frames) {
  if (frames == 1) return path;
  return path.parent_path() /
         fmt::format("{}-{:03}{}", path.stem().string(), frame, path.extension().string());
}

Path interfile_data_file(const Path& header) {
  Path data =
      Path(header).replace_extension(lower_case(header.string()).ends_with('v') ? ".v" : ".s");
  const std::string name = data.filename();
  // Readers trim a value, cut it at a comment, and in STIR expand ${NAME}.
  if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; }) || name.starts_with(' ') ||
      (' ' + name).find(" ;") != std::string::npos || name.find("${") != std::string::npos) {
    fail(Status::usage,
         "{}: an Interfile header cannot name this file, whose name must not start with a space or "
         "\";\", nor have \" ;\", \"${{\", a tab or a line break",
         excerpt(name));
  }
  return data;
}

OutputFiles files_of_frames(const Path& path, Index frames) {
  const std::string ending = lower_case(path.extension().string());
  const bool paired = ending == ".hv" || ending == ".hs";
  if (!paired && ending != ".png" && ending != ".lmsino") return {{path}};
  const auto with_data = [&](const Path& file) {
    return paired ? std::vector{file, interfile_data_file(file)} : std::vector{file};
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
