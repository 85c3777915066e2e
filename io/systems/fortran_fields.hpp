#pragma once

#include "io/files/text.hpp"

namespace recko::io {

/// Reads a given number of fields in a Fortran format such as (16I5) or (1P,4D20.12), starting on a
/// new line.
class FortranFields {
 public:
  FortranFields(const InputFile& file, LineReader& lines, std::string_view format, Index count,
                const char* what);

  Index integer();
  double real();

 private:
  void parse_format(std::string_view format);
  void read_line();
  std::string_view next();

  const InputFile& file_;
  LineReader& lines_;
  const char* what_;
  Index left_;
  Index per_line_ = 1;
  Index width_ = 0;
  Index scale_ = 0;  // Fixed-point fields hold their value times 10 to this power.
  std::vector<std::string_view> fields_;
  std::size_t taken_ = 0;
};

}  // namespace recko::io
