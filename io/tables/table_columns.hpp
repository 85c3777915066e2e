#pragma once

// Finds a table's columns by its heading, which is followed or refused, and never passed over.

#include "io/tables/column_names.hpp"
#include "io/tables/text_table.hpp"

namespace recko::io {

struct Column {
  Index place = -1;
  ColumnUnit unit{};
  bool has_unit = false;  ///< In its name.

  explicit operator bool() const { return place >= 0; }

  /// In the table's present row, and in recko's unit.
  double real(const TextTable& table) const { return table.real(place) * unit.times / unit.per; }
};

struct Columns {
  std::map<std::string, Column, std::less<>> named;

  bool has(std::string_view name) const { return named.contains(name); }
  Column operator[](std::string_view name) const {
    return has(name) ? named.find(name)->second : Column();
  }
};

using ColumnNames = std::vector<std::string>;

/// What becomes of a column that the vocabulary lacks. One that resembles a known column which
/// the table lacks is always refused.
enum class OtherColumns { unused, refused };

/// Whether the file's heading names all of `needed`. It is quick for a file that is no such table.
bool names_columns(const Path& path, const Vocabulary& vocabulary, const ColumnNames& needed);

/// Nothing if the lines above the rows, if any, are only titles and remarks, or if a heading
/// only begins to list `needed`, in their order and units.
std::optional<Columns> headed_columns(const TextTable& table, const Vocabulary& vocabulary,
                                      const ColumnNames& needed,
                                      OtherColumns others = OtherColumns::unused);

/// The same for a table that cannot do without a heading.
Columns required_columns(const TextTable& table, const Vocabulary& vocabulary,
                         const ColumnNames& needed, OtherColumns others = OtherColumns::unused);

/// For a table with no heading, whose columns are `names`.
Columns usual_columns(const TextTable& table, const Vocabulary& vocabulary,
                      const ColumnNames& names);

}  // namespace recko::io
