#pragma once

#include <optional>

#include "io/files/file.hpp"

namespace recko::io {

/// Cuts the objects out of a JSON file without parsing them. They may follow one another, as in
/// JSON Lines, or stand in one array. `#` and `//` start comments. It fails as soon as an object
/// passes a limit, so a parser is never given one that does.
class JsonObjects {
 public:
  static constexpr Index most_bytes = Index{32} << 20;
  static constexpr Index most_values = Index{1} << 20;
  static constexpr int deepest = 16;

  /// An object, or whatever else stood in its place.
  struct Piece {
    std::string text;
    Index line = 0, column = 0;  ///< Of its start, from 1.
  };

  explicit JsonObjects(const Path& path);

  std::optional<Piece> next();

 private:
  static constexpr int end = -1;

  bool refill();
  int peek() { return at_ < buffer_.size() || refill() ? buffer_[at_] & 0xff : end; }
  bool at_line_end() { return peek() == '\n' || peek() == '\r' || peek() == end; }
  char take();
  void take_numbers(std::string& text, Index& values);
  bool skip_comment(char taken);
  void take_string(std::string& text);
  void take_object(Piece& piece);
  void check_size(const Piece& piece) const;

  InputFile file_;
  std::string buffer_;
  std::size_t at_ = 0;
  Index offset_ = 0;
  Index line_ = 1, column_ = 1;
  bool in_array_ = false;
};

}  // namespace recko::io
