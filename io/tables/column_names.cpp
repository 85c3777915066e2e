#include "io/tables/column_names.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numbers>

namespace recko::io {
namespace {

constexpr std::size_t longest_column_name = 80;

struct KnownUnit {
  Quantity quantity;
  std::string_view names;  ///< A | at the end makes it the unit of a column that gives none.
  ColumnUnit unit;
};

constexpr auto known_units = std::to_array<KnownUnit>({
    {Quantity::plain, "", {}},
    {Quantity::label, "|id|no|nr|num|number|index|idx", {}},
    {Quantity::fraction, "", {}},
    {Quantity::fraction, "percent|pct", {1, 100}},
    {Quantity::length, "mm|millimetres|millimeters|", {}},
    {Quantity::length, "cm|centimetres|centimeters", {10, 1}},
    {Quantity::length, "m|metres|meters", {1e3, 1}},
    {Quantity::length, "um|microns", {1, 1e3}},
    {Quantity::length, "inch|inches", {25.4, 1}},
    {Quantity::time, "s|sec|secs|seconds", {}},
    {Quantity::time, "ms|msec|milliseconds", {1, 1e3}},
    {Quantity::time, "us|usec|microseconds", {1, 1e6}},
    {Quantity::time, "ns|nanoseconds", {1, 1e9}},
    {Quantity::time, "ps|picoseconds", {1, 1e12}},
    {Quantity::time, "min|minutes", {60, 1}},
    {Quantity::clock, "s|sec|secs|seconds|", {}},
    {Quantity::clock, "ms|msec|milliseconds", {1, 1e3}},
    {Quantity::clock, "min|mins|minutes", {60, 1}},
    {Quantity::clock, "h|hours", {3600, 1}},
    {Quantity::flight, "ps|picoseconds", {}},
    {Quantity::flight, "ns|nanoseconds", {1e3, 1}},
    {Quantity::flight, "s|sec|seconds", {1e12, 1}},
    {Quantity::rate, "per_s|1pers|persec|persecond|s1|cps|hz", {}},
    {Quantity::rate, "kcps|khz", {1e3, 1}},
    {Quantity::frequency, "GHz|", {}},
    {Quantity::frequency, "MHz", {1, 1e3}},
    {Quantity::frequency, "kHz", {1, 1e6}},
    {Quantity::frequency, "Hz", {1, 1e9}},
    {Quantity::momentum, "GeV|gevc|gevperc|", {}},
    {Quantity::momentum, "MeV|mevc|mevperc", {1, 1e3}},
    {Quantity::angle, "deg|degree|degrees", {std::numbers::pi, 180}},
    {Quantity::angle, "rad|radian|radians", {}},
    {Quantity::activity, "Bq_per_ml|bqml|bqpercc|bqcc|bqpercm3|", {}},
    {Quantity::activity, "kBq_per_ml|kbqml|kbqpercc|kbqcc|kbqpercm3", {1e3, 1}},
    {Quantity::activity, "MBq_per_ml|mbqml|mbqpercc|mbqcc|mbqpercm3", {1e6, 1}},
    {Quantity::activity, "nCi_per_ml|nciml|ncipercc|ncicc", {37, 1}},
    {Quantity::activity, "uCi_per_ml|uciml|ucipercc|ucicc", {37e3, 1}},
});

std::string run_together(std::string_view name) {
  std::string plain = lower_case(name);
  std::erase(plain, '_');
  return plain;
}

std::vector<std::string> spelt_out(std::string_view pattern) {
  std::vector<std::string> all{""};
  for (auto part = take_word(pattern); !part.empty(); part = take_word(pattern)) {
    std::vector<std::string> longer;
    for (const std::string& start : all) {
      for (const std::string_view choice : split(part, '|'))
        longer.emplace_back(start).append(choice);
    }
    all = std::move(longer);
  }
  return all;
}

}  // namespace

std::optional<ColumnUnit> unit_named(Quantity quantity, std::string_view name) {
  static const auto units = [] {
    std::map<std::pair<Quantity, std::string>, ColumnUnit> all;
    for (const KnownUnit& known : known_units) {
      for (const std::string_view one : split(known.names, '|'))
        all[{known.quantity, run_together(one)}] = known.unit;
    }
    return all;
  }();
  const auto found = units.find({quantity, std::string(name)});
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

std::string units_of(Quantity quantity) {
  std::vector<std::string_view> names;
  for (const KnownUnit& known : known_units) {
    const std::string_view first = known.names.substr(0, known.names.find('|'));
    if (known.quantity == quantity && !first.empty()) names.push_back(first);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::vector<std::string> words_of(std::string_view name) {
  // Micro and mu in UTF-8, micro in Latin-1, the space that does not break, and degrees.
  constexpr auto signs =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"\xc2\xb5", "u"},
                                                                    {"\xce\xbc", "u"},
                                                                    {"\xb5", "u"},
                                                                    {"\xc2\xa0", " "},
                                                                    {"/", " per "},
                                                                    {"\xc2\xb0", " deg "},
                                                                    {"%", " percent "}});
  std::string text;
  while (!name.empty()) {
    const auto* sign =
        std::ranges::find_if(signs, [&](const auto& s) { return name.starts_with(s.first); });
    text += sign == signs.end() ? name.substr(0, 1) : sign->second;
    name.remove_prefix(sign == signs.end() ? 1 : sign->first.size());
  }
  const auto within = [](char c, char first, char last) { return c >= first && c <= last; };
  std::vector<std::string> words;
  char before = ' ';
  for (char c : text) {
    const bool capital = within(c, 'A', 'Z');
    if (!capital && !within(c, 'a', 'z') && !within(c, '0', '9') && (c & 0x80) == 0) c = ' ';
    // A capital starts a word in "posX", but not in "GeV".
    const bool starts =
        before == ' ' || (capital && within(before, 'a', 'z') && words.back().size() > 2);
    before = c;
    if (c == ' ') continue;
    if (starts) words.emplace_back();
    words.back() += capital ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return words;
}

ColumnKind position_column(const std::string& axis) {
  const std::string place = "|pos|position|centre|center|coord|coordinate";
  return {axis, Quantity::length,
          fmt::format("|crystal|det|detector|hit|global {0} {1}, {1} {0}", place, axis)};
}

Vocabulary::Vocabulary(std::vector<ColumnKind> kinds) : kinds_(std::move(kinds)) {
  for (std::size_t i = 0; i < kinds_.size(); ++i) {
    spellings_.emplace(run_together(kinds_[i].name), i);
    for (const std::string_view pattern : split(kinds_[i].spellings, ',')) {
      if (pattern.empty()) continue;
      for (std::string& spelling : spelt_out(pattern)) spellings_.emplace(std::move(spelling), i);
    }
  }
}

Vocabulary::Meaning Vocabulary::meaning(std::string_view name) const {
  if (name.size() > longest_column_name) return {};
  const auto words = words_of(name);
  if (words.empty()) return {};
  const std::string joined = fmt::format("{}", fmt::join(words, ""));
  for (std::size_t cut = joined.size() + 1; cut-- > 0;) {
    const auto found = spellings_.find(std::string_view(joined).substr(0, cut));
    const std::string_view rest = std::string_view(joined).substr(cut);
    // The s of "times" is no unit.
    if (found == spellings_.end() || (rest.size() == 1 && words.back().size() > 1)) continue;
    const ColumnKind& kind = kinds_[found->second];
    if (rest.empty()) return {&kind, unit_named(kind.quantity, ""), false};
    for (const std::string_view link : {"", "in", "per"}) {  // As in "x in mm" and "x/mm".
      if (!rest.starts_with(link) || rest == link) continue;
      if (const auto unit = unit_named(kind.quantity, rest.substr(link.size())))
        return {&kind, unit, true};
    }
  }
  return {};
}

std::vector<const ColumnKind*> Vocabulary::resembling(std::string_view name) const {
  const auto words = words_of(name.substr(0, longest_column_name));
  std::vector<const ColumnKind*> found;
  for (std::size_t first = 0; first < words.size(); ++first) {
    std::string run;
    for (std::size_t last = first; last < words.size(); ++last) {
      run += words[last];
      if (const auto at = spellings_.find(run); at != spellings_.end())
        found.push_back(&kinds_[at->second]);
    }
  }
  const std::string joined = fmt::format("{}", fmt::join(words, ""));
  for (const ColumnKind& kind : kinds_) {
    const bool has_unit = words.size() == 2 && unit_named(kind.quantity, words[1]);
    if (kind.name.size() > 3 &&
        edit_distance(has_unit ? words[0] : joined, run_together(kind.name)) == 1)
      found.push_back(&kind);
  }
  return found;
}

}  // namespace recko::io
