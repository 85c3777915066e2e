#pragma once

#include <map>
#include <optional>
#include <variant>

#include "io/deck/schema.hpp"
#include "io/files/file.hpp"

namespace recko::io {

class Deck;

/// Two keys or sections that exclude each other. One from --set replaces one from the file;
/// otherwise having both is an error.
struct Exclusion {
  std::string first;
  std::string second;
  bool (*applies)(const Deck&) = nullptr;  ///< By default always.
};

/// A TOML deck with its overrides, checked against a schema. It never changes once it has been
/// read. All its failures have status 2.
class Deck {
 public:
  /// Lists of whole numbers are held as doubles, and records as their fields one after another.
  using Value =
      std::variant<bool, Index, double, std::string, std::vector<double>, std::vector<std::string>>;

  struct Job {
    std::string name;
    Schema schema;
    std::vector<Exclusion> exclusions{};
  };

  /// Each override is "section.key=value". The deck's `job` chooses the schema.
  Deck(const Path& path, const std::vector<std::string>& overrides, const std::vector<Job>& jobs);

  const std::string& job() const { return job_; }
  const Schema& schema() const { return schema_; }

  /// The names that the user chose within a section, in the order of the alphabet.
  std::vector<std::string> names_in(const std::string& section) const;

  /// Whether the user gave the key, or any key of a section.
  bool given(const std::string& name) const;

  /// Whether the user gave the key a value other than its default.
  bool changed(const std::string& name) const;

  /// The value or its default. Nothing if there is neither, or it has the key's other type.
  template <class T>
  std::optional<T> find(const std::string& name) const {
    const auto found = entries_.find(name);
    const T* value = found == entries_.end() ? nullptr : std::get_if<T>(&found->second.value);
    return value != nullptr ? std::optional(*value) : std::nullopt;
  }

  template <class T>
  T get(const std::string& name) const {
    auto value = find<T>(name);
    if (!value) refuse(name, "is needed");
    return *value;
  }

  /// Fails, and says where the key was given.
  [[noreturn]] void refuse(const std::string& name, const std::string& cause) const;

  /// The same, for any changed key whose name has one of these starts.
  void refuse_changed(const std::vector<std::string>& starts, const std::string& cause) const;

  /// The same deck, with these values, in TOML, for keys that it does not give.
  Deck completed(const std::map<std::string, std::string>& values, const std::string& origin) const;

  /// TOML with every value in force and absolute input paths. It runs as it is.
  std::string resolved() const;

 private:
  friend class DeckReader;
  friend class ResolvedDeck;

  struct Entry {
    Value value;
    std::string origin;  ///< "deck.toml:12" or "--set"; empty for a default.
    bool overridden;
  };

  const Entry* first_given(const std::string& name) const;
  void choose_between(const std::string& first, const std::string& second);

  std::string name_;
  std::string job_;
  Schema schema_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, Entry> defaults_;
};

std::string value_as_toml(const Deck::Value& value);

/// The values of a resolved deck, as TOML, by the names of their keys.
std::map<std::string, std::string> values_in(const std::string& resolved);

}  // namespace recko::io
