#include <numbers>
#include <numeric>

#include "app/jobs/pet/scan/setup.hpp"
#include "core/base/error.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "io/pet/formats.hpp"

namespace recko::pet {
namespace {

/// The gaps between so many crystals. `usual` are those of a built-in scanner.
Numbers gaps_from(const Setting<Index>& crystals, const Setting<Numbers>& given,
                  const Numbers& usual) {
  const Index listed = given && given->size() > 1 ? std::ssize(*given) : std::ssize(usual);
  const auto count = static_cast<std::size_t>(crystals.value_or(listed + 1) - 1);
  Numbers gaps = given.value_or(usual);
  if (gaps.size() == count) return gaps;
  if (given && gaps.size() != 1)
    given.refuse(fmt::format("has {} values, but there are {} gaps", gaps.size(), count));
  gaps.assign(count, gaps.empty() ? 0 : gaps[0]);
  return gaps;
}

void read_layers(const Setting<Numbers>& layers, Scanner& scanner) {
  if (layers->empty()) layers.refuse("needs at least one layer");
  const Scanner::Layer usual = scanner.layers.empty() ? Scanner::Layer{} : scanner.layers[0];
  scanner.layers.assign(layers->size() / 2, usual);
  for (std::size_t i = 0; i < scanner.layers.size(); ++i) {
    scanner.layers[i].radius_mm = (*layers)[2 * i];
    scanner.layers[i].depth_mm = (*layers)[2 * i + 1];
  }
}

void check_fit(const ScannerSettings& keys, const Scanner& scanner) {
  if (scanner.min_module_distance > scanner.modules / 2) {
    keys.min_module_distance.refuse(
        fmt::format("leaves no pairs among {} modules", scanner.modules));
  }
  for (const Scanner::Layer& layer : scanner.layers) {
    const double width =
        std::accumulate(scanner.crystal_gaps_mm.begin(), scanner.crystal_gaps_mm.end(),
                        static_cast<double>(scanner.across()) * layer.width_mm);
    const double room = 2 * (layer.radius_mm + layer.depth_mm / 2) *
                        std::tan(std::numbers::pi / static_cast<double>(scanner.modules));
    if (width > 1.001 * room) {
      keys.modules.refuse(
          fmt::format("is {}, but so many modules {:g} mm wide overlap at a radius of {:g} mm",
                      scanner.modules, width, layer.radius_mm));
    }
  }
}

}  // namespace

Geometry scanner_from(const ScannerSettings& keys) {
  if (keys.crystals) return io::read_crystals(*keys.crystals);
  if (keys.like) {
    Geometry geometry = io::read_geometry(*keys.like);
    if (rows_of(geometry) == 0)
      fail(Status::data, "{}: it does not describe a scanner or a sinogram", *keys.like);
    return geometry;
  }
  const std::initializer_list<io::Mention> of_modules{
      keys.rings,  keys.modules,         keys.crystals_per_module,
      keys.layers, keys.crystal_gaps_mm, keys.ring_gaps_mm};
  if (keys.built_in.is(ScannerSettings::BuiltIn::mmr)) {
    refuse_any(of_modules, "does not apply to the mMR");
    return mmr();
  }
  if (!keys.built_in && std::ranges::none_of(of_modules, &io::Mention::given)) return {};
  Scanner scanner = keys.built_in ? madpet2() : Scanner{};
  for (const auto& key :
       std::array<io::Mention, 4>{keys.rings, keys.modules, keys.layers, keys.crystal_size_mm}) {
    if (!keys.built_in && !key.given()) key.refuse("is needed, or else scanner.name");
  }
  scanner.modules = keys.modules.value_or(scanner.modules);
  scanner.crystal_gaps_mm =
      gaps_from(keys.crystals_per_module, keys.crystal_gaps_mm, scanner.crystal_gaps_mm);
  scanner.ring_gaps_mm = gaps_from(keys.rings, keys.ring_gaps_mm, scanner.ring_gaps_mm);
  if (keys.layers) read_layers(keys.layers, scanner);
  if (static_cast<double>(scanner.across() * scanner.rings() * scanner.modules) *
          static_cast<double>(scanner.layers.size()) >
      max_crystals)
    keys.refuse("has too many crystals");
  return scanner;
}

void adjust_scanner(const ScannerSettings& keys, Geometry& geometry) {
  const auto& size = keys.crystal_size_mm;
  const auto& attenuation = keys.attenuation_per_mm;
  const auto& distance = keys.min_module_distance;
  if (auto* table = std::get_if<CrystalTable>(&geometry)) {
    for (Crystal& crystal : table->crystals) {
      if (size) std::tie(crystal.width_mm, crystal.height_mm) = std::pair((*size)[0], (*size)[1]);
      crystal.depth_mm = keys.crystal_depth_mm.value_or(crystal.depth_mm);
    }
    if (distance && table->crystals[0].module < 0)
      keys.min_module_distance.refuse("needs a module column in the table of crystals");
    table->min_module_distance = distance.value_or(table->min_module_distance);
    table->attenuation_per_mm = attenuation.value_or(table->attenuation_per_mm);
    if (keys.min_angle_deg) table->angle_between_axes = false;
    table->min_angle_deg = keys.min_angle_deg.value_or(table->min_angle_deg);
    table->max_axial_mm = keys.max_axial_mm.value_or(table->max_axial_mm);
    table->max_ring_difference = keys.max_ring_difference.value_or(table->max_ring_difference);
    return;
  }
  refuse_any(
      {keys.min_angle_deg, keys.max_axial_mm, keys.max_ring_difference, keys.crystal_depth_mm},
      "applies only to a table of crystals");
  auto* scanner = std::get_if<Scanner>(&geometry);
  if (scanner == nullptr)
    return refuse_any({keys.crystal_size_mm, keys.attenuation_per_mm, keys.min_module_distance},
                      "applies only to modules or a table of crystals");
  scanner->min_module_distance = distance.value_or(scanner->min_module_distance);
  for (Scanner::Layer& layer : scanner->layers) {
    if (size) std::tie(layer.width_mm, layer.height_mm) = std::pair((*size)[0], (*size)[1]);
    layer.attenuation_per_mm = attenuation.value_or(layer.attenuation_per_mm);
  }
  if (size || distance || keys.modules || keys.built_in) check_fit(keys, *scanner);
}

}  // namespace recko::pet
