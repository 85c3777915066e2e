#pragma once

// Guards the TOML parser, and explains what it refuses.

#include <toml++/toml.h>

#include "io/files/file.hpp"

namespace recko::io {

/// Its failures have status 2.
toml::table parse_toml_file(const Path& path);

/// A table with the one key "value"; nothing if `text` is not a TOML value.
std::optional<toml::table> parse_toml_value(const std::string& text);

}  // namespace recko::io
