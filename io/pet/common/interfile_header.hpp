#pragma once

#include "io/files/numbers.hpp"
#include "io/pet/common/contents.hpp"
#include "io/tables/keyed_header.hpp"

namespace recko::io {

/// "matrix size [2]".
std::string indexed(const char* key, Index number);

class InterfileHeader : public KeyedHeader {
 public:
  explicit InterfileHeader(const Path& path) : KeyedHeader(path, Syntax::interfile) {}

  Path data_path() const { return path("name of data file"); }
  bool is_from_castor() const;
  bool is_from_siemens() const;
  bool is_from_mmr() const { return word("originating system") == "2008"; }

  /// The first of these keys that is given, or else the first of all. The second is for spellings
  /// of one number, and fails if they differ.
  std::string first_given(const std::vector<std::string>& keys) const;
  std::string spelling(const std::vector<std::string>& keys) const;

  /// Fails if the key counts several images or sinograms.
  void require_one(const std::string& key) const;

  NumberType number_type() const;

  /// The text of "quantification units", unless that is a scale.
  std::string units() const;

  Index frames() const;
  ScanNotes notes() const;

  /// The scaled values, `count` for each frame. A list of scaling factors has one for each `plane`
  /// values.
  std::vector<float> read_data(Index count, Index plane) const;

  /// The same for one of the frames, or of other sets of data.
  std::vector<float> read_set(Index set, Index sets, Index count, Index plane) const;
};

}  // namespace recko::io
