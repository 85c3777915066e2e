#pragma once

#include <list>

#include "app/run/checkpoints.hpp"

namespace recko {

/// All that a run writes. All ranks call these, and only the root touches files.
class RunOutputs {
 public:
  /// Refuses names that collide or cannot be written. Unless it is only checking, it holds them
  /// against other runs from now on.
  RunOutputs(const Context& context, Job& job, Checkpoints& checkpoints);

  /// Once the job has read its inputs: the same for every file behind those names.
  void check_files() const;

  /// Once the job has been restored from this file.
  void check_restart(const std::string& restart) const;

  /// The result comes first and each export by itself, so that a failure costs nothing else.
  void write() const;

 private:
  struct Named {
    std::string key;
    std::string name;
  };

  void check(const std::vector<Named>& files) const;
  std::vector<Named> all_files() const;
  void write_result() const;

  /// An export's name, or the files that stand for it, such as those of its frames.
  std::string written_as(const std::string& name) const;

  const Context& context_;
  Job& job_;
  Checkpoints& checkpoints_;
  std::string result_;  // Empty if output.file is not HDF5, and so counts among the exports.
  std::vector<Named> exports_;
  std::list<io::Claim> claims_;
};

}  // namespace recko
