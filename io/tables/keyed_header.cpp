#include "io/tables/keyed_header.hpp"

#include <cmath>

#include "core/base/error.hpp"
#include "io/files/text.hpp"

namespace recko::io {
namespace {

constexpr std::string_view no_break_space = "\xc2\xa0";

/// Text that was copied from a manual has no-break spaces.
std::string with_plain_spaces(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool no_break = text.substr(i).starts_with(no_break_space);
    result += no_break ? ' ' : text[i];
    if (no_break) ++i;
  }
  return result;
}

/// Case, spaces, `!` and `_` do not tell keys apart.
std::string normal_key(std::string_view key) {
  std::string result = lower_case(with_plain_spaces(key));
  std::erase_if(result, [](char c) { return c == ' ' || c == '\t' || c == '!' || c == '_'; });
  return result;
}

/// In a name, a comment starts only after a blank.
std::string_view file_name_in(std::string_view text, char comment) {
  while (trimmed(text).starts_with(no_break_space))
    text = trimmed(text).substr(no_break_space.size());
  return trimmed(text.substr(
      0, std::min(text.find(std::string{' ', comment}), text.find(std::string{'\t', comment}))));
}

}  // namespace

KeyedHeader::KeyedHeader(const Path& path, Syntax syntax) : name_(path), syntax_(syntax) {
  const bool interfile = syntax == Syntax::interfile;
  const std::string_view between = interfile ? ":=" : ":";
  const std::string comment = interfile ? ";" : "#";
  const InputFile file(path);
  if (file.size() > Index{1} << 20) fail(Status::data, "{}: a header may have at most 1 MB", name_);
  LineReader lines(file);
  while (const auto first = lines.next()) {
    std::string line(*first);
    const Index number = lines.number();
    if (!interfile) castor_lines_[number] = line.substr(0, line.find(comment));
    while (line.ends_with('\\')) {
      line.pop_back();
      line += lines.next().value_or("");
    }
    const std::size_t sign = line.find(between);
    if (line.starts_with(comment) || sign == std::string::npos) continue;
    const std::string key = normal_key(std::string_view(line).substr(0, sign));
    if (key == "endofinterfile") break;
    const std::string_view rest = std::string_view(line).substr(sign + between.size());
    const std::string value(key.find("datafile") != std::string::npos
                                ? file_name_in(rest, comment[0])
                                : trimmed(with_plain_spaces(rest.substr(0, rest.find(comment)))));
    if (value.empty()) continue;
    Entry& entry = entries_.try_emplace(key, Entry{value, number}).first->second;
    if (entry.value != value) entry.conflicting_line = number;
  }
}

/// Within a key the case counts, or "Gate duration (s)" would be taken for "Duration (s)".
std::string KeyedHeader::spelled(const std::string& key) const {
  if (find_exactly(key) != nullptr) return key;
  for (const auto& [number, line] : castor_lines_) {
    std::string text(trimmed(line.substr(0, line.find(':'))));
    if (text.find(key) == std::string::npos && !lower_case(text).starts_with(lower_case(key)))
      continue;
    if (line.find(':') == std::string::npos)
      fail(Status::data, "{}:{}: \"{}\" needs a colon before its value", name_, number, key);
    return text;
  }
  return key;
}

const KeyedHeader::Entry* KeyedHeader::find_exactly(const std::string& key) const {
  auto found = entries_.find(normal_key(key));
  // The index of the first frame may be left out.
  if (found == entries_.end() && key.ends_with("[1]"))
    found = entries_.find(normal_key(key.substr(0, key.size() - 3)));
  if (found == entries_.end()) return nullptr;
  if (found->second.conflicting_line != 0) {
    fail(Status::data, "{}:{}: \"{}\" has another value on line {}", name_,
         found->second.conflicting_line, key, found->second.line);
  }
  return &found->second;
}

void KeyedHeader::refuse(const std::string& key, const std::string& cause) const {
  const Entry* entry = find(key);
  fail(Status::data, "{}{}: \"{}\" {}", name_,
       entry != nullptr ? fmt::format(":{}", entry->line) : "", spelled(key), cause);
}

std::string KeyedHeader::text(const std::string& key) const {
  const Entry* entry = find(key);
  return entry != nullptr ? entry->value : "";
}

std::string KeyedHeader::word(const std::string& key) const {
  const Entry* entry = find(key);
  std::string_view rest = entry != nullptr ? entry->value : std::string_view();
  std::string words;
  while (!rest.empty()) words.append(words.empty() ? "" : " ").append(take_word(rest));
  return lower_case(words);
}

std::vector<double> KeyedHeader::reals(const std::string& key) const {
  const Entry* entry = find(key);
  if (entry == nullptr) refuse(key, "is missing");
  const std::string_view text = entry->value;
  const bool braces = text.starts_with('{') && text.ends_with('}');
  const bool list = braces || syntax_ == Syntax::castor;
  std::vector<double> values;
  for (const auto item :
       list ? split(braces ? text.substr(1, text.size() - 2) : text, ',') : std::vector{text}) {
    const auto value = parse_real(item);
    if (!value || !std::isfinite(*value)) {
      refuse(key, fmt::format("must be a number{}, not {}",
                              item.find(',') != std::string::npos ? " with a decimal point" : "",
                              excerpt(item)));
    }
    values.push_back(*value);
  }
  return values;
}

std::vector<Index> KeyedHeader::integers(const std::string& key) const {
  std::vector<Index> values;
  for (const double value : reals(key)) {
    if (value != std::floor(value) || std::abs(value) > 0x1p53)
      refuse(key, fmt::format("must be a whole number, not {}", value));
    values.push_back(static_cast<Index>(value));
  }
  return values;
}

double KeyedHeader::real(const std::string& key, std::optional<double> otherwise) const {
  if (otherwise && !has(key)) return *otherwise;
  const auto values = reals(key);
  if (values.size() != 1) refuse(key, "must be one number, with a decimal point and not a comma");
  return values[0];
}

Index KeyedHeader::integer(const std::string& key, std::optional<Index> otherwise) const {
  if (otherwise && !has(key)) return *otherwise;
  real(key);
  return integers(key)[0];
}

Path KeyedHeader::path(const std::string& key) const {
  if (!has(key)) refuse(key, "is missing");
  if (text(key).find('\0') != std::string::npos) refuse(key, "is not a file's name");
  return Path(name_).parent_path() / text(key);
}

Path KeyedHeader::existing_path(const std::string& key) const {
  if (!is_present(path(key)))
    refuse(key, fmt::format("names {}, which does not exist", printable(path(key).string(), 1000)));
  return path(key);
}

}  // namespace recko::io
