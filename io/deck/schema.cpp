#include "io/deck/schema.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "io/files/text.hpp"

namespace recko::io {
namespace {

std::string section_of(const Key& key) { return key.name.substr(0, key.name.rfind('.')); }
std::string short_name(const Key& key) { return key.name.substr(key.name.rfind('.') + 1); }

std::string wrapped(std::string_view text, std::size_t indent) {
  std::string result;
  std::size_t width = 0;
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) {
    if (width > 0 && width + word.size() >= 96) {
      result += '\n';
      width = 0;
    }
    const std::size_t spaces = width == 0 ? indent : 1;
    result.append(spaces, ' ').append(word);
    width += spaces + word.size();
  }
  return result + '\n';
}

}  // namespace

std::string Key::expectation() const {
  std::string range;
  if (std::isfinite(max)) {
    range = fmt::format(" from {:.10g} to {:.10g}", min, max);
  } else if (std::isfinite(min)) {
    range = fmt::format(" of at least {:.10g}", min);
  }
  const std::string list = length > 0 ? fmt::format("a list of {} ", length) : "a list of ";
  const std::string words =
      choices.empty() ? "" : fmt::format(", or \"{}\"", fmt::join(choices, "\", or \""));
  switch (type) {
    case Type::boolean:
      return "true or false";
    case Type::integer:
      return "a whole number" + range;
    case Type::real:
      return "a number" + range;
    case Type::choice:
      return fmt::format("{}\"{}\"", choices.size() > 1 ? "one of " : "",
                         fmt::join(choices, "\", \""));
    case Type::word:
      return "a name";
    case Type::input:
    case Type::output:
      return "a file name" + words;
    case Type::integers:
      return list + "whole numbers" + range;
    case Type::reals:
      return list + "numbers" + range;
    case Type::inputs:
    case Type::outputs:
      return list + "file names";
    case Type::real_or_input:
      return "a number" + range + ", or a file name" + words;
    case Type::records:
      return fmt::format("{}tables of {}, with numbers{}", list, fmt::join(choices, " and "),
                         range);
  }
  return "";
}

Key one_of(const char* name, const char* fallback, const char* help,
           std::vector<std::string> choices) {
  Key key{name, Key::Type::choice, fallback, help};
  key.choices = std::move(choices);
  return key;
}

std::string keys_as_text(const Schema& schema) {
  std::string text;
  std::string section;
  for (const Key& key : schema) {
    if (section != section_of(key)) text += fmt::format("\n[{}]\n", section = section_of(key));
    text +=
        fmt::format("  {}{}{}\n", short_name(key), key.fallback.empty() ? "" : " = ", key.fallback);
    std::string help = fmt::format("{} Takes {}.", key.help, key.expectation());
    std::erase(help, '`');
    text += wrapped(help, 6);
  }
  return text;
}

std::string keys_as_markdown(const Schema& schema) {
  std::string text;
  std::string section;
  for (const Key& key : schema) {
    if (section != section_of(key)) {
      section = section_of(key);
      text += fmt::format(
          "\n### `[{}]`\n\n| key | default | meaning | value |\n|---|---|---|---|\n", section);
    }
    text += fmt::format("| `{}` | {} | {} | {} |\n", short_name(key),
                        key.fallback.empty() ? "" : fmt::format("`{}`", key.fallback), key.help,
                        key.expectation());
  }
  return text;
}

}  // namespace recko::io
