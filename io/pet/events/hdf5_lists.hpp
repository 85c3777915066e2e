#pragma once

// The lists of a group of events in an HDF5 file.

#include <map>

#include "core/pet/data/events.hpp"
#include "io/hdf5/hdf5.hpp"

namespace recko::io {

// Each list names its items once, for both writing and reading.
inline constexpr std::array event_crystal_lists{std::pair{"crystal1", &pet::Events::first},
                                                std::pair{"crystal2", &pet::Events::second}};

inline constexpr std::array event_real_lists{
    std::pair{"tof_ps", &pet::Events::tof_ps}, std::pair{"counts", &pet::Events::counts},
    std::pair{"factor", &pet::Events::factors},
    std::pair{"randoms_per_s", &pet::Events::randoms_per_s},
    std::pair{"scatter_per_s", &pet::Events::scatter_per_s}};

std::vector<std::string> event_list_names();

/// Reads the same stretch of all the lists that a group has.
class EventLists {
 public:
  EventLists(const Hdf5File& file, const std::string& group);

  Index size() const { return size_; }
  bool has(const std::string& name) const { return lists_.contains(name); }

  /// Whether they can be read in parts.
  bool are_vectors() const { return are_vectors_; }

  void read(Index first, Index count, pet::Events& events) const;

 private:
  struct Storage {
    std::optional<NumberType> type;
    std::optional<Index> offset;
  };

  template <class T>
  void read(const std::string& name, Index first, std::span<T> values) const;
  void read_crystals(const std::string& name, Index first, std::span<std::uint32_t> list) const;

  const Hdf5File& file_;
  InputFile plain_;
  std::string group_;
  std::map<std::string, Storage> lists_;
  Index size_ = 0;
  bool are_vectors_ = true;
};

}  // namespace recko::io
