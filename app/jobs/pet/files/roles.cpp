#include "app/jobs/pet/files/roles.hpp"

#include <set>

#include "app/jobs/pet/files/files.hpp"
#include "core/base/format.hpp"
#include "io/files/text.hpp"
#include "io/pet/images/sidecar.hpp"
#include "io/pet/table_kinds.hpp"
#include "io/tables/column_names.hpp"

namespace recko::pet {
namespace {

/// Whether a word of the file's or the dataset's name is one of these.
bool is_called(const io::Location& location, std::string_view names) {
  const auto words =
      io::words_of(location.object.empty() ? location.path.stem().string() : location.object);
  return std::ranges::any_of(io::split(names, ' '), [&](std::string_view name) {
    return std::ranges::count(words, name) > 0;
  });
}

/// The part of the voxels with any value whose values are those of soft tissue's mu.
double share_like_water(const std::vector<float>& values, float water) {
  const auto count = [&](float low, float high) {
    return static_cast<double>(
        std::ranges::count_if(values, [&](float value) { return value > low && value < high; }));
  };
  return std::ranges::max(values) > 30 * water
             ? 0
             : count(0.85F * water, 1.15F * water) / std::max(1.0, count(0.1F * water, INFINITY));
}

std::vector<Role> roles_of_image(const std::string& name) {
  const io::Location location(name);
  const io::Format& format = io::format_of(location.path);
  if (format.lacks_grid || format.read_image == nullptr)
    return {
        {"", name, fmt::format("An image as {}, which does not say what it shows.", format.name)}};
  if (is_called(location, "t1 t2 t1w t2w mr mri anat anatomy"))
    return {{"output.anatomy", name,
             "An anatomy, by its name. It lies under the pictures; as prior.anatomy it would guide "
             "the image."}};
  io::Image image;
  try {
    image = io::read_image(location);
  } catch (const Error&) {
    if (format.read_field == nullptr) throw;
    return {{"", name,
             "Vectors on " + format_grid(format.read_field(location.path).grid) +
                 ". With those of the other gates, it could be in the list gates.fields."}};
  }
  const std::string grid = format_grid(image.grid);
  const std::string units = io::lower_case(image.units);
  const auto air =
      std::ranges::count_if(image.values, [](float hu) { return std::abs(hu + 1000) < 60; });
  if (image.frames() == 1 && !is_called(location, "mask")) {
    const bool is_bare = units.empty() || units == "hu";
    const bool per_mm =
        units == "1/mm" || (is_bare && share_like_water(image.values, 0.0096F) > 0.4);
    if (is_bare && air > image.grid.voxels() / 20)
      return {{"data.ct", name, "A CT, since it has air in Hounsfield units: " + grid + "."}};
    if (per_mm || units == "1/cm" || (is_bare && share_like_water(image.values, 0.096F) > 0.4))
      return {{"data.attenuation", name,
               fmt::format("A mu map, by its {}: {}.", is_bare ? "values" : "units", grid),
               per_mm}};
    if (is_bare && is_called(location, "mu mumap umap"))
      return {{"data.attenuation", name, "A mu map, by its name: " + grid + "."}};
  }
  return {{"", name,
           "An image of " + grid +
               ". It could be image.like, image.mask, data.attenuation, data.sensitivity, "
               "output.anatomy or analysis.truth."}};
}

Role role_of_bins(const std::string& name) {
  constexpr std::array hints{std::pair{"prompt prompts counts emission", "data.prompts"},
                             std::pair{"mult multiplicative", "data.multiplicative"},
                             std::pair{"norm normalisation normalization", "data.normalisation"},
                             std::pair{"randoms delayed delayeds delays", "data.randoms"},
                             std::pair{"scatter", "data.scatter"},
                             std::pair{"add additive background", "data.additive"}};
  std::vector<std::string> keys;
  for (const auto& [words, key] : hints) {
    if (is_called(name, words)) keys.emplace_back(key);
  }
  const bool is_whole = std::ranges::all_of(io::read_bins(name).values,
                                            [](float value) { return value == std::floor(value); });
  if (keys.size() == 1)
    return {keys[0], name, fmt::format("Taken for {} by its name.", keys[0]), false, is_whole};
  if (is_whole) return {"data.prompts", name, "Taken for the counts, since it has whole numbers."};
  return {"", name,
          "A value for each bin. It could be data.prompts, additive, randoms or scatter. Factors "
          "that multiply the counts, such as those of attenuation up to 1, are "
          "data.multiplicative; those that divide them are data.normalisation.",
          false, true};
}

std::vector<Role> roles_of_hdf5(const std::string& name) {
  const io::Hdf5File file(name, io::Hdf5File::Mode::read);
  const auto content = file.text("/", "content");
  if (content == "normalisation")
    return {{"data.normalisation", name, "A result of pet-normalise."}};
  if (content == "measurement") return {role_of_bins(name)};
  if (file.has("/image")) return roles_of_image(name);
  std::vector<Role> roles;
  for (const auto& [object, key] : {std::pair{"/events", "data.events"},
                                    {"/counts", "data.prompts"},
                                    {"/matrix", "matrix.file"},
                                    {"/multiplicative", "data.multiplicative"},
                                    {"/normalisation", "data.normalisation"},
                                    {"/additive", "data.additive"},
                                    {"/randoms", "data.randoms"},
                                    {"/scatter", "data.scatter"},
                                    {"/efficiencies", "data.efficiencies"},
                                    {"/singles", "data.singles"},
                                    {"/attenuation", "data.attenuation"}}) {
    // The factors that a simulation has written hold its attenuation.
    if (file.has(object) &&
        !(std::string_view(object) == "/attenuation" && file.has("/multiplicative")))
      roles.push_back({key, name, fmt::format("The file has {}.", object)});
  }
  if (!roles.empty()) return roles;
  const std::vector<std::string> datasets = file.datasets();
  return {{"", name,
           fmt::format("None of its {} datasets has a name that recko knows; name one as {}:{}.",
                       datasets.size(), name, datasets.empty() ? "/counts" : datasets[0])}};
}

Role role_of_table(const std::string& name) {
  try {
    return {"scanner.crystals", name, "A " + describe(io::read_crystals(name)) + "."};
  } catch (const Error& error) {
    return {"", name,
            fmt::format("It could be data.efficiencies, or gates.signal or triggers. It is no "
                        "table of crystals: {}.",
                        error.what())};
  }
}

std::vector<Role> roles_of_file(const std::string& name) {
  const io::Location location(name);
  if (const io::TableKind* kind = io::table_kind_of(location.path))
    return {{kind->key, name, fmt::format("Its heading is that of {}.", kind->holds)}};
  const io::Format& format = io::format_of(location.path);
  if (!format.content && location.object.empty()) return roles_of_hdf5(name);
  const io::Content content = io::content_of(location);
  if (format.data_file != nullptr && content != io::Content::events &&
      !io::is_present(format.data_file(location.path)))
    return {{"", name,
             "A header whose data are missing. As scanner.like or image.like, it would give its "
             "geometry."}};
  switch (content) {
    case io::Content::image:
      return roles_of_image(name);
    case io::Content::bins:
      return {role_of_bins(name)};
    case io::Content::matrix:
      return {{"matrix.file", name, "A system matrix."}};
    case io::Content::components:
      return {{"data.normalisation", name, "The normalisation of an mMR."}};
    case io::Content::scanner:
      return {role_of_table(name)};
    case io::Content::events:
      break;
  }
  if (format.data_file != nullptr && !format.names_by_ring &&
      header_of_events(location, {}).kind == Events::Kind::normalisation)
    return {{"data.normalisation", name, "Factors that are listed by pair."}};
  return {{"data.events", name, fmt::format("Events, as {}.", format.name)}};
}

/// The data that a header names, and other files that its reader opens by itself.
std::vector<io::Path> parts_of(const io::Path& path) {
  const io::Format* format = io::known_format_of(path);
  if (format == nullptr) return {};
  std::vector parts{io::sidecar_of(path), io::Path(path).replace_extension(".lut")};
  if (format->data_file != nullptr) parts.push_back(format->data_file(path));
  std::erase(parts, path);
  return parts;
}

}  // namespace

std::vector<Role> roles_of(const std::vector<std::string>& names) {
  std::set<io::Path> parts;
  for (const std::string& name : names) {
    for (const io::Path& part : parts_of(io::Location(name).path))
      parts.insert(io::real_name(part));
  }
  std::vector<Role> roles;
  for (const std::string& name : names) {
    if (!parts.contains(io::real_name(io::Location(name).path)))
      std::ranges::copy(roles_of_file(name), std::back_inserter(roles));
  }
  return roles;
}

}  // namespace recko::pet
