#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/files/file.hpp"

namespace recko::io {

/// The lines of a header that give a key its value. Keys are asked for as "matrix size [1]".
/// CASToR takes any key that contains the name it looks for, so that "number of crystals in
/// layer(s)" and "min angle difference (deg)" are read as well.
class KeyedHeader {
 public:
  enum class Syntax {
    interfile,  ///< key := value ; comment
    castor      ///< key: value # comment
  };

  KeyedHeader(const Path& path, Syntax syntax);

  const std::string& name() const { return name_; }
  bool has(const std::string& key) const { return find(key) != nullptr; }

  /// Empty if the key is missing. A word is in lower case.
  std::string text(const std::string& key) const;
  std::string word(const std::string& key) const;

  /// A value or a {list}. These fail if the key is missing and has no default.
  std::vector<double> reals(const std::string& key) const;
  std::vector<Index> integers(const std::string& key) const;
  double real(const std::string& key, std::optional<double> otherwise = {}) const;
  Index integer(const std::string& key, std::optional<Index> otherwise = {}) const;

  /// Fails with the key's line, if it has one.
  [[noreturn]] void refuse(const std::string& key, const std::string& cause) const;

  /// A file that a key names, from the header's folder. The second fails unless it is there.
  Path path(const std::string& key) const;
  Path existing_path(const std::string& key) const;

 private:
  struct Entry {
    std::string value;
    Index line;
    Index conflicting_line = 0;
  };

  std::string spelled(const std::string& key) const;
  const Entry* find_exactly(const std::string& key) const;
  const Entry* find(const std::string& key) const { return find_exactly(spelled(key)); }

  std::string name_;
  Syntax syntax_;
  std::map<std::string, Entry> entries_;
  std::map<Index, std::string> castor_lines_;  // By number, without their comments.
};

}  // namespace recko::io
