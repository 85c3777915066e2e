#pragma once

#include "io/files/text.hpp"

namespace recko::io {

/// Reads a table of numbers row by row. Spaces, tabs, commas or semicolons separate its fields,
/// which may be quoted as in CSV, and numbers may have decimal commas. `#` starts a comment.
class TextTable {
 public:
  /// With `least_numbers`, the first row has that many, and is no "Label: 1 2 3".
  explicit TextTable(const Path& path, Index least_numbers = 0);

  /// A line above the rows, cut into as many names as there are columns if it can be.
  struct Heading {
    std::vector<std::string> names;
    bool remark = false;
  };

  /// Titles and comments too. io/tables/table_columns.hpp finds the one that names the columns.
  const std::vector<Heading>& headings() const { return headings_; }

  /// Moves to the next row, if there is one. Rows such as "Total" may end the table, and are left
  /// out. After refusing a row it can go on.
  bool next();
  Index line() const { return lines_.number(); }

  Index columns() const { return std::ssize(fields_); }
  const std::string& text(Index column) const { return fields_[column]; }
  double real(Index column) const;
  Index integer(Index column, Index least, Index most) const;
  bool flag(Index column) const;

  /// Fails, with the present line.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  InputFile file_;
  LineReader lines_;
  std::string joined_;  // A row whose quoted fields span lines.
  char separator_ = ' ';
  std::vector<std::string> fields_;
  std::vector<Heading> headings_;
  bool waiting_ = false;         // The first row has been cut, but not given out.
  mutable char decimal_ = '\0';  // The mark that the numbers so far had.
  mutable std::string doubt_;    // The first number with a comma, while each may mark thousands.
};

}  // namespace recko::io
