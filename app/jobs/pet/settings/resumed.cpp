#include <fmt/ranges.h>

#include "app/jobs/pet/settings/settings.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko::pet {
namespace {

using Values = std::map<std::string, std::string>;

/// A checkpoint whose deck lacks these keys was written with these values.
Values implied_values() {
  return {{"scanner.from_data", "false"},         {"image.outside", "false"},
          {"solver.subset_counts", "0"},          {"data.ring_pairs", R"("mean")"},
          {"data.attenuation_rule", R"("stir")"}, {"image.patient_position", R"("none")"}};
}

/// A default grid is not in the deck, but at the start of a run's identity: its shape, its
/// voxels, its origin, the rows, and for crystals a hash. Sizes that have been cut to six digits
/// come from a ring without gaps, whose default is what it was.
void add_grid(const std::string& geometry, Values& values) {
  const auto words = io::split(geometry, ' ');
  if (words.size() != 11 || words[10].empty()) return;
  const auto sizes = std::span(words).subspan(3, 3);
  if (std::ranges::any_of(sizes, [](auto size) { return size.size() > 6; })) return;
  values.try_emplace("image.shape",
                     fmt::format("[{}]", fmt::join(std::span(words).first(3), ", ")));
  values.try_emplace("image.voxel_size_mm", fmt::format("[{}]", fmt::join(sizes, ", ")));
}

void keep(const Values& written, std::initializer_list<std::string> names, Values& kept) {
  for (const std::string& name : names) {
    if (written.contains(name)) kept[name] = written.at(name);
  }
}

bool is_off(const Values& written, const std::string& name) {
  return !written.contains(name) || written.at(name) == "false";
}

/// What the matrix and the sensitivity depend on.
void keep_model(const io::Deck& deck, Values written, const std::string& geometry, Values& kept) {
  kept["scanner.from_data"] = "false";
  if (deck.given("matrix.file")) return;
  keep(written,
       {"matrix.model", "matrix.fov_radius_mm", "matrix.tube_fwhm_mm", "matrix.tube_radius_mm"},
       kept);
  const auto initial = deck.find<std::string>("solver.initial");
  if (deck.given("image.like") || deck.given("phantom.file") || initial.value_or("fbp") != "fbp")
    return;
  if (!written.contains("scanner.from_data")) add_grid(geometry, written);
  keep(written, {"image.shape", "image.voxel_size_mm"}, kept);
}

Values of_checkpoint(const io::Deck& deck, const io::State& checkpoint) {
  Values written = settings_in(checkpoint);
  Values kept;
  // Their default depends on whether the iterations are given, as they are to extend a run.
  const auto algorithm = deck.get<std::string>("solver.algorithm");
  if (algorithm != "mlem" && algorithm != "fbp") keep(written, {"solver.subsets"}, kept);
  if (deck.given("data.events"))
    kept["data.stream"] = is_off(written, "data.stream") ? "false" : "true";
  if (!is_off(written, "scanner.from_data")) return kept;
  const auto geometry = checkpoint.identity.find("geometry");
  keep_model(deck, written, geometry != checkpoint.identity.end() ? geometry->second : "", kept);
  if (!is_off(written, "image.outside")) return kept;

  written.merge(implied_values());
  if (!written.contains("calibration.half_life_s") || !written.contains("calibration.from_file"))
    written["calibration.from_file"] = "false";
  for (const auto& [name, value] : implied_values()) keep(written, {name}, kept);
  keep(written,
       {"solver.iterations", "solver.unseen_by_subset", "calibration.from_file",
        "calibration.factor", "frames.start_s"},
       kept);
  return kept;
}

/// One that was made with earlier defaults serves only those.
Values of_sensitivity(const io::Deck& deck) {
  const auto name = deck.find<std::string>("data.sensitivity");
  if (!name) return {};
  const io::Location location(*name);
  if (!io::is_present(location.path) || !io::is_hdf5(location.path)) return {};
  const io::Hdf5File file(location.path, io::Hdf5File::Mode::read);
  const std::string dataset = location.object_or("/sensitivity");
  const auto geometry = file.has(dataset) ? file.text(dataset, "geometry") : std::nullopt;
  const Values written = io::values_in(file.text("/", "deck").value_or(""));
  Values kept;
  if (geometry && is_off(written, "scanner.from_data")) keep_model(deck, written, *geometry, kept);
  return kept;
}

}  // namespace

Values kept_settings(const io::Deck& deck, const io::State* checkpoint) {
  return checkpoint != nullptr ? of_checkpoint(deck, *checkpoint) : of_sensitivity(deck);
}

std::map<std::string, std::string> settings_in(const io::State& checkpoint) {
  return io::values_in(checkpoint.deck);
}

}  // namespace recko::pet
