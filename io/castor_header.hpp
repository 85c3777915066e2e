#pragma once

#include "io/keyed_header.hpp"
#include "io/text.hpp"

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
      if (end != std::string::npos && (*line)[end] == ':')
        keys_.emplace_back(trimmed(line->substr(0, end)));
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
  /// Within a key the case counts, or "Gate duration (s)" would be taken for "Duration (s)".
  std::string spelled(const std::string& key) const {
    const auto found = std::ranges::find_if(keys_, [&](const std::string& written) {
      return written.find(key) != std::string::npos ||
             lower_case(written).starts_with(lower_case(key));
    });
    return header_.has(key) || found == keys_.end() ? key : *found;
  }

  KeyedHeader header_;
  std::vector<std::string> keys_;
};

}  // namespace recko::io
