#pragma once

// What the name of a table's column means: which column it is, and in which unit.

#include <map>

#include "io/files/text.hpp"

namespace recko::io {

/// What a column measures. Values are given out in mm, s, ps (`flight`), 1/s, GHz, GeV, radians
/// and Bq/ml. A `clock` is a time that is in s unless it says otherwise.
enum class Quantity {
  plain,
  label,
  fraction,
  length,
  time,
  clock,
  flight,
  rate,
  frequency,
  momentum,
  angle,
  activity
};

struct ColumnKind {
  std::string name;
  Quantity quantity;
  /// Other spellings, between commas. Each is a row of parts, with | between a part's choices:
  /// "|pos x" is x or posx. Case, and marks between words, do not count in a heading.
  std::string spellings{};
};

/// Multiplies and then divides, so that 1/1000 need not be rounded.
struct ColumnUnit {
  double times = 1;
  double per = 1;
};

/// `name` is in lower case. It is empty for the unit of a column that gives none.
std::optional<ColumnUnit> unit_named(Quantity quantity, std::string_view name);

/// For messages, such as "mm, cm, m". It is empty for a quantity without units.
std::string units_of(Quantity quantity);

/// In lower case: "posX [µm]" has pos, x and um. A / is the word per, and a % is percent.
std::vector<std::string> words_of(std::string_view name);

/// The spellings of a position along an axis: x, pos_x, "X centre", ...
ColumnKind position_column(const std::string& axis);

/// The columns that one sort of table may have.
class Vocabulary {
 public:
  struct Meaning {
    const ColumnKind* kind = nullptr;
    std::optional<ColumnUnit> unit;  ///< Nothing if the name lacks a unit that it needs.
    bool has_unit = false;
  };

  explicit Vocabulary(std::vector<ColumnKind> kinds);

  const std::vector<ColumnKind>& kinds() const { return kinds_; }
  Meaning meaning(std::string_view name) const;

  /// The kinds that are spelt within an unknown name, or that it misses by one letter.
  std::vector<const ColumnKind*> resembling(std::string_view name) const;

 private:
  std::vector<ColumnKind> kinds_;
  std::map<std::string, std::size_t, std::less<>> spellings_;
};

}  // namespace recko::io
