#pragma once

// The formats of data that are listed by pair of crystals.

#include <cstring>

#include "io/pet/common/format.hpp"

namespace recko::io {

/// A text or CSV table, whose heading names two crystals.
bool is_event_table(const Path& path);
pet::Events read_event_table(const Path& path);

pet::Events read_hdf5_events(const Hdf5File& file, const std::string& group, EventChunks& chunks);
void write_hdf5_events(Hdf5File& file, const std::string& group, const pet::Events& events);

/// The groups within theirs.
ScanNotes read_hdf5_notes(const Hdf5File& file, const std::string& events);
void read_hdf5_extras(const Hdf5File& file, const std::string& group, pet::Events& events);
void write_hdf5_extras(Hdf5File& file, const std::string& group, const pet::Events& events);

/// Calls visit(bytes) for each record of a file from `offset` to its end.
template <class Visit>
void for_each_record(const InputFile& file, Index offset, Index record_bytes, const Visit& visit) {
  std::vector<std::byte> bytes;
  while (offset + record_bytes <= file.size()) {
    bytes.resize(
        std::min((file.size() - offset) / record_bytes, (Index{1} << 20) / record_bytes + 1) *
        record_bytes);
    file.read(offset, std::span(bytes));
    for (Index at = 0; at < std::ssize(bytes); at += record_bytes) visit(&bytes[at]);
    offset += std::ssize(bytes);
  }
}

/// Reads a number, and moves past it.
template <class T>
T take(const std::byte*& at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  at += sizeof(T);
  return value;
}

}  // namespace recko::io
