#pragma once

// What the targets of PET's readers share.

#include "io/tables/keyed_header.hpp"
#include "tests/fuzz/pet_samples.hpp"

namespace recko::fuzz {

inline std::string pair_of(const std::string& header, const std::string& data) {
  return header + std::string(between_files) + data;
}

inline std::string save_pair(const std::string& bytes, const char* header_name,
                             const char* data_name) {
  using Syntax = io::KeyedHeader::Syntax;
  const auto [text, data] = split_files(bytes);
  save(data_name, data);
  std::string header = save(header_name, text);
  // The test opens no file but its own.
  for (const auto& [syntax, key] :
       {std::pair{Syntax::interfile, "name of data file"}, {Syntax::castor, "Data filename"}}) {
    const io::KeyedHeader keys(header, syntax);
    if (keys.has(key) && keys.path(key).parent_path() != scratch("x").parent_path())
      keys.refuse(key, "is in another folder");
  }
  return header;
}

inline void require_sound(const io::Image& image) {
  require(image.grid.valid() && image.frames() > 0 &&
              std::ssize(image.values) == image.frames() * image.grid.voxels(),
          "an image fills its grid");
}

inline void require_sound(const pet::Events& events) {
  for (const std::size_t size :
       {events.time_s.size(), events.delayed.size(), events.tof_ps.size(), events.counts.size(),
        events.factors.size(), events.randoms_per_s.size(), events.scatter_per_s.size()}) {
    require(size == 0 || size == events.first.size(), "a list has a value for each event");
  }
  require(events.first.size() == events.second.size(), "an event has two crystals");
}

}  // namespace recko::fuzz
