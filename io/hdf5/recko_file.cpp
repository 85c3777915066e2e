#include "io/hdf5/recko_file.hpp"

#include "core/base/error.hpp"
#include "io/files/text.hpp"

namespace recko::io {
namespace {

/// A group is replaced only if it is one matrix or one list of events.
void refuse_mixed_group(const Hdf5File& file, const std::string& object) {
  if (!file.is_group(object)) return;
  if (object == "/" || (!file.has(object + "/indptr") && !file.has(object + "/crystal1"))) {
    fail(Status::usage, "{}: {} is a group of other data; name something within it", file.name(),
         object);
  }
}

}  // namespace

std::vector<double> read_reals(const Hdf5File& file, const std::string& object,
                               const std::string& name, Index count) {
  const auto values = file.numbers(object, name);
  if (!values)
    fail(Status::data, "{}: {} has no attribute {} of numbers", file.name(), object, name);
  if (count >= 0 && std::ssize(*values) != count) {
    fail(Status::data, "{}: the attribute {} of {} has {} values, not {}", file.name(), name,
         object, values->size(), count);
  }
  return *values;
}

const char* program_version() { return RECKO_VERSION; }

void stamp(Hdf5File& file, const std::string& content) {
  file.set("/", "program", "recko");
  file.set("/", "program_version", program_version());
  file.set("/", "format_version", format_version);
  file.set("/", "content", content);
}

void check_format_version(const Hdf5File& file) {
  if (file.text("/", "program") != "recko") return;
  const Index version = read_integers(file, "/", "format_version", 1)[0];
  if (version > format_version) {
    fail(Status::data,
         "{}: it has format version {}, and this recko reads up to {}; use a newer recko",
         file.name(), version, format_version);
  }
}

std::vector<Index> read_integers(const Hdf5File& file, const std::string& object,
                                 const std::string& name, Index count) {
  std::vector<Index> integers;
  for (const double value : read_reals(file, object, name, count)) {
    if (value != std::floor(value) || std::abs(value) > 0x1p53) {
      fail(Status::data, "{}: the attribute {} of {} must hold whole numbers, not {}", file.name(),
           name, object, value);
    }
    integers.push_back(static_cast<Index>(value));
  }
  return integers;
}

void write_grid(Hdf5File& file, const std::string& object, const Grid& grid) {
  file.set(object, "voxel_size_mm", grid.voxel_mm);
  file.set(object, "origin_mm", grid.origin_mm);
}

std::optional<Grid> read_grid(const Hdf5File& file, const std::string& object, const Shape& shape) {
  const auto point = [&](const char* name) {
    const auto values = read_reals(file, object, name, 3);
    return Point{values[0], values[1], values[2]};
  };
  if (!file.numbers(object, "voxel_size_mm")) return std::nullopt;
  Grid grid = Grid::centred(shape, point("voxel_size_mm"));
  if (file.numbers(object, "origin_mm"))
    grid.origin_mm = point("origin_mm");
  else if (file.numbers(object, "origin"))
    fail(Status::data, "{}: {} has the attribute origin; name it origin_mm", file.name(), object);
  if (!grid.valid()) {
    fail(Status::data, "{}: {} has an impossible shape, voxel_size_mm or origin_mm", file.name(),
         object);
  }
  return grid;
}

std::string written_by() {
  return fmt::format("recko {}, format version {}", program_version(), format_version);
}

bool names_hdf5(const Path& path) {
  const std::string ending = lower_case(path.extension().string());
  return ending == ".h5" || ending == ".hdf5";
}

void require_addable(const Location& location) {
  if (location.object.empty()) return;
  if (!names_hdf5(location.path))
    fail(Status::usage, "{}: only an HDF5 file is written in named parts", location.text());
  if (!is_present(location.path)) return;
  const bool was_input = InputLedger::find(location.path).has_value();
  refuse_mixed_group({location.path, Hdf5File::Mode::read}, location.object);
  if (!was_input) InputLedger::release(location.path);
}

void write_hdf5_output(Outputs& outputs, const Location& location, const std::string& content,
                       const std::function<void(Hdf5File&)>& write) {
  require_addable(location);
  const bool adds = !location.object.empty() && is_present(location.path);
  Hdf5File file(adds ? outputs.add_copy(location.path) : outputs.add(location.path),
                adds ? Hdf5File::Mode::update : Hdf5File::Mode::create);
  if (!adds) stamp(file, content);
  if (adds && file.has(location.object)) {
    outputs.require_replaceable(location.text());
    file.remove(location.object);
  }
  write(file);
  file.close();
}

}  // namespace recko::io
