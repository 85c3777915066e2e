#pragma once

#include "io/tracks/event_file.hpp"

namespace recko::io {

/// The events of one file, of those in a folder, or of those that wildcards match, with numbers in
/// their names in rising order. It counts them first, and then holds one file open at a time.
class EventFiles {
 public:
  EventFiles(const std::string& pattern, EventFileOptions options);

  std::vector<Path> paths() const;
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

  EventFileOptions options_;
  std::vector<Entry> entries_;
  std::string format_;
  tracks::Contents contents_;
  Index events_ = 0;
  double hits_ = 0;

  std::unique_ptr<EventFile> open_;
  const Entry* open_entry_ = nullptr;
  Index next_event_ = 0;
};

}  // namespace recko::io
