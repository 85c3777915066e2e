#include <numeric>

#include "core/base/error.hpp"
#include "io/files/memory.hpp"
#include "io/files/numbers.hpp"
#include "io/pet/petsird/petsird.hpp"

namespace recko::io {
namespace {

/// What a list lacks is empty, and stands for factors of 1.
const Json& entry_of(const Json& list, Index i) {
  static const Json empty = Json::array();
  return i < std::ssize(list) ? list[i] : empty;
}

class EfficiencyReader {
 public:
  EfficiencyReader(const YardlReader& file, const Json& given, PetsirdHeader& header)
      : file_(file), given_(given), header_(header) {}

  /// A crystal has the sum over its energies.
  void read_crystals() {
    for (Index t = 0; t < std::ssize(header_.types); ++t) {
      const ModuleType& type = header_.types[t];
      const Json& listed = entry_of(given_["detectionBinEfficiencies"], t);
      std::vector<float> values = listed.is_binary() ? floats_in(listed) : std::vector<float>();
      if (values.empty()) values.assign(type.bins(), 1);
      require(std::ssize(values) == type.bins() && first_bad_value(values) < 0,
              "detectionBinEfficiencies");
      for (Index i = 0; i < type.crystals(); ++i) {
        const auto own = std::span(values).subspan(i * type.energies, type.energies);
        const double sum = std::accumulate(own.begin(), own.end(), 0.0);
        header_.table.crystals[type.first_crystal + i].efficiency = sum;
        for (const float value : own)
          pairs_.shares.push_back(sum > 0 ? static_cast<float>(value / sum) : 0);
      }
      for (Index m = 0; m < type.modules; ++m) {
        pairs_.first_crystal.push_back(type.first_crystal + m * type.elements);
        pairs_.energies.push_back(type.energies);
      }
    }
    pairs_.first_crystal.push_back(header_.table.size());
    require(header_.table.valid(), "detectionBinEfficiencies");
  }

  void read_pairs() {
    const auto has_any = [](const Json& row) { return !std::ranges::all_of(row, &Json::empty); };
    if (std::ranges::none_of(given_["modulePairSGIDLUT"], has_any)) return;
    require_memory(4 * std::pow(static_cast<double>(pairs_.modules()), 2), file_.name());
    for (Index a = 0; a < std::ssize(header_.types); ++a) {
      std::vector<std::vector<Index>> starts;
      for (Index b = 0; b <= a; ++b) starts.push_back(add_blocks(a, b));
      for (Index m = 0; m < header_.types[a].modules; ++m) {
        for (Index b = 0; b <= a; ++b) add_row(a, b, m, starts[b]);
      }
    }
    require(pairs_.valid(), "modulePairEfficienciesVectors");
    header_.events.is_normalised = !pairs_.values.empty();
    if (!has_only_sectors_apart() || !pairs_.values.empty())
      header_.events.module_pairs = std::make_shared<pet::ModulePairs>(std::move(pairs_));
  }

 private:
  void require(bool is_sound, const char* field) const {
    if (!is_sound)
      fail(Status::data, "{}: its {} do not fit its scanner, or have impossible values",
           file_.name(), field);
  }

  /// Returns where those of each symmetry group start.
  std::vector<Index> add_blocks(Index a, Index b) {
    const auto size = [&](Index t) {
      return header_.types[t].elements * header_.types[t].energies;
    };
    std::vector<Index> starts;
    for (const Json& group : entry_of(entry_of(given_["modulePairEfficienciesVectors"], a), b)) {
      const Json& rows = group["values"];
      starts.push_back(rows.empty() ? pet::ModulePairs::plain : std::ssize(pairs_.values));
      require(group["sgid"] == starts.size() - 1 && (rows.empty() || std::ssize(rows) == size(a)),
              "modulePairEfficienciesVectors");
      for (const Json& row : rows) {
        const auto values = floats_in(row);
        require(std::ssize(values) == size(b), "modulePairEfficienciesVectors");
        pairs_.values.insert(pairs_.values.end(), values.begin(), values.end());
      }
    }
    return starts;
  }

  /// Of module m of type a, with those of type b.
  void add_row(Index a, Index b, Index m, const std::vector<Index>& starts) {
    const Json& table = entry_of(entry_of(given_["modulePairSGIDLUT"], a), b);
    const Index count = a == b ? m + 1 : header_.types[b].modules;
    require(table.empty() || std::ssize(entry_of(table, m)) >= count, "modulePairSGIDLUT");
    for (Index n = 0; n < count; ++n) {
      const Index group = table.empty() ? 0 : table[m][n].get<Index>();
      const bool is_plain = table.empty() || starts.empty();
      require(is_plain || group < std::ssize(starts), "modulePairSGIDLUT");
      pairs_.blocks.push_back(group < 0  ? pet::ModulePairs::apart
                              : is_plain ? pet::ModulePairs::plain
                                         : starts[group]);
    }
  }

  /// Tells the table if modules of one of its sectors are never in coincidence. Returns whether
  /// all others are.
  bool has_only_sectors_apart() {
    const auto sector = [&](Index m) {
      return header_.table.crystals[pairs_.first_crystal[m]].module;
    };
    std::array<bool, 2> exceptions{};
    const Index* block = pairs_.blocks.data();
    for (Index a = 0; a < pairs_.modules(); ++a) {
      for (Index b = 0; b <= a; ++b) {
        const bool is_apart = *block++ == pet::ModulePairs::apart;
        if (is_apart != (sector(a) == sector(b))) exceptions[is_apart ? 1 : 0] = true;
      }
    }
    if (!exceptions[0]) header_.table.min_module_distance = 1;
    return !exceptions[0] && !exceptions[1];
  }

  const YardlReader& file_;
  const Json& given_;
  PetsirdHeader& header_;
  pet::ModulePairs pairs_;
};

}  // namespace

void read_petsird_efficiencies(const YardlReader& file, const Json& given, PetsirdHeader& header) {
  EfficiencyReader reader(file, given, header);
  reader.read_crystals();
  reader.read_pairs();
  const double factor = given["calibrationFactor"];
  if (!(factor >= 0 && factor < 1e30))
    fail(Status::data, "{}: its calibrationFactor is {}", file.name(), factor);
  if (factor == 0 || factor == 1) return;
  header.events.calibration_factor = 1 / factor;
  if (given["methodDescription"] != petsird_lacks_solid_angles) header.events.is_normalised = true;
}

}  // namespace recko::io
