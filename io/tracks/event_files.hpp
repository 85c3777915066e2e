#pragma once

#include "io/tracks/event_file.hpp"

namespace recko::io {

/// The events of one file, of those in a folder, or of those that wildcards match, with numbers in
/// their names in rising order. It counts them first, and then holds one file open at a time.
class EventFiles {
 public:
  EventFiles(const std::string& pattern, Volumes volumes);

  Index files() const { return std::ssize(entries_); }
  const Path& first_path() const { return entries_[0].path; }
  const std::string& format() const { return format_; }
  const tracks::Contents& contents() const { return contents_; }
  Index events() const { return events_; }

  /// For text, a guess from its size.
  double hits() const { return hits_; }

  /// Of the files' sizes and samples of their bytes.
  std::uint64_t fingerprint() const;

  /// Going back means reading a file again from its start.
  PendingEvent at(Index event);

 private:
  struct Entry {
    Path path;
    Index first_event;
    std::string fault;  // One of several files that cannot be read counts as a malformed event.
  };

  void count(const Path& path);

  Volumes volumes_;
  std::vector<Entry> entries_;
  std::string format_;
  tracks::Contents contents_;
  Index events_ = 0;
  double hits_ = 0;

  std::unique_ptr<EventFile> open_;
  const Entry* open_entry_ = nullptr;
  Index next_event_ = 0;
};

/// Writes all events in the form that open_hit_hdf5() reads. A malformed one is an error.
void write_hit_hdf5(Outputs& outputs, const Path& path, EventFiles& events);

}  // namespace recko::io
