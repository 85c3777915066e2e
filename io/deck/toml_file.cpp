#include "io/deck/toml_file.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "io/files/text.hpp"

namespace recko::io {
namespace {

// The parser recurses over brackets and dotted keys, and searches all tables for each new one.
constexpr Index largest_deck = Index{1} << 20;
constexpr int deepest_nesting = 16;
constexpr int most_keys = 10000;

/// The last character of the string that opens at `start`.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  const char quote = text[start];
  const std::string triple(3, quote);
  const bool long_form = text.substr(start).starts_with(triple);
  for (std::size_t at = start + (long_form ? 3 : 1); at < text.size(); ++at) {
    if (quote == '"' && text[at] == '\\') {
      ++at;
    } else if (!long_form && (text[at] == quote || text[at] == '\n')) {
      return at;
    } else if (long_form && text.substr(at).starts_with(triple)) {
      return std::min({text.find_first_not_of(quote, at), text.size(), at + 5}) - 1;
    }
  }
  return text.size();
}

struct Excess {
  std::size_t at;
  std::string what;
};

std::optional<Excess> first_excess(std::string_view text) {
  int depth = 0;
  int dots = 0;
  int keys = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '#') at = std::min(text.find('\n', at), text.size()) - 1;
    if (c == '"' || c == '\'') at = end_of_string(text, at);
    if (c == '=' || (c == '[' && depth == 0)) keys += dots + 1;
    if (c == ']' && dots > 1) keys += dots;
    if (c == '[' || c == '{') ++depth;
    if (c == ']' || c == '}') depth = std::max(0, depth - 1);
    dots = c == '.' ? dots + 1 : std::string_view("=,[]{}\n").find(c) != text.npos ? 0 : dots;
    if (depth > deepest_nesting || dots >= deepest_nesting)
      return Excess{at, fmt::format("nest lists, tables and dotted keys {} deep", deepest_nesting)};
    if (keys > most_keys) return Excess{at, fmt::format("have {} keys and lists", most_keys)};
  }
  return std::nullopt;
}

/// For what people often write, and TOML does not allow.
const char* advice_on(std::string_view line, std::string_view complaint) {
  if (complaint.find("utf-8") != line.npos) return "; save the deck as UTF-8";
  if (complaint.find("escape") != line.npos || complaint.find("unicode scalar") != line.npos)
    return "; put a name with backslashes in 'single quotes'";
  if (line.find("\xe2\x80\x9c") != line.npos) return "; use straight quotes";
  if (line.find("\xc2\xa0") != line.npos) return "; the line has a no-break space";
  std::string value(
      trimmed(line.substr(0, line.find('#'))
                  .substr(std::min(line.find('=') + 1, std::min(line.find('#'), line.size())))));
  if (value.find_first_of("dD") != line.npos && parse_real(value))
    return "; write exponents with e";
  const bool comma = value.find(',') != line.npos;
  std::ranges::replace(value, ',', '.');
  return comma && parse_real(value) ? "; write numbers with a decimal point" : "";
}

std::string read_deck_text(const Path& path) {
  try {
    const InputFile file(path);
    if (file.size() > largest_deck)
      fail(Status::usage, "{}: a deck may have at most 1 MB", file.name());
    std::string text = text_start(file, largest_deck).text;
    if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
    return text;
  } catch (const Error& error) {
    throw Error(Status::usage, error.what());
  }
}

}  // namespace

toml::table parse_toml_file(const Path& path) {
  const std::string text = read_deck_text(path);
  if (const auto excess = first_excess(text)) {
    fail(Status::usage, "{}:{}: a deck may at most {}", path.string(),
         1 + std::ranges::count(text.substr(0, excess->at), '\n'), excess->what);
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const std::size_t number = error.source().begin.line;
    const auto lines = split(text, '\n');
    fail(Status::usage, "{}:{}: this is not TOML: {}{}", path.string(), number,
         printable(error.description()),
         advice_on(lines[std::clamp<std::size_t>(number, 1, lines.size()) - 1],
                   error.description()));
  }
}

std::optional<toml::table> parse_toml_value(const std::string& text) {
  const std::string line = "value = " + text;
  if (first_excess(line)) return std::nullopt;
  try {
    toml::table table = toml::parse(line);
    return table.size() == 1 ? std::optional(std::move(table)) : std::nullopt;
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
}

}  // namespace recko::io
