#pragma once

#include "io/text.hpp"

namespace recko::io {

/// Reads a table of numbers row by row. Spaces, tabs, commas or semicolons separate its fields, and
/// without commas between the fields, numbers may have decimal commas. `#` starts a comment.
class TextTable {
 public:
  /// With `least_numbers`, the table starts at a line that begins with a number and has that many.
  explicit TextTable(const Path& path, Index least_numbers = 0);

  /// The last few lines above the numbers, comments too, any of which may name the columns. Their
  /// fields are in lower case, with letters and digits only: "X (mm)" is "xmm".
  const std::vector<std::vector<std::string>>& headings() const { return headings_; }

  /// Moves to the next row, if there is one.
  bool next();

  Index columns() const { return std::ssize(fields_); }
  double real(Index column) const;
  Index integer(Index column, Index least, Index most) const;

  /// Fails, with the present line.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  void cut(std::string_view line);

  InputFile file_;
  LineReader lines_;
  char separator_ = ' ';
  std::vector<std::string> fields_;
  std::vector<std::vector<std::string>> headings_;
  bool waiting_ = false;  // The first row has been cut, but not given out.
};

}  // namespace recko::io
