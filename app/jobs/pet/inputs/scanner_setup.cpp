#include <numbers>
#include <numeric>

#include "app/jobs/pet/inputs/setup.hpp"
#include "core/base/error.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "io/pet/formats.hpp"

namespace recko::pet {
namespace {

using Numbers = std::vector<double>;

constexpr std::array module_keys{
    "scanner.rings",  "scanner.modules",         "scanner.crystals_per_module",
    "scanner.layers", "scanner.crystal_gaps_mm", "scanner.ring_gaps_mm"};

/// The gaps between the crystals that `count_key` counts. `usual` are those of a built-in scanner.
Numbers gaps_from(const io::Deck& deck, const std::string& count_key, const std::string& key,
                  const Numbers& usual) {
  const auto given = deck.find<Numbers>(key);
  const Index listed = given && given->size() > 1 ? std::ssize(*given) : std::ssize(usual);
  const auto count = static_cast<std::size_t>(deck.find<Index>(count_key).value_or(listed + 1) - 1);
  Numbers gaps = given.value_or(usual);
  if (gaps.size() == count) return gaps;
  if (given && gaps.size() != 1)
    deck.refuse(key, fmt::format("has {} values, but there are {} gaps", gaps.size(), count));
  gaps.assign(count, gaps.empty() ? 0 : gaps[0]);
  return gaps;
}

void read_layers(const io::Deck& deck, Scanner& scanner) {
  if (const auto layers = deck.find<Numbers>("scanner.layers")) {
    if (layers->empty()) deck.refuse("scanner.layers", "needs at least one layer");
    const Scanner::Layer usual = scanner.layers.empty() ? Scanner::Layer{} : scanner.layers[0];
    scanner.layers.assign(layers->size() / 2, usual);
    for (std::size_t i = 0; i < scanner.layers.size(); ++i) {
      scanner.layers[i].radius_mm = (*layers)[2 * i];
      scanner.layers[i].depth_mm = (*layers)[2 * i + 1];
    }
  }
}

void check_fit(const io::Deck& deck, const Scanner& scanner) {
  if (scanner.min_module_distance > scanner.modules / 2) {
    deck.refuse("scanner.min_module_distance",
                fmt::format("leaves no pairs among {} modules", scanner.modules));
  }
  for (const Scanner::Layer& layer : scanner.layers) {
    const double width =
        std::accumulate(scanner.crystal_gaps_mm.begin(), scanner.crystal_gaps_mm.end(),
                        static_cast<double>(scanner.across()) * layer.width_mm);
    const double room = 2 * (layer.radius_mm + layer.depth_mm / 2) *
                        std::tan(std::numbers::pi / static_cast<double>(scanner.modules));
    if (width > 1.001 * room) {
      deck.refuse(
          "scanner.modules",
          fmt::format("is {}, but so many modules {:g} mm wide overlap at a radius of {:g} mm",
                      scanner.modules, width, layer.radius_mm));
    }
  }
}

}  // namespace

Geometry scanner_from(io::Deck& deck) {
  const auto shaped = [&](const char* key) { return deck.given(key); };
  for (const char* source : {"scanner.like", "scanner.crystals"}) {
    deck.choose_between(source, "scanner.name");
    for (const char* key : module_keys) deck.choose_between(source, key);
  }
  deck.choose_between("scanner.like", "scanner.crystals");
  if (const auto name = deck.find<std::string>("scanner.crystals")) return io::read_crystals(*name);
  if (const auto like = deck.find<std::string>("scanner.like")) {
    Geometry geometry = io::read_geometry(*like);
    if (rows_of(geometry) == 0)
      fail(Status::data, "{}: it does not describe a scanner or a sinogram", *like);
    return geometry;
  }
  const auto* first_shaped = std::ranges::find_if(module_keys, shaped);
  if (deck.find<std::string>("scanner.name") == "mmr") {
    if (first_shaped != module_keys.end()) deck.refuse(*first_shaped, "does not apply to the mMR");
    return mmr();
  }
  if (!deck.given("scanner.name") && first_shaped == module_keys.end()) return {};
  Scanner scanner = deck.given("scanner.name") ? madpet2() : Scanner{};
  for (const char* key :
       {"scanner.rings", "scanner.modules", "scanner.layers", "scanner.crystal_size_mm"}) {
    if (!deck.given("scanner.name") && !deck.given(key))
      deck.refuse(key, "is needed, or else scanner.name");
  }
  scanner.modules = deck.find<Index>("scanner.modules").value_or(scanner.modules);
  scanner.crystal_gaps_mm = gaps_from(deck, "scanner.crystals_per_module",
                                      "scanner.crystal_gaps_mm", scanner.crystal_gaps_mm);
  scanner.ring_gaps_mm =
      gaps_from(deck, "scanner.rings", "scanner.ring_gaps_mm", scanner.ring_gaps_mm);
  read_layers(deck, scanner);
  if (static_cast<double>(scanner.across() * scanner.rings() * scanner.modules) *
          static_cast<double>(scanner.layers.size()) >
      max_crystals)
    deck.refuse("scanner", "has too many crystals");
  return scanner;
}

void adjust_scanner(const io::Deck& deck, Geometry& geometry) {
  const auto refuse_any = [&](std::initializer_list<const char*> keys, const char* cause) {
    for (const char* key : keys) {
      if (deck.given(key)) deck.refuse(key, cause);
    }
  };
  const auto size = deck.find<Numbers>("scanner.crystal_size_mm");
  const auto attenuation = deck.find<double>("scanner.attenuation_per_mm");
  const auto distance = deck.find<Index>("scanner.min_module_distance");
  if (auto* table = std::get_if<CrystalTable>(&geometry)) {
    const auto depth = deck.find<double>("scanner.crystal_depth_mm");
    for (Crystal& crystal : table->crystals) {
      if (size) std::tie(crystal.width_mm, crystal.height_mm) = std::pair((*size)[0], (*size)[1]);
      crystal.depth_mm = depth.value_or(crystal.depth_mm);
    }
    if (distance && table->crystals[0].module < 0)
      deck.refuse("scanner.min_module_distance", "needs a module column in the table of crystals");
    table->min_module_distance = distance.value_or(table->min_module_distance);
    table->attenuation_per_mm = attenuation.value_or(table->attenuation_per_mm);
    if (deck.given("scanner.min_angle_deg")) table->angle_between_axes = false;
    table->min_angle_deg =
        deck.find<double>("scanner.min_angle_deg").value_or(table->min_angle_deg);
    table->max_axial_mm = deck.find<double>("scanner.max_axial_mm").value_or(table->max_axial_mm);
    return;
  }
  refuse_any({"scanner.min_angle_deg", "scanner.max_axial_mm", "scanner.crystal_depth_mm"},
             "applies only to a table of crystals");
  auto* scanner = std::get_if<Scanner>(&geometry);
  if (scanner == nullptr)
    return refuse_any(
        {"scanner.crystal_size_mm", "scanner.attenuation_per_mm", "scanner.min_module_distance"},
        "applies only to modules or a table of crystals");
  scanner->min_module_distance = distance.value_or(scanner->min_module_distance);
  for (Scanner::Layer& layer : scanner->layers) {
    if (size) std::tie(layer.width_mm, layer.height_mm) = std::pair((*size)[0], (*size)[1]);
    layer.attenuation_per_mm = attenuation.value_or(layer.attenuation_per_mm);
  }
  if (size || distance || deck.given("scanner.modules") || deck.given("scanner.name"))
    check_fit(deck, *scanner);
}

}  // namespace recko::pet
