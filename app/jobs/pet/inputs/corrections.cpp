#include "app/jobs/pet/inputs/corrections.hpp"

#include "app/jobs/pet/inputs/setup.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/pet/scanner/scanners.hpp"

namespace recko::pet {
namespace {

Index crystal_count(const Geometry& geometry) {
  if (const auto* sinogram = std::get_if<Sinogram>(&geometry))
    return sinogram->rings * sinogram->crystals_per_ring;
  return std::llround(std::sqrt(static_cast<double>(rows_of(geometry))));
}

/// At 511 keV, lung has 0.02/cm, water 0.096, bone 0.17, steel 0.66 and tungsten 2.6.
void check_plausible(const io::Deck& deck, const std::string& name,
                     const std::vector<float>& per_mm) {
  const auto units = deck.get<std::string>("data.attenuation_units");
  const double largest = 10 * std::ranges::max(per_mm);
  if (largest == 0) fail(Status::data, "{}: the mu map is all zero", name);
  // The mean of mu, weighted by itself, passes over both air and a few voxels of metal.
  double sum = 0;
  double squares = 0;
  for (const double mu : per_mm) {
    sum += mu;
    squares += mu * mu;
  }
  const double typical = 10 * squares / sum;
  if (typical > 0.7 || largest > 3) {
    fail(Status::data,
         "{}: read in {}, the mu map is typically {:.3g}/cm and up to {:.3g}/cm, but water has "
         "0.096/cm; check data.attenuation_units, and that it is not a CT image or a mask",
         name, units, typical, largest);
  }
  if (typical < 0.018 && !deck.given("data.attenuation_units")) {
    fail(
        Status::data,
        R"({}: read in 1/cm, the mu map is typically {:.3g}/cm, but water has 0.096/cm; set data.attenuation_units to "1/mm", or to "1/cm" if that is right)",
        name, typical);
  }
}

}  // namespace

void check_counts(const Context& context, const std::string& name, std::span<float> values,
                  const std::function<std::string(Index)>& place) {
  if (context.deck.get<std::string>("data.negative_counts") == "clip") {
    Index clipped = 0;
    for (float& value : values) {
      if (value >= 0 || !std::isfinite(value)) continue;
      value = 0;
      ++clipped;
    }
    if (clipped > 0)
      context.console.say("{}: {} negative values are set to 0", name, format_count(clipped));
  }
  if (const Index bad = io::first_bad_value(values); bad >= 0) {
    fail(Status::data, "{}: {} {}{}", name, place(bad), io::describe_bad_value(values[bad]),
         std::isfinite(values[bad]) ? R"(; data.negative_counts = "clip" would set it to 0)" : "");
  }
}

bool names_table(const io::Deck& deck, const std::string& key) {
  const auto name = deck.find<std::string>(key);
  return name && *name != "delayed" && *name != "none";
}

BinTable table_from(const Context& context, const std::string& key) {
  const io::Deck& deck = context.deck;
  const auto convention = deck.find<std::string>("data.normalisation_convention");
  if (key == "data.normalisation" && !convention) {
    deck.refuse(
        "data.normalisation",
        R"(needs data.normalisation_convention, "efficiency" or "inverse", because its file does not say)");
  }
  BinTable table{key, deck.get<std::string>(key), {}};
  table.bins = io::read_bins(table.name,
                             key == "data.prompts" ? "/counts" : fmt::format("/{}", key.substr(5)));
  std::vector<float>& values = table.bins.values;
  const auto place = [&](Index i) {
    return fmt::format(
        "bin {}{}", i % table.bins.rows(),
        table.bins.frames > 1 ? fmt::format(" of frame {}", i / table.bins.rows()) : "");
  };
  if (std::ranges::count(factor_keys, key) == 0) {
    check_counts(context, table.name, values, place);
    return table;
  }
  if (key == "data.normalisation" && convention == "inverse") {
    // Such files mark a gap with 0, with infinity, or with a huge number.
    for (float& value : values) value = value == 0 || value > 1e19F ? 0 : 1 / value;
  }
  if (const Index bad = io::first_bad_value(values); bad >= 0)
    fail(Status::data, "{}: {} {}", table.name, place(bad), io::describe_bad_value(values[bad]));
  return table;
}

std::vector<float> efficiencies_from(const io::Deck& deck, const Geometry& geometry) {
  const auto* table = std::get_if<CrystalTable>(&geometry);
  const Index crystals = crystal_count(geometry);
  for (const char* key : {"data.efficiencies", "scanner.dead_crystals"}) {
    if (deck.given(key) && crystals == 0)
      deck.refuse(key, "needs a scanner whose crystals are known");
  }
  if (table == nullptr && !deck.given("data.efficiencies") && !deck.given("scanner.dead_crystals"))
    return {};
  std::vector<float> values(crystals, 1);
  if (const auto name = deck.find<std::string>("data.efficiencies")) {
    values = io::read_efficiencies(*name, crystals_of(geometry));
    if (std::ssize(values) != crystals)
      fail(Status::data, "{}: it has {} efficiencies, but the scanner has {} crystals", *name,
           values.size(), crystals);
    if (const Index bad = io::first_bad_value(values); bad >= 0)
      fail(Status::data, "{}: the efficiency of crystal {} {}", *name, bad,
           io::describe_bad_value(values[bad]));
  }
  for (Index i = 0; table != nullptr && i < crystals; ++i)
    values[i] *= static_cast<float>(table->crystals[i].efficiency);
  for (const double dead :
       deck.find<std::vector<double>>("scanner.dead_crystals").value_or(std::vector<double>())) {
    if (dead >= static_cast<double>(crystals))
      deck.refuse(
          "scanner.dead_crystals",
          fmt::format("has {}, but the scanner's crystals are 0 to {}", dead, crystals - 1));
    values[static_cast<Index>(dead)] = 0;
  }
  if (std::ranges::count(values, 1.0F) == crystals) values.clear();
  return values;
}

std::optional<MuMap> mu_map_from(const Context& context, const Grid& grid,
                                 const std::string& model) {
  const io::Deck& deck = context.deck;
  const auto name = deck.find<std::string>("data.attenuation");
  if (!name) return std::nullopt;
  io::Image image = any_image_from(deck, "data.attenuation", grid);
  if (image.frames() != 1)
    fail(Status::data, "{}: a mu map has one frame, not {}", *name, image.frames());
  if (!image.has_spacing) {
    if (image.grid.shape != grid.shape)
      fail(Status::data, "{}: it has no voxel size, and its shape is not the image's", *name);
    image.grid = grid;
  }
  if (deck.get<std::string>("data.attenuation_units") == "1/cm") {
    for (float& mu : image.values) mu /= 10;
  }
  check_plausible(deck, *name, image.values);
  for (int axis = 0; axis < 3; ++axis) {
    if (2 * std::abs(image.grid.middle(axis) - grid.middle(axis)) <
        image.grid.extent(axis) + grid.extent(axis))
      continue;
    fail(Status::data, "{}: the mu map, {}, lies wholly outside the image, {}", *name,
         format_grid(image.grid), format_grid(grid));
  }
  for (int axis = 0; axis < 2; ++axis) {
    if (std::abs(image.grid.middle(axis) - grid.middle(axis)) < 0.4 * image.grid.extent(axis))
      continue;
    context.console.warn("{}: the mu map barely reaches the middle of the image; check its origin",
                         *name);
    break;
  }
  context.console.say("mu map: {}, up to {:.3g}/cm", format_grid(image.grid),
                      10 * std::ranges::max(image.values));
  const bool as_stir = model == "stir" && image.grid.matches(grid);
  return MuMap{as_stir ? grid : image.grid, std::move(image.values), as_stir};
}

}  // namespace recko::pet
