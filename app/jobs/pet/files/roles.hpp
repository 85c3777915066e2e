#pragma once

#include "io/pet/formats.hpp"

namespace recko::pet {

/// What a file, or a part of one, is for.
struct Role {
  std::string key;  ///< Of a deck. Empty if the file does not tell.
  std::string name;
  std::string remark;          ///< What it holds, and how that is known.
  bool is_per_mm = false;      ///< Of a mu map.
  bool may_be_counts = false;  ///< If no other file is.
};

/// By their content, and where that is not enough, their names. A file that belongs to another's
/// header has none.
std::vector<Role> roles_of(const std::vector<std::string>& names);

}  // namespace recko::pet
