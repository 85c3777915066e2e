#include <numbers>
#include <numeric>

#include "app/jobs/pet/setup.hpp"
#include "core/base/error.hpp"
#include "core/pet/scanner_lines.hpp"
#include "io/formats.hpp"

namespace recko::pet {
namespace {

using Numbers = std::vector<double>;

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
  if (const auto size = deck.find<Numbers>("scanner.crystal_size_mm")) {
    for (Scanner::Layer& layer : scanner.layers)
      std::tie(layer.width_mm, layer.height_mm) = std::pair((*size)[0], (*size)[1]);
  }
}

void check_fit(const io::Deck& deck, const Scanner& scanner) {
  if (!scanner.valid()) deck.refuse("scanner", "has too many crystals");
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
  for (const char* key :
       {"name", "rings", "modules", "crystals_per_module", "layers", "crystal_size_mm",
        "crystal_gaps_mm", "ring_gaps_mm", "min_module_distance"}) {
    deck.choose_between("scanner.like", fmt::format("scanner.{}", key));
  }
  if (const auto like = deck.find<std::string>("scanner.like")) {
    Geometry geometry = io::read_geometry(*like);
    if (rows_of(geometry) == 0)
      fail(Status::data, "{}: it does not describe a scanner or a sinogram", *like);
    return geometry;
  }
  if (!deck.given("scanner")) return {};
  Scanner scanner = deck.given("scanner.name") ? madpet2() : Scanner{};
  for (const char* key :
       {"scanner.rings", "scanner.modules", "scanner.layers", "scanner.crystal_size_mm"}) {
    if (!deck.given("scanner.name") && !deck.given(key))
      deck.refuse(key, "is needed, or else scanner.name");
  }
  scanner.modules = deck.find<Index>("scanner.modules").value_or(scanner.modules);
  scanner.min_module_distance =
      deck.find<Index>("scanner.min_module_distance").value_or(scanner.min_module_distance);
  scanner.crystal_gaps_mm = gaps_from(deck, "scanner.crystals_per_module",
                                      "scanner.crystal_gaps_mm", scanner.crystal_gaps_mm);
  scanner.ring_gaps_mm =
      gaps_from(deck, "scanner.rings", "scanner.ring_gaps_mm", scanner.ring_gaps_mm);
  read_layers(deck, scanner);
  check_fit(deck, scanner);
  return scanner;
}

}  // namespace recko::pet
