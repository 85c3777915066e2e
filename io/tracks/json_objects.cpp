#include "io/tracks/json_objects.hpp"

#include <utility>

#include "core/base/error.hpp"
#include "io/files/text.hpp"

namespace recko::io {

JsonObjects::JsonObjects(const Path& path) : file_(path) {
  TextStart start = text_start(file_, 1 << 16);
  buffer_ = std::move(start.text);
  offset_ = start.bytes;
}

bool JsonObjects::refill() {
  buffer_.resize(std::min(Index{1} << 20, file_.size() - offset_));
  file_.read(offset_, std::span(buffer_));
  offset_ += std::ssize(buffer_);
  at_ = 0;
  return !buffer_.empty();
}

/// Any line end becomes LF.
char JsonObjects::take() {
  const char c = buffer_[at_++];
  ++column_;
  if (c != '\n' && c != '\r') return c;
  if (c == '\r' && peek() == '\n') ++at_;
  ++line_, column_ = 1;
  return '\n';
}

/// Nearly all of a file is digits, signs, points and commas, which need no closer look.
void JsonObjects::take_numbers(std::string& text, Index& values) {
  std::size_t stop = at_;
  Index commas = 0;
  for (; stop < buffer_.size() && buffer_[stop] >= '+' && buffer_[stop] <= '9'; ++stop) {
    if (buffer_[stop] == '/') break;
    commas += buffer_[stop] == ',' ? 1 : 0;
  }
  text.append(buffer_, at_, stop - at_);
  values += commas;
  column_ += static_cast<Index>(stop - std::exchange(at_, stop));
}

bool JsonObjects::skip_comment(char taken) {
  if (taken != '#' && (taken != '/' || peek() != '/')) return false;
  while (!at_line_end()) take();
  return true;
}

void JsonObjects::take_string(std::string& text) {
  for (bool escaped = false; !at_line_end() && std::ssize(text) <= most_bytes;) {
    text += take();
    if (text.back() == '"' && !escaped) return;
    escaped = text.back() == '\\' && !escaped;
  }
}

void JsonObjects::check_size(const Piece& piece) const {
  if (std::ssize(piece.text) <= most_bytes) return;
  fail(Status::data, "{}:{}: the event is longer than the limit of {} MB", file_.name(), piece.line,
       most_bytes >> 20);
}

void JsonObjects::take_object(Piece& piece) {
  Index values = 0;
  for (int depth = 1; depth > 0 && peek() != end;) {
    // In JSON Lines, a line that was cut short must not swallow those after it.
    if (peek() == '{' && column_ == 1 && line_ == piece.line + 1 &&
        !trimmed(piece.text).ends_with(':')) {
      return;
    }
    const char c = take();
    if (skip_comment(c)) continue;
    piece.text += c;
    if (c == '"') take_string(piece.text);
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    if (c == '{' || c == '[' || c == ',' || c == ':') ++values;
    if (depth > 0) take_numbers(piece.text, values);
    if (depth > deepest)
      fail(Status::data, "{}:{}: it is nested more than {} deep", file_.name(), line_, deepest);
    if (values > most_values) {
      fail(Status::data, "{}:{}: the event has more than the limit of {} values", file_.name(),
           piece.line, most_values);
    }
    check_size(piece);
  }
}

std::optional<JsonObjects::Piece> JsonObjects::next() {
  while (peek() != end) {
    Piece piece{"", line_, column_};
    const char c = take();
    if (c == ' ' || c == '\t' || c == '\n' || c == ',' || skip_comment(c)) continue;
    if (c == (in_array_ ? ']' : '[')) {
      in_array_ = !in_array_;
      continue;
    }
    piece.text = c;
    if (c == '{') {
      take_object(piece);
      in_array_ = in_array_ && (peek() != end || piece.text.ends_with('}'));
    }
    for (; c != '{' && !at_line_end(); check_size(piece)) piece.text += take();
    return piece;
  }
  // An array that does not end has lost events.
  if (std::exchange(in_array_, false)) return Piece{"", line_, column_};
  return std::nullopt;
}

}  // namespace recko::io
