#pragma once

// What all readers of text share. Nothing here depends on the locale.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/files/file.hpp"

namespace recko::io {

inline constexpr Index longest_line = Index{1} << 20;

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

/// The trimmed pieces between separators.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Removes the first word from `text` and returns it; empty if there is none.
std::string_view take_word(std::string_view& text);

/// The whole text must be the number. Fortran's D exponents are accepted.
std::optional<double> parse_real(std::string_view text);
std::optional<Index> parse_integer(std::string_view text);

/// From hh:mm:ss, to seconds.
std::optional<double> parse_time_of_day(std::string_view text);

/// The enum whose value is the word's place among the names, if it is one of them.
template <class Enum, class Names>
std::optional<Enum> named(const Names& names, std::string_view word) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == word) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

/// The letters that must be added, dropped or changed to turn one word into the other.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// The candidate that the fewest edits turn `word` into.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

/// Text from a file, made short and printable for a message. An excerpt is quoted too.
std::string printable(std::string_view text, std::size_t longest = 200);
std::string excerpt(std::string_view text);

/// To UTF-8. `name` is for the message if that fails.
std::string from_utf16(std::string bytes, const std::string& name);

struct TextStart {
  std::string text;  ///< UTF-8, with no byte-order mark.
  Index bytes;       ///< Of the file, after which the rest is UTF-8 as it stands.
};

/// The first `size` bytes of a file. One in UTF-16 is read whole, unless a sample will do.
TextStart text_start(const InputFile& file, Index size, bool is_sample = false);

/// Enough of a file to tell its format by, as lower-case text whose lines end in "\n".
std::string start_as_text(const InputFile& file);

/// Reads a file of any length line by line, whether lines end in LF, CRLF or CR.
class LineReader {
 public:
  explicit LineReader(const InputFile& file);

  /// The next line, trimmed. It is valid until the next call.
  std::optional<std::string_view> next();
  std::optional<std::string_view> next_untrimmed();
  Index number() const { return number_; }

  /// Fails with "file:line: cause".
  [[noreturn]] void refuse(Index line, const std::string& cause) const;

 private:
  bool refill();

  const InputFile& file_;
  std::string buffer_;
  std::size_t at_ = 0;
  Index offset_ = 0;
  Index number_ = 0;
};

}  // namespace recko::io
