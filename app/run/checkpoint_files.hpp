#pragma once

#include <optional>

#include "app/run/provenance.hpp"

namespace recko {

/// checkpoint.file, or its default, which no other output.file shares.
io::Path checkpoint_path(const io::Deck& deck);

/// A run's checkpoint and the one before it, on the root. A checkpoint of another run, or of a
/// later step, is never pushed out: it gets a name of its own.
class CheckpointFiles {
 public:
  /// With `counts_show_progress`, a state holds all that one of the same run with fewer steps does.
  CheckpointFiles(io::Path path, Console& console, bool counts_show_progress);

  const io::Path& path() const { return path_; }
  const io::Path& previous() const { return previous_; }

  /// From a file, or with "auto" from the newest valid checkpoint, if there is any.
  std::optional<io::State> read(const std::string& restart);

  /// `secure` is called once the new file is complete, and nothing of another run is in its way.
  void write(const io::State& state, const Provenance& provenance,
             const std::function<void()>& secure);

 private:
  struct Kept {
    io::Path path;
    Index steps;
  };

  std::optional<io::State> read_newest();
  bool keep_apart(const io::Path& path, const io::State& next);

  io::Path path_;
  io::Path previous_;
  Console& console_;
  bool counts_show_progress_;
  bool own_ = false;  // Whether the files that are there belong to this run.
  bool newest_is_damaged_ = false;
  std::optional<Kept> ahead_;  // A later state of this same run.
};

}  // namespace recko
