#pragma once

#include <fmt/format.h>

#include "io/files/text.hpp"
#include "io/pet/common/format.hpp"

namespace recko::io {

/// A .cdh, .hscan or .geom header.
struct CastorHeader : KeyedHeader {
  explicit CastorHeader(const Path& path) : KeyedHeader(path, Syntax::castor) {}

  /// A key has a value for each layer, or one for all.
  double of_layer(const std::string& key, Index layer, Index layers) const {
    const auto values = reals(key);
    if (values.size() != 1 && std::ssize(values) != layers)
      refuse(key, fmt::format("has {} values for {} layers", values.size(), layers));
    return values[layer % std::ssize(values)];
  }
};

/// Whether a line gives a value to one of these keys, which are in lower case.
inline bool has_key(const FileStart& start, const std::set<std::string_view>& keys) {
  return std::ranges::any_of(split(start.text, '\n'), [&](std::string_view line) {
    const auto parts = split(line, ':');
    return parts.size() > 1 && keys.contains(parts[0]);
  });
}

pet::CrystalTable castor_geom_crystals(const CastorHeader& header);

/// From the .hscan or .geom beside a .cdh header that has its scanner's name, if there is one.
pet::Geometry read_scanner_of_castor_events(const Path& path);

/// Enters the files that belong to a .cdh or a .hscan header in the ledger of inputs.
void note_castor_files(const Path& path, bool has_events);

}  // namespace recko::io
