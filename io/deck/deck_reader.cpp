#include <fmt/format.h>

#include <algorithm>
#include <locale>
#include <sstream>

#include "core/base/error.hpp"
#include "io/deck/deck.hpp"
#include "io/deck/toml_file.hpp"
#include "io/files/text.hpp"

namespace recko::io {
namespace {

using Type = Key::Type;
using Value = Deck::Value;

constexpr Index most_named_sections = 256;

std::optional<double> to_number(const Key& key, const toml::node& node) {
  const bool whole = key.type == Type::integer || key.type == Type::integers;
  if (!node.is_number()) return std::nullopt;
  const double value = node.is_integer() ? static_cast<double>(node.as_integer()->get())
                                         : node.as_floating_point()->get();
  const bool good =
      std::isfinite(value) && value >= key.min && value <= key.max &&
      (!whole || node.is_integer() || (value == std::floor(value) && std::abs(value) < 0x1p53));
  // TOML would read a resolved deck's "-0" as 0.
  return good ? std::optional(value == 0 ? 0 : value) : std::nullopt;
}

std::optional<std::string> to_name(const toml::node& node) {
  auto text = node.value_exact<std::string>();
  return text && !text->empty() && text->find('\0') == std::string::npos ? text : std::nullopt;
}

/// A single value stands for a list of one.
template <class T, class Append>
std::optional<Value> to_list(const Key& key, const toml::node& node, const Append& append) {
  std::vector<T> list;
  const toml::array* array = node.as_array();
  const bool good = array != nullptr
                        ? std::all_of(array->begin(), array->end(),
                                      [&](const toml::node& item) { return append(item, list); })
                        : append(node, list);
  if (!good || (key.length > 0 && std::ssize(list) != key.length)) return std::nullopt;
  return list;
}

template <class T>
bool push(const std::optional<T>& value, std::vector<T>& list) {
  if (value) list.push_back(*value);
  return value.has_value();
}

bool append_record(const Key& key, const toml::node& node, std::vector<double>& list) {
  const toml::table* table = node.as_table();
  return table != nullptr && table->size() == key.choices.size() &&
         std::ranges::all_of(key.choices, [&](const std::string& field) {
           return table->contains(field) && push(to_number(key, *table->get(field)), list);
         });
}

/// Nothing if the node is not what the key takes.
std::optional<Value> to_value(const Key& key, const toml::node& node, const Path& folder) {
  const auto number = to_number(key, node);
  const auto name = to_name(node);
  switch (key.type) {
    case Type::boolean:
      return node.value_exact<bool>();
    case Type::integer:
      if (!number) return std::nullopt;
      return node.value_exact<Index>().value_or(static_cast<Index>(std::min(*number, 0x1p62)));
    case Type::real:
      return number;
    case Type::choice:
      for (const std::string& choice : key.choices) {
        if (name && lower_case(choice) == lower_case(*name)) return choice;
      }
      return std::nullopt;
    case Type::real_or_input:
      if (number) return number;
      [[fallthrough]];
    case Type::input:
      if (!name) return std::nullopt;
      if (std::ranges::count(key.choices, lower_case(*name)) > 0) return lower_case(*name);
      return std::filesystem::absolute(folder / *name).string();
    case Type::word:
    case Type::output:
      return name;
    case Type::integers:
    case Type::reals:
      return to_list<double>(key, node, [&](const toml::node& item, auto& list) {
        return push(to_number(key, item), list);
      });
    case Type::inputs:
      return to_list<std::string>(key, node, [&](const toml::node& item, auto& list) {
        if (!push(to_name(item), list)) return false;
        list.back() = std::filesystem::absolute(folder / list.back()).string();
        return true;
      });
    case Type::outputs:
      return to_list<std::string>(
          key, node, [](const toml::node& item, auto& list) { return push(to_name(item), list); });
    case Type::records:
      return to_list<double>(key, node, [&](const toml::node& item, auto& list) {
        return append_record(key, item, list);
      });
  }
  return std::nullopt;
}

/// A shell takes the quotes off names, and often the brackets off lists.
toml::table parse_override(Type type, const std::string& text) {
  auto parsed = parse_toml_value(text);
  const bool are_names = type == Type::inputs || type == Type::outputs;
  const bool named = type == Type::choice || type == Type::word || type == Type::input ||
                     type == Type::output || are_names;
  if (parsed && (!named || (*parsed)["value"].is_string() || (*parsed)["value"].is_array()))
    return *parsed;
  if (type == Type::integers || type == Type::reals) {
    if (auto list = parse_toml_value(fmt::format("[{}]", text))) return *list;
  }
  if (!are_names) return toml::table{{"value", text}};
  toml::array names;
  const bool brackets = text.starts_with('[') && text.ends_with(']');
  for (const auto name :
       split(brackets ? std::string_view(text).substr(1, text.size() - 2) : text, ','))
    names.push_back(name);
  return toml::table{{"value", names}};
}

}  // namespace

class DeckReader {
 public:
  DeckReader(Deck& deck, const Path& path)
      : deck_(deck), folder_(path.parent_path()), table_(parse_toml_file(path)) {}

  void read(const std::vector<std::string>& overrides, const std::vector<Deck::Job>& jobs) {
    std::vector<std::pair<std::string, std::string>> settings;
    for (const std::string& setting : overrides) {
      const std::size_t sign = setting.find('=');
      if (sign == std::string::npos)
        fail(Status::usage, "--set {}: the form is section.key=value", printable(setting));
      settings.emplace_back(trimmed(setting.substr(0, sign)), trimmed(setting.substr(sign + 1)));
    }
    choose_job(settings, jobs);
    for (const Key& key : deck_.schema_) {
      if (!key.fallback.empty())
        assign(key, *parse_override(key.type, key.fallback).get("value"), "");
    }
    deck_.defaults_ = deck_.entries_;
    table_.erase("job");
    read_table(table_, "");
    for (const auto& [name, text] : settings) {
      if (name != "job") override_key(key_named(name, "--set"), text);
    }
  }

 private:
  std::string origin_of(const toml::source_region& source) const {
    return fmt::format("{}:{}", deck_.name_, source.begin.line);
  }

  void choose_job(const std::vector<std::pair<std::string, std::string>>& settings,
                  const std::vector<Deck::Job>& jobs) {
    Key key{"job", Type::choice, "", ""};
    for (const Deck::Job& job : jobs) key.choices.push_back(job.name);
    if (const toml::node* node = table_.get("job")) assign(key, *node, origin_of(node->source()));
    for (const auto& [name, text] : settings) {
      if (name == "job") override_key(key, text);
    }
    if (!deck_.given("job"))
      deck_.refuse("job", "is needed, above the first section; it must be " + key.expectation());
    deck_.job_ = deck_.get<std::string>("job");
    deck_.schema_ = std::ranges::find(jobs, deck_.job_, &Deck::Job::name)->schema;
  }

  bool has_keys_in(const std::string& start) const {
    return std::ranges::any_of(deck_.schema_,
                               [&](const Key& key) { return key.name.starts_with(start); });
  }

  /// "regions.liver.radius_mm" makes a copy of every key of "regions.NAME" for "regions.liver".
  void add_named_section(const std::string& name, const std::string& origin) {
    const auto parts = split(name, '.');
    if (parts.size() != 3) return;
    const std::string pattern = fmt::format("{}.NAME.", parts[0]);
    const std::string section = fmt::format("{}.{}.", parts[0], parts[1]);
    if (has_keys_in(section) || !has_keys_in(pattern)) return;
    const auto plain = [](char c) {
      return c == '_' || c == '-' || std::isalnum(c, std::locale::classic());
    };
    if (parts[1].empty() || parts[1].size() > 64 || !std::ranges::all_of(parts[1], plain)) {
      fail(Status::usage, "{}: the name {} may have up to 64 plain letters, digits, _ and -",
           origin, excerpt(parts[1]));
    }
    if (++named_sections_ > most_named_sections)
      fail(Status::usage, "{}: a deck may have at most {} named sections", origin,
           most_named_sections);
    Schema copies;
    std::ranges::copy_if(deck_.schema_, std::back_inserter(copies),
                         [&](const Key& key) { return key.name.starts_with(pattern); });
    for (Key& key : copies) key.name.replace(0, pattern.size(), section);
    deck_.schema_.insert(deck_.schema_.end(), copies.begin(), copies.end());
  }

  const Key& key_named(const std::string& name, const std::string& origin) {
    add_named_section(name, origin);
    const auto found = std::ranges::find(deck_.schema_, name, &Key::name);
    if (found != deck_.schema_.end()) return *found;
    std::vector<std::string> names{"job"};
    for (const Key& key : deck_.schema_) names.push_back(key.name);
    fail(Status::usage, "{}: unknown key {}; did you mean {}?", origin, printable(name),
         nearest(name, names));
  }

  void read_table(const toml::table& table, const std::string& prefix) {
    for (const auto& [part, node] : table) {
      const std::string name = prefix + std::string(part.str());
      if (node.is_table() && (prefix.empty() || has_keys_in(prefix + "NAME.")) &&
          (!node.as_table()->empty() || has_keys_in(name + '.'))) {
        read_table(*node.as_table(), name + '.');
      } else {
        const std::string origin = origin_of(part.source());
        // TOML tells "a.b" from a.b, and a deck does not.
        const auto earlier = deck_.entries_.find(name);
        if (earlier != deck_.entries_.end() && !earlier->second.origin.empty())
          fail(Status::usage, "{}: {} is also given at {}", origin, name, earlier->second.origin);
        if (node.value_or(std::string()) == "?" || name.starts_with("data.which_key_"))
          fail(Status::usage,
               "{}: {} is still open; answer the question that is marked ASK above it", origin,
               printable(name));
        assign(key_named(name, origin), node, origin);
      }
    }
  }

  /// An empty value restores the default.
  void override_key(const Key& key, const std::string& text) {
    if (!text.empty()) return assign(key, *parse_override(key.type, text).get("value"), "--set");
    deck_.entries_.erase(key.name);
    deck_.entries_.insert(deck_.defaults_.begin(), deck_.defaults_.end());
  }

  void assign(const Key& key, const toml::node& node, const std::string& origin) {
    const bool overridden = origin == "--set";
    const auto value = to_value(key, node, overridden ? Path() : folder_);
    if (!value) {
      const auto name = to_name(node);
      std::ostringstream text;
      text << toml::node_view(&node);
      const std::string shown = excerpt(name.value_or(text.str()));
      fail(Status::usage, "{}: {} must be {}, not {}{}", origin, key.name, key.expectation(),
           name ? shown : shown.substr(1, shown.size() - 2),
           name && key.type == Type::choice
               ? fmt::format("; did you mean \"{}\"?", nearest(*name, key.choices))
               : "");
    }
    deck_.entries_.insert_or_assign(key.name, Deck::Entry{*value, origin, overridden});
  }

  Deck& deck_;
  Path folder_;
  toml::table table_;
  Index named_sections_ = 0;
};

Deck::Deck(const Path& path, const std::vector<std::string>& overrides,
           const std::vector<Job>& jobs)
    : name_(path) {
  DeckReader(*this, path).read(overrides, jobs);
  for (const Exclusion& pair : std::ranges::find(jobs, job_, &Job::name)->exclusions) {
    if (pair.applies == nullptr || pair.applies(*this)) choose_between(pair.first, pair.second);
  }
}

Deck Deck::completed(const std::map<std::string, std::string>& values,
                     const std::string& origin) const {
  Deck deck = *this;
  for (const Key& key : schema_) {
    const auto text = values.find(key.name);
    if (text == values.end() || given(key.name)) continue;
    const auto value = to_value(key, *parse_override(key.type, text->second).get("value"), {});
    if (!value) fail(Status::data, "{}: its deck has an impossible {}", origin, key.name);
    deck.entries_.insert_or_assign(key.name, Entry{*value, origin, false});
  }
  return deck;
}

}  // namespace recko::io
