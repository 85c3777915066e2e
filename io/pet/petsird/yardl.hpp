#pragma once

// The binary encoding of yardl, in which PETSIRD is written. A file starts with its schema, and
// values follow without names. Here they are JSON, with lists of floats as binary values.

#include <nlohmann/json.hpp>

#include "io/files/file.hpp"

namespace recko::io {

using Json = nlohmann::json;

inline constexpr std::string_view yardl_magic = "yardl";

/// That of PETSIRD 0.12, letter for letter.
std::string_view petsird_schema();

/// A list of floats that YardlReader has read.
std::vector<float> floats_in(const Json& value);

class YardlReader {
 public:
  /// Refuses any other schema than PETSIRD's.
  explicit YardlReader(const Path& path);

  std::uint8_t byte() {
    if (at_ == buffer_.size()) refill();
    return buffer_[at_++];
  }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t next = byte();
      value |= (next & 127U) << shift;
      if (next < 128) return value;
    }
    refuse("a number does not end");
  }

  /// The length of a list, which must fit into the rest of the file.
  Index length(Index item_bytes = 1);

  /// `type` is a name, such as "PETSIRD.Header".
  Json value(const Json& type, const Json& argument = {});

  Index left() const { return file_.size() - place(); }
  const std::string& name() const { return file_.name(); }

  /// Fails, with the present place.
  [[noreturn]] void refuse(const std::string& cause) const;

 private:
  Index place() const { return offset_ + static_cast<Index>(at_); }
  void refill();
  std::vector<std::uint8_t> bytes(Index count);
  Json list(const Json& items, Index count, const Json& argument);
  Json primitive(const std::string& type);
  Index array_size(const Json& array);

  InputFile file_;
  std::vector<std::uint8_t> buffer_;
  std::size_t at_ = 0;
  Index offset_ = 0;  // Of the buffer.
};

class YardlWriter {
 public:
  explicit YardlWriter(const Path& path);

  void number(std::uint64_t value) {
    for (; value > 127; value >>= 7U) buffer_ += static_cast<char>(value | 128U);
    buffer_ += static_cast<char>(value);
    if (buffer_.size() > 1U << 20U) flush();
  }

  /// What a value leaves out is written as 0, or empty. Lists are arrays here.
  void value(const Json& type, const Json& given, const Json& argument = {});
  void flush();

 private:
  void primitive(const std::string& type, const Json& given);

  OutputFile file_;
  std::string buffer_;
};

}  // namespace recko::io
