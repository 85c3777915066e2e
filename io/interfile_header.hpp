#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/numbers.hpp"

namespace recko::io {

/// The `key := value` lines of an Interfile header. Keys are asked for as "matrix size [1]".
class InterfileHeader {
 public:
  explicit InterfileHeader(const Path& path);

  const std::string& name() const { return name_; }
  bool has(const std::string& key) const { return find(key) != nullptr; }

  /// In lower case, and empty if the key is missing.
  std::string word(const std::string& key) const;

  /// A value or a {list}. These fail if the key is missing and has no default.
  std::vector<double> reals(const std::string& key) const;
  std::vector<Index> integers(const std::string& key) const;
  double real(const std::string& key, std::optional<double> otherwise = {}) const;
  Index integer(const std::string& key, std::optional<Index> otherwise = {}) const;

  /// Fails with the key's line, if it has one.
  [[noreturn]] void refuse(const std::string& key, const std::string& cause) const;

  Path data_path() const;
  NumberType number_type() const;

  /// The scaled values, after checking that the data file holds `count`. A list of scaling factors
  /// has one for each `plane` values.
  std::vector<float> read_data(Index count, Index plane) const;

 private:
  struct Entry {
    std::string value;
    Index line;
    Index conflicting_line = 0;
  };

  const Entry* find(const std::string& key) const;

  std::string name_;
  std::map<std::string, Entry> entries_;
};

}  // namespace recko::io
