#pragma once

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/pet/common/format.hpp"

namespace recko::io {

/// A .cdh or .hscan header. CASToR takes any key that contains the name it looks for, so that
/// "number of crystals in layer(s)" and "min angle difference (deg)" are read as well.
class CastorHeader {
 public:
  explicit CastorHeader(const Path& path) : header_(path, KeyedHeader::Syntax::castor) {
    const InputFile file(path);
    LineReader lines(file);
    while (const auto line = lines.next()) {
      const std::size_t end = line->find_first_of(":#");
      const bool has_colon = end != std::string::npos && (*line)[end] == ':';
      keys_.push_back({std::string(trimmed(line->substr(0, end))), lines.number(), has_colon});
    }
  }

  const std::string& name() const { return header_.name(); }
  bool has(const std::string& key) const { return header_.has(spelled(key)); }
  std::string word(const std::string& key) const { return header_.word(spelled(key)); }
  std::vector<double> reals(const std::string& key) const { return header_.reals(spelled(key)); }
  std::vector<Index> integers(const std::string& key) const {
    return header_.integers(spelled(key));
  }
  double real(const std::string& key, std::optional<double> otherwise = {}) const {
    return header_.real(spelled(key), otherwise);
  }
  Index integer(const std::string& key, std::optional<Index> otherwise = {}) const {
    return header_.integer(spelled(key), otherwise);
  }
  Path existing_path(const std::string& key) const { return header_.existing_path(spelled(key)); }
  [[noreturn]] void refuse(const std::string& key, const std::string& cause) const {
    header_.refuse(spelled(key), cause);
  }

 private:
  struct Written {
    std::string text;
    Index line;
    bool has_colon;
  };

  /// Within a key the case counts, or "Gate duration (s)" would be taken for "Duration (s)".
  std::string spelled(const std::string& key) const {
    if (header_.has(key)) return key;
    for (const auto& [text, line, has_colon] : keys_) {
      if (text.find(key) == std::string::npos && !lower_case(text).starts_with(lower_case(key)))
        continue;
      if (!has_colon)
        fail(Status::data, "{}:{}: \"{}\" needs a colon before its value", name(), line, key);
      return text;
    }
    return key;
  }

  KeyedHeader header_;
  std::vector<Written> keys_;
};

/// Whether a line gives a value to one of these keys, which are in lower case.
inline bool has_key(const FileStart& start, const std::set<std::string_view>& keys) {
  return std::ranges::any_of(split(start.text, '\n'), [&](std::string_view line) {
    const auto parts = split(line, ':');
    return parts.size() > 1 && keys.contains(parts[0]);
  });
}

/// From the .hscan beside a .cdh header that has its scanner's name, if there is one.
pet::Geometry read_scanner_of_castor_events(const Path& path);

/// Enters the files that belong to a .cdh or a .hscan header in the ledger of inputs.
void note_castor_files(const Path& path, bool has_events);

}  // namespace recko::io
