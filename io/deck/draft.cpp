#include "io/deck/draft.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "io/deck/toml_file.hpp"
#include "io/files/text.hpp"

namespace recko::io {
namespace {

constexpr std::size_t comment_width = 98;

std::string as_comment(const std::string& remark) {
  const std::string plain = printable(remark, 2000);
  std::string text;
  std::size_t length = comment_width;
  for (std::string_view rest = trimmed(plain); !rest.empty();) {
    const std::string_view word = take_word(rest);
    if (length + word.size() >= comment_width) std::tie(text, length) = std::pair(text + "\n#", 0);
    text.append(" ").append(word);
    length += word.size() + 1;
  }
  return text;
}

}  // namespace

void Draft::set(const std::string& key, const Deck::Value& value, const std::string& remark) {
  set_toml(key, value_as_toml(value), remark);
}

void Draft::set_toml(const std::string& key, const std::string& value, const std::string& remark) {
  lines_.push_back({key, value, remark});
}

// A bare word could be one of the key's choices.
void Draft::set_file(const std::string& key, const std::string& name, const std::string& remark) {
  const auto read = parse_toml_value(value_as_toml(name));
  if (!read || (*read)["value"].value_or(std::string()) != name)
    fail(Status::usage, "{}: a deck cannot hold a name that is not UTF-8; rename the file", name);
  set(key, name.find_first_of("./") == std::string::npos ? "./" + name : name, remark);
}

void Draft::offer(const std::string& key, const Deck::Value& example, const std::string& remark) {
  if (!has(key)) lines_.push_back({key, value_as_toml(example), remark, true});
}

void Draft::ask(const std::string& key, const std::string& remark) {
  ++questions_;
  set(key, std::string("?"), "ASK: " + remark);
}

void Draft::ask_about(const std::string& name, const std::string& remark) {
  set_file(
      fmt::format("data.which_key_{}", ++questions_), name,
      "ASK: " + remark + " Move it to the section and the key that are right, or delete the line.");
}

bool Draft::has(const std::string& key) const {
  return std::ranges::any_of(lines_,
                             [&](const Line& line) { return line.key == key && !line.is_offer; });
}

std::string Draft::text() const {
  std::string text = fmt::format(
      "# Names of inputs are relative to this deck, so keep it in the folder that it was made in.\n"
      "# `recko check` tries it, and `recko run` runs it. `recko keys` lists what else it may "
      "have.\n"
      "job = {}\n",
      value_as_toml(job_));
  const auto section_of = [](const Line& line) { return line.key.substr(0, line.key.find('.')); };
  for (auto first = lines_.begin(); first != lines_.end(); ++first) {
    const std::string section = section_of(*first);
    if (std::ranges::find(lines_, section, section_of) != first) continue;
    text += fmt::format("\n[{}]", section);
    for (const Line& line : lines_) {
      if (section_of(line) == section)
        text += fmt::format("{}\n{}{} = {}", as_comment(line.remark), line.is_offer ? "# " : "",
                            line.key.substr(section.size() + 1), line.value);
    }
    text += '\n';
  }
  return text;
}

}  // namespace recko::io
