#include "tests/fuzz/target.hpp"

#include <cstdlib>

#include "core/base/status.hpp"

namespace recko::fuzz {
namespace {

struct Folder {
  std::string path = std::filesystem::temp_directory_path() / "recko-fuzz-XXXXXX";

  Folder() { require(mkdtemp(path.data()) != nullptr, "a temporary folder can be made"); }
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path.c_str(), ignored);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
};

}  // namespace

std::vector<Target> all_targets() {
  std::vector<Target> all;
  const auto add = [&](const std::vector<Target>& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  add(text_targets());
  add(pet_targets());
  add(scanner_targets());
#if defined(RECKO_WITH_SOLVE)
  add(solve_targets());
#endif
#if defined(RECKO_WITH_TRACKS)
  add(tracks_targets());
#endif
  return all;
}

bool accepts(const Target& target, const std::string& bytes) {
  try {
    target.read(bytes);
    return true;
  } catch (const Error& error) {
    const std::string message = error.what();
    require(error.status() == Status::data || error.status() == Status::usage,
            "a refusal has status 2 or 3: " + message);
    require(message.find(scratch("").parent_path().string()) != std::string::npos,
            "a refusal names the file: " + message);
    require(message.size() < 5000 && message.find('\n') == std::string::npos,
            "a refusal is one short line: " + message);
    return false;
  }
}

void require(bool condition, const std::string& what) {
  if (!condition) throw std::logic_error("this does not hold: " + what);
}

io::Path scratch(const std::string& name) {
  static const Folder folder;
  return io::Path(folder.path) / name;
}

io::Path save(const std::string& name, std::string_view bytes) {
  io::Path path = scratch(name);
  std::filesystem::remove(path);  // Cutting an old file short would make some file systems flush.
  io::OutputFile(path).write(bytes);
  return path;
}

std::pair<std::string, std::string> split_files(const std::string& bytes) {
  const std::size_t end = bytes.find(between_files);
  return {bytes.substr(0, end), end != bytes.npos ? bytes.substr(end + between_files.size()) : ""};
}

std::string load(const io::Path& path) {
  const io::InputFile file(path);
  return file.head(file.size());
}

}  // namespace recko::fuzz
