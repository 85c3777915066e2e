#include "io/recko_file.hpp"

#include "core/base/error.hpp"

namespace recko::io {
namespace {

constexpr const char* group = "/geometry";

/// A `count` of -1 allows any.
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

// Each list names the attributes once, for both writing and reading.
using pet::Scanner;
using pet::Sinogram;

template <class S, class Visit>
void for_each_sinogram_field(S& sinogram, const Visit& visit) {
  visit("views", sinogram.views);
  visit("tangential_positions", sinogram.tangential_positions);
  visit("view_is_slower", sinogram.view_is_slower);
  visit("rings", sinogram.rings);
  visit("crystals_per_ring", sinogram.crystals_per_ring);
  visit("radius_mm", sinogram.radius_mm);
  visit("ring_spacing_mm", sinogram.ring_spacing_mm);
  visit("view_offset_rad", sinogram.view_offset_rad);
  visit("arc_corrected", sinogram.arc_corrected);
  visit("bin_size_mm", sinogram.bin_size_mm);
}

constexpr std::array segment_fields{
    std::pair{"min_ring_difference", &Sinogram::Segment::min_ring_difference},
    std::pair{"max_ring_difference", &Sinogram::Segment::max_ring_difference},
    std::pair{"axial_positions", &Sinogram::Segment::axial_positions}};

constexpr std::array layer_fields{
    std::pair{"radius_mm", &Scanner::Layer::radius_mm},
    std::pair{"depth_mm", &Scanner::Layer::depth_mm},
    std::pair{"width_mm", &Scanner::Layer::width_mm},
    std::pair{"height_mm", &Scanner::Layer::height_mm},
    std::pair{"attenuation_per_mm", &Scanner::Layer::attenuation_per_mm}};

template <class Record, class Value, std::size_t N>
void write_columns(Hdf5File& file, const std::vector<Record>& records,
                   const std::array<std::pair<const char*, Value Record::*>, N>& fields) {
  for (const auto& [name, field] : fields) {
    std::vector<Value> column(records.size());
    for (std::size_t i = 0; i < records.size(); ++i) column[i] = records[i].*field;
    file.set(group, name, std::span<const Value>(column));
  }
}

Sinogram read_sinogram(const Hdf5File& file) {
  Sinogram sinogram;
  for_each_sinogram_field(sinogram, [&]<class T>(const char* name, T& value) {
    if constexpr (std::is_same_v<T, double>) {
      value = read_reals(file, group, name, 1)[0];
    } else {
      value = static_cast<T>(read_integers(file, group, name, 1)[0]);
    }
  });
  sinogram.segments.resize(read_reals(file, group, segment_fields[0].first, -1).size());
  for (const auto& [name, field] : segment_fields) {
    const auto column = read_integers(file, group, name, std::ssize(sinogram.segments));
    for (std::size_t i = 0; i < column.size(); ++i) sinogram.segments[i].*field = column[i];
  }
  if (!sinogram.valid())
    fail(Status::data, "{}: {} does not describe a possible sinogram", file.name(), group);
  return sinogram;
}

Scanner read_scanner(const Hdf5File& file) {
  Scanner scanner{
      std::vector<Scanner::Layer>(read_reals(file, group, layer_fields[0].first, -1).size()),
      read_integers(file, group, "modules", 1)[0], read_reals(file, group, "crystal_gaps_mm", -1),
      read_reals(file, group, "ring_gaps_mm", -1),
      read_integers(file, group, "min_module_distance", 1)[0]};
  for (const auto& [name, field] : layer_fields) {
    const auto column = read_reals(file, group, name, std::ssize(scanner.layers));
    for (std::size_t i = 0; i < column.size(); ++i) scanner.layers[i].*field = column[i];
  }
  if (!scanner.valid())
    fail(Status::data, "{}: {} does not describe a possible scanner", file.name(), group);
  return scanner;
}

}  // namespace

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
  if (file.numbers(object, "origin_mm")) grid.origin_mm = point("origin_mm");
  if (!grid.valid()) {
    fail(Status::data, "{}: {} has an impossible shape, voxel_size_mm or origin_mm", file.name(),
         object);
  }
  return grid;
}

void write_geometry(Hdf5File& file, const pet::Geometry& geometry) {
  if (const auto* sinogram = std::get_if<Sinogram>(&geometry)) {
    file.set(group, "kind", "sinogram");
    for_each_sinogram_field(*sinogram, [&]<class T>(const char* name, const T& value) {
      file.set(group, name, std::conditional_t<std::is_same_v<T, double>, double, Index>(value));
    });
    write_columns(file, sinogram->segments, segment_fields);
  } else if (const auto* scanner = std::get_if<Scanner>(&geometry)) {
    file.set(group, "kind", "modules");
    file.set(group, "modules", scanner->modules);
    file.set(group, "crystal_gaps_mm", scanner->crystal_gaps_mm);
    file.set(group, "ring_gaps_mm", scanner->ring_gaps_mm);
    file.set(group, "min_module_distance", scanner->min_module_distance);
    write_columns(file, scanner->layers, layer_fields);
  }
}

pet::Geometry read_geometry(const Hdf5File& file) {
  const auto kind = file.text(group, "kind");
  if (kind == "sinogram") return read_sinogram(file);
  if (kind == "modules") return read_scanner(file);
  return {};
}

}  // namespace recko::io
