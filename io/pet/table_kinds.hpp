#pragma once

#include "io/files/file.hpp"

namespace recko::io {

/// A table of text that only one key of a deck takes.
struct TableKind {
  const char* key;
  const char* holds;
  bool (*has_heading)(const Path&);
};

/// By its heading. Null for crystals, for events and for a table with no heading.
const TableKind* table_kind_of(const Path& path);

}  // namespace recko::io
