#pragma once

#include <limits>
#include <string>
#include <vector>

namespace recko::io {

/// The one definition of a deck key. Validation, defaults, --help and the reference all use it.
/// In a name such as "regions.NAME.radius_mm", the user chooses NAME. Such keys have no default.
struct Key {
  enum class Type {
    boolean,
    integer,
    real,
    choice,
    word,
    input,   ///< A file to read: relative to the deck, unless given with --set.
    output,  ///< A file to write: relative to the working directory.
    integers,
    reals,
    inputs,
    outputs,
    real_or_input,
    records,  ///< A list of tables, each with a number for every name in `choices`.
  };

  std::string name;
  Type type;
  std::string fallback;  ///< The default, as TOML; empty if it has none, or if `help` explains it.
  std::string help;
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
  int length = 0;                      ///< Of a list; 0 for any.
  std::vector<std::string> choices{};  ///< For an input, words that it takes in place of a file.

  /// "a whole number from 1 to 100"
  std::string expectation() const;
};

/// A key that takes one of these words.
Key one_of(const char* name, const char* fallback, const char* help,
           std::vector<std::string> choices);

using Schema = std::vector<Key>;

std::string keys_as_text(const Schema& schema);
std::string keys_as_markdown(const Schema& schema);

}  // namespace recko::io
