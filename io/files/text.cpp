#include "io/files/text.hpp"

#include <iconv.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "core/base/error.hpp"
#include "io/files/memory.hpp"

namespace recko::io {
namespace {

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

/// Leaves what it could not convert in `bytes`. Without a byte-order mark they are in the machine's
/// order.
std::string convert_utf16(std::string& bytes) {
  std::string result(bytes.size() / 2 * 3, '\0');
  char* from = bytes.data();
  char* to = result.data();
  std::size_t left = bytes.size();
  std::size_t room = result.size();
  auto* converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) fail_on("UTF-16", "decode it", errno);
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  bytes.erase(0, bytes.size() - left);
  result.resize(result.size() - room);
  return result;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = 0; at <= text.size();) {
    const std::size_t end = std::min(text.find(separator, at), text.size());
    pieces.push_back(trimmed(text.substr(at, end - at)));
    at = end + 1;
  }
  return pieces;
}

std::string_view take_word(std::string_view& text) {
  text = trimmed(text);
  const std::string_view word = text.substr(0, std::ranges::find_if(text, is_space) - text.begin());
  text.remove_prefix(word.size());
  return word;
}

std::optional<double> parse_real(std::string_view text) {
  text = without_plus(text);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc()) return std::nullopt;
  if (end == text.end()) return value;
  if (*end != 'D' && *end != 'd') return std::nullopt;
  std::string standard(text);
  standard[end - text.begin()] = 'e';
  return parse_real(standard);
}

std::optional<Index> parse_integer(std::string_view text) {
  text = without_plus(text);
  Index value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string wanted = lower_case(word.substr(0, 200));
  const auto last_part = [](std::string_view name) { return name.substr(name.rfind('.') + 1); };
  return std::ranges::min(candidates, {}, [&](const std::string& candidate) {
    // A name with its unit left off, or in the wrong section, is nearer than its edits say.
    const std::size_t whole = 2 * edit_distance(wanted, candidate);
    if (candidate.starts_with(wanted)) return std::min<std::size_t>(whole, 3);
    return std::min(whole, 2 * edit_distance(last_part(wanted), last_part(candidate)) + 5);
  });
}

std::optional<double> parse_time_of_day(std::string_view text) {
  const auto parts = split(text, ':');
  double seconds = 0;
  for (const std::string_view part : parts) {
    const double value = parse_real(part).value_or(-1);
    if (!(value >= 0 && value < 61)) return std::nullopt;
    seconds = 60 * seconds + value;
  }
  return parts.size() == 3 ? std::optional(seconds) : std::nullopt;
}

std::string printable(std::string_view text, std::size_t longest) {
  std::size_t length = std::min(longest, text.size());
  const auto within_letter = [&] { return length < text.size() && (text[length] & 0xc0) == 0x80; };
  for (int back = 0; back < 3 && within_letter(); ++back) --length;
  std::string result(text.substr(0, length));
  for (char& c : result) c = static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  return length < text.size() ? result + "..." : result;
}

std::string excerpt(std::string_view text) { return '"' + printable(text, 60) + '"'; }

std::string from_utf16(std::string bytes, const std::string& name) {
  std::string text = convert_utf16(bytes);
  if (!bytes.empty()) fail(Status::data, "{}: its UTF-16 is damaged or cut off", name);
  return text;
}

TextStart text_start(const InputFile& file, Index size, bool is_sample) {
  std::string bytes = file.head(size);
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff"))
    return {bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0), std::ssize(bytes)};
  if (is_sample) return {convert_utf16(bytes), 0};
  require_memory(3 * static_cast<double>(file.size()), file.name() + ", which is UTF-16,");
  return {from_utf16(file.head(file.size()), file.name()), file.size()};
}

std::string start_as_text(const InputFile& file) {
  std::string text = lower_case(text_start(file, 65536, true).text);
  std::ranges::replace(text, '\r', '\n');
  return text;
}

LineReader::LineReader(const InputFile& file) : file_(file) {
  TextStart start = text_start(file, 4096);
  buffer_ = std::move(start.text);
  offset_ = start.bytes;
}

void LineReader::refuse(Index line, const std::string& cause) const {
  fail(Status::data, "{}:{}: {}", file_.name(), line, cause);
}

bool LineReader::refill() {
  const Index more = std::min(longest_line, file_.size() - offset_);
  if (more == 0) return false;
  buffer_.erase(0, std::exchange(at_, 0));
  if (std::ssize(buffer_) >= longest_line) refuse(number_ + 1, "the line is longer than 1 MB");
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + more);
  file_.read(offset_, std::span(buffer_).last(more));
  offset_ += more;
  return true;
}

std::optional<std::string_view> LineReader::next() {
  const auto line = next_untrimmed();
  return line ? std::optional(trimmed(*line)) : std::nullopt;
}

std::optional<std::string_view> LineReader::next_untrimmed() {
  const auto find_end = [&] {
    const auto rest = std::string_view(buffer_).substr(at_);
    return at_ + (std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }) -
                  rest.begin());
  };
  std::size_t end = find_end();
  while (end + 1 >= buffer_.size() && refill()) end = find_end();
  if (at_ == buffer_.size()) return std::nullopt;
  if (end - at_ >= 2 * longest_line) refuse(number_ + 1, "the line is longer than 1 MB");
  const auto line = std::string_view(buffer_).substr(at_, end - at_);
  at_ = std::min(buffer_.size(), end + (buffer_.compare(end, 2, "\r\n") == 0 ? 2 : 1));
  ++number_;
  return line;
}

}  // namespace recko::io
