#include <functional>

#include "core/base/error.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/pet/common/format.hpp"

namespace recko::io {
namespace {

constexpr const char* geometry_group = "/geometry";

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
  visit("tof_bins", sinogram.tof_bins);
  visit("tof_bin_ps", sinogram.tof_bin_ps);
  visit("tof_fwhm_ps", sinogram.tof_fwhm_ps);
}

template <class Blocks, class Visit>
void for_each_block_field(Blocks& blocks, const Visit& visit) {
  visit("blocks_in_bucket", blocks.in_bucket);
  visit("crystals_across_block", blocks.crystals[0]);
  visit("crystals_along_block", blocks.crystals[1]);
  visit("crystal_pitch_across_mm", blocks.crystal_pitch_mm[0]);
  visit("crystal_pitch_along_mm", blocks.crystal_pitch_mm[1]);
  visit("block_pitch_across_mm", blocks.block_pitch_mm[0]);
  visit("block_pitch_along_mm", blocks.block_pitch_mm[1]);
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
    file.set(geometry_group, name, std::span<const Value>(column));
  }
}

Sinogram read_sinogram(const Hdf5File& file) {
  Sinogram sinogram;
  const auto read = [&]<class T>(const char* name, T& value) {
    if constexpr (std::is_same_v<T, double>) {
      value = read_reals(file, geometry_group, name, 1)[0];
    } else {
      value = static_cast<T>(read_integers(file, geometry_group, name, 1)[0]);
    }
  };
  for_each_sinogram_field(sinogram, read);
  if (file.numbers(geometry_group, "blocks_in_bucket")) for_each_block_field(sinogram.blocks, read);
  sinogram.segments.resize(read_reals(file, geometry_group, segment_fields[0].first, -1).size());
  for (const auto& [name, field] : segment_fields) {
    const auto column = read_integers(file, geometry_group, name, std::ssize(sinogram.segments));
    for (std::size_t i = 0; i < column.size(); ++i) sinogram.segments[i].*field = column[i];
  }
  if (!sinogram.valid())
    fail(Status::data, "{}: {} does not describe a possible sinogram", file.name(), geometry_group);
  return sinogram;
}

Scanner read_scanner(const Hdf5File& file) {
  Scanner scanner{std::vector<Scanner::Layer>(
                      read_reals(file, geometry_group, layer_fields[0].first, -1).size()),
                  read_integers(file, geometry_group, "modules", 1)[0],
                  read_reals(file, geometry_group, "crystal_gaps_mm", -1),
                  read_reals(file, geometry_group, "ring_gaps_mm", -1),
                  read_integers(file, geometry_group, "min_module_distance", 1)[0]};
  for (const auto& [name, field] : layer_fields) {
    const auto column = read_reals(file, geometry_group, name, std::ssize(scanner.layers));
    for (std::size_t i = 0; i < column.size(); ++i) scanner.layers[i].*field = column[i];
  }
  if (!scanner.valid())
    fail(Status::data, "{}: {} does not describe a possible scanner", file.name(), geometry_group);
  return scanner;
}

using pet::Crystal;
using pet::CrystalTable;

/// Calls visit(name, the field of a crystal).
template <class Visit>
void for_each_crystal_field(const Visit& visit) {
  for (int axis = 0; axis < 3; ++axis) {
    visit(fmt::format("{}_mm", "xyz"[axis]),
          [=](auto& crystal) -> auto& { return crystal.centre[axis]; });
    visit(fmt::format("u{}", "xyz"[axis]),
          [=](auto& crystal) -> auto& { return crystal.axis[axis]; });
  }
  for (const auto& field : {std::pair{"width_mm", &Crystal::width_mm},
                            {"height_mm", &Crystal::height_mm},
                            {"depth_mm", &Crystal::depth_mm},
                            {"shift_mm", &Crystal::shift_mm},
                            {"efficiency", &Crystal::efficiency}}) {
    visit(field.first, std::mem_fn(field.second));
  }
  for (const auto& field : {std::pair{"ring", &Crystal::ring},
                            {"crystal", &Crystal::number},
                            {"layer", &Crystal::layer},
                            {"module", &Crystal::module}}) {
    visit(field.first, std::mem_fn(field.second));
  }
}

constexpr std::array table_fields{
    std::pair{"attenuation_per_mm", &CrystalTable::attenuation_per_mm},
    std::pair{"min_angle_deg", &CrystalTable::min_angle_deg},
    std::pair{"max_axial_mm", &CrystalTable::max_axial_mm}};

/// It is there if the least angle is that between the crystals' directions.
constexpr const char* turned_list = "/geometry/turned";

void write_table(Hdf5File& file, const CrystalTable& table) {
  file.set(geometry_group, "kind", "crystals");
  file.set(geometry_group, "min_module_distance", table.min_module_distance);
  if (table.max_ring_difference < pet::max_crystals)
    file.set(geometry_group, "max_ring_difference", table.max_ring_difference);
  if (table.angle_between_axes) {
    std::vector<std::uint8_t> turned(table.crystals.size());
    std::ranges::transform(table.crystals, turned.begin(), &Crystal::turned);
    file.write(turned_list, turned);
  }
  for (const auto& [name, field] : table_fields) file.set(geometry_group, name, table.*field);
  for_each_crystal_field([&](const std::string& name, const auto& field) {
    std::vector<double> column(table.crystals.size());
    std::ranges::transform(table.crystals, column.begin(), field);
    file.write(fmt::format("{}/{}", geometry_group, name), column);
  });
}

CrystalTable read_table(const Hdf5File& file) {
  CrystalTable table;
  table.min_module_distance = read_integers(file, geometry_group, "min_module_distance", 1)[0];
  if (file.numbers(geometry_group, "max_ring_difference"))
    table.max_ring_difference = read_integers(file, geometry_group, "max_ring_difference", 1)[0];
  for (const auto& [name, field] : table_fields)
    table.*field = read_reals(file, geometry_group, name, 1)[0];
  bool sound = true;
  for_each_crystal_field([&](const std::string& name, const auto& field) {
    const auto column = file.read<double>(fmt::format("{}/{}", geometry_group, name));
    if (table.crystals.empty())
      table.crystals.resize(std::min(std::ssize(column), pet::max_crystals));
    sound = sound && std::ssize(column) == table.size() &&
            std::ranges::all_of(column,
                                [](double value) { return std::abs(value) < pet::max_crystals; });
    for (Index i = 0; sound && i < table.size(); ++i) field(table.crystals[i]) = column[i];
  });
  table.angle_between_axes = file.has(turned_list);
  if (table.angle_between_axes) {
    const auto turned = file.read<std::uint8_t>(turned_list);
    sound = sound && std::ssize(turned) == table.size();
    for (Index i = 0; sound && i < table.size(); ++i) table.crystals[i].turned = turned[i] != 0;
  }
  if (!sound || !table.valid())
    fail(Status::data, "{}: {} does not describe possible crystals", file.name(), geometry_group);
  return table;
}

}  // namespace

void write_geometry(Hdf5File& file, const pet::Geometry& geometry) {
  if (file.has(geometry_group)) return;
  if (const auto* sinogram = std::get_if<Sinogram>(&geometry)) {
    file.set(geometry_group, "kind", "sinogram");
    const auto write = [&]<class T>(const char* name, const T& value) {
      file.set(geometry_group, name,
               std::conditional_t<std::is_same_v<T, double>, double, Index>(value));
    };
    for_each_sinogram_field(*sinogram, write);
    if (sinogram->has_blocks()) for_each_block_field(sinogram->blocks, write);
    write_columns(file, sinogram->segments, segment_fields);
  } else if (const auto* scanner = std::get_if<Scanner>(&geometry)) {
    file.set(geometry_group, "kind", "modules");
    file.set(geometry_group, "modules", scanner->modules);
    file.set(geometry_group, "crystal_gaps_mm", scanner->crystal_gaps_mm);
    file.set(geometry_group, "ring_gaps_mm", scanner->ring_gaps_mm);
    file.set(geometry_group, "min_module_distance", scanner->min_module_distance);
    write_columns(file, scanner->layers, layer_fields);
  } else if (const auto* table = std::get_if<CrystalTable>(&geometry)) {
    write_table(file, *table);
  }
}

pet::Geometry read_geometry(const Hdf5File& file) {
  const auto kind = file.text(geometry_group, "kind");
  if (kind == "sinogram") return read_sinogram(file);
  if (kind == "modules") return read_scanner(file);
  if (kind == "crystals") return read_table(file);
  return {};
}

}  // namespace recko::io
