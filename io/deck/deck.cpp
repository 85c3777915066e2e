#include "io/deck/deck.hpp"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "core/base/error.hpp"
#include "io/files/text.hpp"

namespace recko::io {
namespace {

bool belongs_to(const std::string& key, const std::string& name) {
  return key == name || key.starts_with(name + '.');
}

std::string to_toml(const std::string& text) {
  std::ostringstream quoted;
  quoted << toml::toml_formatter(toml::value(text), toml::format_flags::allow_unicode_strings);
  return quoted.str();
}

template <class T>
std::string to_toml(const T& number) {
  return fmt::format("{}", number);
}

template <class T>
std::string to_toml(const std::vector<T>& list) {
  std::vector<std::string> items(list.size());
  for (std::size_t i = 0; i < list.size(); ++i) items[i] = to_toml(list[i]);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string records_to_toml(const Key& key, const std::vector<double>& values) {
  std::string text = "[";
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t field = i % key.choices.size();
    text += fmt::format("{}{} = {}",
                        field > 0 ? ", "
                        : i > 0   ? "}, {"
                                  : "{",
                        key.choices[field], values[i]);
  }
  return text + (values.empty() ? "]" : "}]");
}

}  // namespace

std::string value_as_toml(const Deck::Value& value) {
  return std::visit([](const auto& own) { return to_toml(own); }, value);
}

const Deck::Entry* Deck::first_given(const std::string& name) const {
  const Entry* found = nullptr;
  for (const auto& [key, entry] : entries_) {
    if (belongs_to(key, name) && !entry.origin.empty() && (found == nullptr || entry.overridden))
      found = &entry;
  }
  return found;
}

std::vector<std::string> Deck::names_in(const std::string& section) const {
  std::vector<std::string> names;
  for (const auto& [key, entry] : entries_) {
    if (!belongs_to(key, section)) continue;
    const std::string name = key.substr(0, key.rfind('.')).substr(section.size() + 1);
    if (names.empty() || names.back() != name) names.push_back(name);
  }
  return names;
}

bool Deck::given(const std::string& name) const { return first_given(name) != nullptr; }

bool Deck::changed(const std::string& name) const {
  const auto usual = defaults_.find(name);
  return given(name) &&
         (usual == defaults_.end() || usual->second.value != entries_.at(name).value);
}

void Deck::choose_between(const std::string& first, const std::string& second) {
  const Entry* a = first_given(first);
  const Entry* b = first_given(second);
  if (a == nullptr || b == nullptr) return;
  if (a->overridden == b->overridden)
    refuse(second, fmt::format("cannot be used together with {} ({})", first, a->origin));
  const std::string& loser = a->overridden ? second : first;
  std::erase_if(entries_, [&](const auto& entry) { return belongs_to(entry.first, loser); });
  entries_.insert(defaults_.begin(), defaults_.end());
}

void Deck::refuse(const std::string& name, const std::string& cause) const {
  const Entry* entry = first_given(name);
  fail(Status::usage, "{}: {} {}", entry != nullptr ? entry->origin : name_, name, cause);
}

void Deck::refuse_changed(const std::vector<std::string>& starts, const std::string& cause) const {
  for (const Key& key : schema_) {
    for (const std::string& start : starts) {
      if (key.name.starts_with(start) && changed(key.name)) refuse(key.name, cause);
    }
  }
}

std::string Deck::resolved() const {
  std::string text = fmt::format("job = {}\n", to_toml(job_));
  std::vector<std::pair<std::string, std::string>> sections;  // TOML lets each stand only once.
  for (const Key& key : schema_) {
    const auto found = entries_.find(key.name);
    if (found == entries_.end()) continue;
    const std::size_t dot = key.name.rfind('.');
    const std::string name = key.name.substr(0, dot);
    auto section = std::ranges::find(sections, name, &decltype(sections)::value_type::first);
    if (section == sections.end()) section = sections.emplace(section, name, "");
    const Value& value = found->second.value;
    section->second += fmt::format("{} = {}\n", key.name.substr(dot + 1),
                                   key.type == Key::Type::records
                                       ? records_to_toml(key, std::get<std::vector<double>>(value))
                                       : value_as_toml(value));
  }
  for (const auto& [name, lines] : sections) text += fmt::format("\n[{}]\n{}", name, lines);
  return text;
}

// Not by the parser, which would refuse the deck of an older result that names a file in another
// encoding.
std::map<std::string, std::string> values_in(const std::string& resolved) {
  std::map<std::string, std::string> values;
  std::string section;
  for (const std::string_view line : split(resolved, '\n')) {
    if (line.starts_with('[')) section = std::string(line.substr(1, line.size() - 2)) + '.';
    if (const std::size_t sign = line.find(" = "); sign != std::string::npos)
      values[section + std::string(line.substr(0, sign))] = line.substr(sign + 3);
  }
  return values;
}

}  // namespace recko::io
