#include "io/pet/scanners/singles.hpp"

#include "core/base/error.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/tables/table_columns.hpp"

namespace recko::io {
namespace {

const Vocabulary& singles_columns() {
  static const Vocabulary known({{"singles", Quantity::rate, "singlesrate, singlerate, rate"},
                                 {"frame", Quantity::label},
                                 {"crystal", Quantity::label, "id, crystalid"},
                                 {"module", Quantity::label, "block"}});
  return known;
}

using Rates = std::vector<std::vector<double>>;

Rates hdf5_rates(const Location& location) {
  const Hdf5File file(location.path, Hdf5File::Mode::read);
  const std::string dataset = location.object_or("/singles");
  const Dimensions extents = file.dimensions(dataset);
  const std::vector<double> values = file.read<double>(dataset);
  if (values.empty() || extents.size() > 2)
    fail(Status::data, "{}: {} is not [crystal] or [frame][crystal]", file.name(), dataset);
  const Index size = extents.size() == 2 && extents[1] > 1 ? extents[1] : std::ssize(values);
  Rates rates;
  for (auto first = values.begin(); first != values.end(); first += size)
    rates.emplace_back(first, first + size);
  return rates;
}

/// Also says whether its rows name modules.
Rates text_rates(const Path& path, bool& are_modules) {
  TextTable text(path);
  const Columns columns = required_columns(text, singles_columns(), {"singles"});
  if (columns.has("crystal") == columns.has("module"))
    fail(Status::data, "{}: it needs a column crystal or a column module, and not both",
         path.string());
  are_modules = columns.has("module");
  std::map<Index, std::map<Index, double>> found;
  while (text.next()) {
    const Index frame = columns.has("frame") ? text.integer(columns["frame"].place, 0, 1000000) : 0;
    const Index number =
        text.integer(columns[are_modules ? "module" : "crystal"].place, 0, pet::max_crystals);
    if (!found[frame].try_emplace(number, columns["singles"].real(text)).second)
      text.refuse("this detector is listed twice in its frame");
  }
  Rates rates;
  for (const auto& [frame, own] : found) {
    if (frame != std::ssize(rates) || own.rbegin()->first + 1 != std::ssize(own))
      fail(Status::data, "{}: frames and detectors must be numbered from 0, with none missing",
           path.string());
    rates.emplace_back();
    for (const auto& [number, rate] : own) rates.back().push_back(rate);
  }
  if (rates.empty()) fail(Status::data, "{}: it has no rows", path.string());
  return rates;
}

}  // namespace

Rates read_singles(const Location& location, const pet::CrystalTable& table,
                   std::span<const float> efficiencies) {
  bool are_modules = false;
  const bool is_text = !is_hdf5(location.path);
  Rates rates = is_text ? text_rates(location.path, are_modules) : hdf5_rates(location);
  const auto weight = [&](Index i) { return efficiencies.empty() ? 1.0 : efficiencies[i]; };
  std::vector<double> modules;
  for (Index i = 0; i < table.size() && table.crystals[i].module >= 0; ++i) {
    modules.resize(std::max<Index>(std::ssize(modules), table.crystals[i].module + 1), 1e-30);
    modules[table.crystals[i].module] += weight(i);
  }
  if (!is_text) are_modules = std::ssize(rates[0]) != table.size();
  for (std::vector<double>& own : rates) {
    if (std::ssize(own) != (are_modules ? std::ssize(modules) : table.size()))
      fail(Status::data, "{}: a frame has {} rates, but the scanner has {} crystals and {} modules",
           location.text(), own.size(), table.size(), modules.size());
    if (!std::ranges::all_of(own, [](double rate) { return rate >= 0 && rate < 1e12; }))
      fail(Status::data, "{}: rates must be from 0 to 1e12 a second", location.text());
    if (!are_modules) continue;
    std::vector<double> shared(table.size());
    for (Index i = 0; i < table.size(); ++i)
      shared[i] =
          own.at(table.crystals[i].module) * weight(i) / modules.at(table.crystals[i].module);
    own = std::move(shared);
  }
  return rates;
}

bool is_singles_table(const Path& path) {
  return names_columns(path, singles_columns(), {"singles"});
}

}  // namespace recko::io
