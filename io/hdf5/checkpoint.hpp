#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/hdf5/hdf5.hpp"

namespace recko::io {

/// All that a job's next step depends on, by global index.
struct State {
  /// What must be the same for a run to resume, each under a name that a message can use.
  std::map<std::string, std::string> identity;
  std::map<std::string, std::vector<float>> floats;
  std::map<std::string, std::vector<double>> doubles;
  Index steps = 0;
  std::string warnings{};  ///< Of the run so far, a line each.
  std::string deck{};      ///< The resolved deck of the run that wrote it, once it is read.
  Path source{};           ///< The file that it was read from.

  /// The first name of a run's identity that has another value here. "job" comes before all.
  std::optional<std::string> differs_in(const std::map<std::string, std::string>& run) const;
};

/// The file in which a job may keep what is too large for each checkpoint to repeat.
inline Path rows_beside(const Path& checkpoint) { return checkpoint.string() + ".rows"; }

/// Writes the state, with a checksum, into a new file.
void write_state(Hdf5File& file, const State& state);

/// Fails if the file is not a checkpoint, or is damaged.
State read_state(const Path& path);

/// Moves a list out of a state's floats or doubles. It is empty if there is none.
template <class List>
List take_from(std::map<std::string, List>& lists, const std::string& name) {
  auto node = lists.extract(name);
  return node ? std::move(node.mapped()) : List();
}

}  // namespace recko::io
