#pragma once

#include "io/keyed_header.hpp"
#include "io/numbers.hpp"

namespace recko::io {

class InterfileHeader : public KeyedHeader {
 public:
  explicit InterfileHeader(const Path& path) : KeyedHeader(path, Syntax::interfile) {}

  Path data_path() const { return path("name of data file"); }
  NumberType number_type() const;

  /// The scaled values, after checking that the data file holds `count`. A list of scaling factors
  /// has one for each `plane` values.
  std::vector<float> read_data(Index count, Index plane) const;
};

}  // namespace recko::io
