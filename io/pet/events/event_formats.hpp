#pragma once

// The formats of data that are listed by pair of crystals.

#include <cstring>

#include "core/pet/data/events.hpp"
#include "core/pet/scanner/geometry.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/pet/common/interfile_header.hpp"

namespace recko::io {

/// These two name crystals by ring and number. With no `finder`, every crystal is 0.
pet::Events read_safir(const Path& path, const pet::CrystalFinder* finder);
pet::Events read_siemens(const Path& path, bool has_header, const pet::CrystalFinder* finder);

bool is_siemens_list_mode(const InterfileHeader& header);
bool is_from_mmr(const InterfileHeader& header);

/// From a .cdh header.
pet::Events read_castor_events(const Path& path);

/// The .hscan beside a .cdh header that has its scanner's name, if there is one.
std::optional<Path> castor_scanner_of(const Path& path);

/// Enters the files that belong to a .cdh or a .hscan header in the ledger of inputs.
void note_castor_files(const Path& path, bool has_events);

/// From a .hscan header, and the .lut beside it.
pet::CrystalTable read_castor_scanner(const Path& path);

pet::Events read_hdf5_events(const Hdf5File& file, const std::string& group);
void write_hdf5_events(Hdf5File& file, const std::string& group, const pet::Events& events);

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
