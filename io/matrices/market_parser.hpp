#pragma once

#include <complex>

#include "io/files/text.hpp"

namespace recko::io {

/// How the entries that a file leaves out follow from those across the diagonal.
enum class Symmetry { general, symmetric, skew, hermitian };

/// `start` is from start_as_text().
inline bool is_matrix_market(std::string_view start) {
  return trimmed(start).starts_with("%%matrixmarket");
}

/// Reads a Matrix Market file of any variant, entry by entry.
class MarketParser {
 public:
  struct Entry {
    Index row;  ///< These count from 0.
    Index column;
    std::complex<double> value;
  };

  explicit MarketParser(const Path& path);

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  Index entries() const { return entries_; }
  bool complex() const { return field_ == "complex"; }
  Symmetry symmetry() const { return symmetry_; }

  /// The next entry that the file stores. The zeros of an array are passed over.
  std::optional<Entry> next();

  /// Fails, with the present line.
  [[noreturn]] void refuse(const std::string& cause) const {
    lines_.refuse(lines_.number(), cause);
  }

 private:
  void read_banner();
  void read_sizes();
  Index first_row(Index column) const;
  Entry parse(std::string_view line);
  std::optional<std::string_view> next_data_line();
  Index integer(std::string_view& line, const char* what) const;
  Index index(std::string_view& line, const char* what, Index limit) const;
  double real(std::string_view& line) const;
  void require_end(std::string_view rest) const;

  InputFile file_;
  LineReader lines_;
  bool dense_ = false;
  std::string field_;
  Symmetry symmetry_ = Symmetry::general;
  Index rows_ = 0;
  Index columns_ = 0;
  Index entries_ = 0;
  Index done_ = 0;
  Index row_ = 0;  // The place of an array's next value.
  Index column_ = 0;
};

}  // namespace recko::io
