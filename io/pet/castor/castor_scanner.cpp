// CASToR 3's scanners: a .geom, or a .hscan header and a .lut of centres and directions.

#include "core/base/error.hpp"
#include "core/base/vectors.hpp"
#include "io/pet/castor/castor_header.hpp"
#include "io/pet/events/event_formats.hpp"

namespace recko::io {
namespace {

/// A file beside `path` with this stem and ending, in any letter case.
std::optional<Path> beside(const Path& path, const std::string& name) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(
           std::filesystem::absolute(path).parent_path(), ignored)) {
    if (lower_case(entry.path().filename().string()) == lower_case(name)) return entry.path();
  }
  return std::nullopt;
}

std::optional<Path> castor_scanner_of(const Path& path) {
  const std::string name = CastorHeader(path).word("Scanner name");
  const auto listed = beside(path, name + ".hscan");
  return listed ? listed : beside(path, name + ".geom");
}

pet::CrystalTable listed_crystals(const CastorHeader& header, const Path& path) {
  const Index count = header.integer("number of elements");
  if (count < 2 || count > pet::max_crystals)
    header.refuse("number of elements", fmt::format("must be from 2 to {}", pet::max_crystals));
  const auto lut = beside(path, path.stem().string() + ".lut");
  if (!lut)
    fail(Status::data, "{}: there is no {}.lut beside it", header.name(), path.stem().string());
  const InputFile file(*lut);
  file.require_size(24 * static_cast<double>(count), header.name(), true);
  const std::string layers_key = "number of crystals in layer";
  const std::vector<Index> layers =
      header.has(layers_key) ? header.integers(layers_key) : std::vector{count};
  if (header.integer("number of layers", 1) > std::ssize(layers))
    header.refuse(layers_key, "needs a value for each of the \"number of layers\"");
  if (layers.size() > 256) header.refuse(layers_key, "may list at most 256 layers");
  double total = 0;
  for (const Index size : layers) total += std::abs(static_cast<double>(size));
  if (total != static_cast<double>(count) || std::ranges::min(layers) < 0)
    header.refuse(layers_key, fmt::format("must add up to the {} elements", count));
  const auto of_layer = [&](const char* key, std::size_t layer) {
    return header.has(key) ? header.of_layer(key, layer, std::ssize(layers)) : -1;
  };
  pet::CrystalTable table;
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    pet::Crystal crystal;
    crystal.layer = static_cast<std::int32_t>(layer);
    crystal.width_mm = std::max(0.0, of_layer("crystals size trans", layer));
    crystal.height_mm = std::max(0.0, of_layer("crystals size axial", layer));
    crystal.depth_mm = std::max(0.0, of_layer("crystals size depth", layer));
    const double interaction = of_layer("mean depth of interaction", layer);
    if (interaction >= 0 && crystal.depth_mm == 0)
      header.refuse("crystals size depth", "is needed to place the mean depth of interaction");
    if (interaction >= 0) crystal.shift_mm = interaction - crystal.depth_mm / 2;
    table.crystals.insert(table.crystals.end(), layers[layer], crystal);
  }
  Index next = 0;
  for_each_record(file, 0, 24, [&](const std::byte* at) {
    pet::Crystal& crystal = table.crystals[next++];
    for (double& mm : crystal.centre) mm = take<float>(at);
    for (double& part : crystal.axis) part = take<float>(at);
    // CASToR moves along the direction as it is given; recko turns every axis outwards.
    if (dot(crystal.axis, crystal.centre) < 0) crystal.shift_mm = -crystal.shift_mm;
    if (!crystal.valid())
      fail(Status::data, "{}: crystal {} has an impossible place or size", file.name(), next - 1);
  });
  return table;
}

pet::CrystalTable read_castor_scanner(const Path& path) {
  const CastorHeader header(path);
  if (header.has("modality") && header.word("modality") != "pet")
    header.refuse("modality", "must be PET");
  const bool is_generic =
      lower_case(path.extension().string()) != ".hscan" && header.has("number of rsectors");
  pet::CrystalTable table =
      is_generic ? castor_geom_crystals(header) : listed_crystals(header, path);
  table.min_angle_deg = header.real("min angle difference", 0.0);
  table.angle_between_axes = table.min_angle_deg > 0;
  if (!table.valid()) header.refuse("min angle difference", "must be from 0 to 180");
  return table;
}

}  // namespace

pet::Geometry read_scanner_of_castor_events(const Path& path) {
  const auto scanner = castor_scanner_of(path);
  return scanner ? read_castor_scanner(*scanner) : pet::Geometry();
}

void note_castor_files(const Path& path, bool has_events) {
  if (const auto scanner = has_events ? castor_scanner_of(path) : path) {
    InputLedger::note(*scanner);
    if (const auto lut = beside(*scanner, scanner->stem().string() + ".lut"))
      InputLedger::note(*lut);
  }
  if (has_events) InputLedger::note(CastorHeader(path).existing_path("Data filename"));
}

extern const Format castor_scanner_format{
    .name = "CASToR scanner",
    .content = Content::scanner,
    .recognises = [](auto& start) { return has_key(start, {"number of elements"}); },
    .read_geometry = [](auto& path) { return pet::Geometry(read_castor_scanner(path)); },
    .note_parts = [](auto& path) { note_castor_files(path, false); }};

}  // namespace recko::io
