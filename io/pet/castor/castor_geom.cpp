// CASToR 3's generic scanners: a .geom file of sectors, modules, submodules and crystals.

#include <numbers>

#include "core/base/error.hpp"
#include "core/base/vectors.hpp"
#include "io/files/memory.hpp"
#include "io/pet/castor/castor_header.hpp"

namespace recko::io {
namespace {

class GeomLayer {
 public:
  GeomLayer(const CastorHeader& header, Index layer, Index layers)
      : header_(header), layer_(layer), layers_(layers) {}

  void add_crystals(pet::CrystalTable& table) const {
    const double width = positive("crystals size trans");
    const double height = positive("crystals size axial");
    const double depth = positive("crystals size depth");
    const auto across = centres(width, "transaxial", {"crystal", "submodule", "module"});
    const auto along = centres(height, "axial", {"crystal", "submodule", "module", "rsector"});
    const Index sectors = count("number of rsectors", {});
    if (static_cast<double>(sectors) * static_cast<double>(across.size() * along.size()) +
            static_cast<double>(table.size()) >
        static_cast<double>(std::min(pet::max_crystals, header_.integer("number of elements"))))
      header_.refuse("number of elements",
                     "is less than the sectors, modules and crystals give, or over 16,777,216");
    require_memory(250 * static_cast<double>(sectors * across.size() * along.size()),
                   header_.name());
    const double interaction = value("mean depth of interaction", -1);
    pet::Crystal crystal{{},     {},    width,
                         height, depth, interaction >= 0 ? interaction - depth / 2 : 0};
    crystal.layer = static_cast<std::int32_t>(layer_);
    const double radius = positive("scanner radius") + depth / 2;
    const std::vector<double> shifts = z_shifts();
    const double turn = turning();
    const double first = value("rsectors first angle", 0);
    const double step = value("rsectors angular span", 360) / static_cast<double>(sectors);
    for (crystal.ring = 0; crystal.ring < std::ssize(along); ++crystal.ring) {
      crystal.number = 0;
      for (Index sector = 0; sector < sectors; ++sector) {
        const double angle = (first + step * static_cast<double>(sector)) * std::numbers::pi / 180;
        crystal.axis = {turn * std::sin(angle), std::cos(angle), 0};
        const Point sideways{turn * std::cos(angle), -std::sin(angle), 0};
        const Point middle = moved({0, 0, along[crystal.ring] + shifts[sector % shifts.size()]},
                                   radius, crystal.axis);
        for (const double mm : across) {
          crystal.centre = moved(middle, mm, sideways);
          table.crystals.push_back(crystal);
          ++crystal.number;
        }
      }
    }
  }

 private:
  double value(const std::string& key, std::optional<double> otherwise) const {
    return otherwise && !header_.has(key) ? *otherwise : header_.of_layer(key, layer_, layers_);
  }

  double positive(const std::string& key) const {
    if (value(key, {}) <= 0) header_.refuse(key, "must be positive");
    return value(key, {});
  }

  Index count(const std::string& key, std::optional<double> otherwise) const {
    const double number = value(key, otherwise);
    if (number < 1 || number > 65536 || number != std::floor(number))
      header_.refuse(key, "must be a whole number from 1 to 65536");
    return static_cast<Index>(number);
  }

  /// About their middle. Each level repeats the one before it.
  std::vector<double> centres(double size, const char* way,
                              std::initializer_list<std::string> levels) const {
    std::vector<double> places{0};
    for (const std::string& level : levels) {
      const std::string key = fmt::format("number of {}s {}", level, way);
      const Index copies = count(key, level == "crystal" ? std::nullopt : std::optional(1.0));
      if (copies * std::ssize(places) > 65536)
        header_.refuse(key, "makes over 65536 crystals in a row");
      const double pitch = places.back() + size + value(fmt::format("{} gap {}", level, way), 0);
      const std::size_t inner = places.size();
      while (places.size() < inner * copies)
        places.push_back(places[places.size() - inner] + pitch);
    }
    const double middle = places.back() / 2;
    for (double& place : places) place -= middle;
    return places;
  }

  std::vector<double> z_shifts() const {
    const Index number = header_.integer("rsectors nbZShift", 0);
    if (number == 0) return {0};
    const auto shifts = header_.reals("rsectors ZShift");
    if (std::ssize(shifts) != number)
      header_.refuse("rsectors ZShift", "must have as many values as \"rsectors nbZShift\"");
    return shifts;
  }

  double turning() const {
    const std::string way = header_.word("rotation direction");
    if (!way.empty() && way != "cw" && way != "ccw")
      header_.refuse("rotation direction", "must be CW or CCW");
    return way == "ccw" ? -1 : 1;
  }

  const CastorHeader& header_;
  Index layer_;
  Index layers_;
};

}  // namespace

pet::CrystalTable castor_geom_crystals(const CastorHeader& header) {
  const Index layers = header.integer("number of layers", 1);
  if (layers < 1 || layers > 256) header.refuse("number of layers", "must be from 1 to 256");
  pet::CrystalTable table;
  for (Index layer = 0; layer < layers; ++layer)
    GeomLayer(header, layer, layers).add_crystals(table);
  if (table.size() != header.integer("number of elements"))
    header.refuse(
        "number of elements",
        fmt::format("must be the {} that the sectors, modules and crystals give", table.size()));
  if (!table.valid())
    header.refuse("scanner radius", "and the sizes and gaps place no possible crystals");
  return table;
}

}  // namespace recko::io
