#pragma once

#include "io/deck/deck.hpp"

namespace recko::fuzz {

/// Reads a deck of the job "all", which has a key of every type.
inline io::Deck read_deck(const io::Path& path, const std::vector<std::string>& overrides = {}) {
  using enum io::Key::Type;
  static const std::vector<io::Deck::Job> jobs{
      {"all",
       {{"a.flag", boolean, "false", ""},
        {"a.count", integer, "3", ""},
        {"a.length", real, "", ""},
        {"a.kind", choice, "\"one\"", "", 0, 0, 0, {"one", "two"}},
        {"a.name", word, "", ""},
        {"b.source", input, "", "", 0, 0, 0, {"none"}},
        {"b.target", output, "", ""},
        {"b.shape", integers, "", "", 1, 1e9, 3},
        {"b.times", reals, "", ""},
        {"b.exports", outputs, "[]", ""},
        {"b.start", real_or_input, "", "", 0, 1e9},
        {"b.layers", records, "", "", 0, 1e6, 0, {"radius", "depth"}},
        {"regions.NAME.radius", real, "", ""}}}};
  return {path, overrides, jobs};
}

}  // namespace recko::fuzz
