#include "io/tracks/event_files.hpp"

#include <algorithm>
#include <cstring>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "io/files/file.hpp"
#include "io/files/text.hpp"

namespace recko::io {
namespace {

namespace fs = std::filesystem;

/// TrackML's other files come with its hits.
bool is_companion(const Path& path) {
  const std::string stem = lower_case(path.stem().string());
  return lower_case(path.extension().string()) == ".csv" &&
         (stem.ends_with("truth") || stem.ends_with("particles") || stem.ends_with("cells"));
}

std::vector<Path> event_files_named(const std::string& pattern) {
  std::error_code error;
  std::vector<Path> paths;
  if (fs::is_directory(pattern, error)) {
    for (const auto& entry : fs::directory_iterator(pattern, error)) {
      const std::string name = lower_case(entry.path().filename().string());
      const auto endings = {".json", ".jsonl", ".csv", ".tsv", ".txt", ".dat", ".h5", ".hdf5"};
      if (!name.starts_with('.') && !name.starts_with("readme") &&
          std::ranges::any_of(endings, [&](const char* end) { return name.ends_with(end); })) {
        paths.push_back(entry.path());
      }
    }
    if (error) fail(Status::data, "{}: cannot read the folder: {}", pattern, error.message());
  } else {
    for (const std::string& name : files_named(pattern)) paths.emplace_back(name);
  }
  if (paths.size() > 1) std::erase_if(paths, is_companion);
  if (paths.empty()) fail(Status::data, "{}: it has no files of hits", pattern);
  std::ranges::sort(
      paths, [](const Path& a, const Path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return paths;
}

}  // namespace

EventFiles::EventFiles(const std::string& pattern, Volumes volumes) : volumes_(std::move(volumes)) {
  for (const Path& path : event_files_named(pattern)) {
    entries_.push_back({path, events_, ""});
    try {
      count(path);
    } catch (const Error& error) {
      entries_.back().fault = error.what();
      ++events_;
    }
  }
  if (format_.empty()) throw Error(Status::data, entries_[0].fault);
}

void EventFiles::count(const Path& path) {
  const auto file = open_event_file(path, volumes_);
  const char* format = hit_format_names[static_cast<int>(hit_format_of(path))];
  if (!format_.empty() && format_ != format) {
    fail(Status::data, "{}: it holds {}, but the files before it hold {}", path.string(), format,
         format_);
  }
  Index events = 0;
  while (file->skip()) ++events;
  if (events == 0) fail(Status::data, "{}: it has no events", path.string());
  constexpr Index bytes_of_a_hit = 30;
  contents_ = contents_.either(file->contents());
  hits_ += static_cast<double>(file->hits().value_or(InputFile(path).size() / bytes_of_a_hit));
  format_ = format;
  events_ += events;
}

std::uint64_t EventFiles::fingerprint() const {
  Hash hash;
  for (const Entry& entry : entries_) {
    if (!entry.fault.empty()) continue;
    const InputFile file(entry.path);
    hash.add(entry.first_event).add(file.size());
    constexpr Index sample = Index{1} << 16;
    for (Index at = 0; at < file.size(); at += std::max(sample, file.size() / 8)) {
      std::string bytes(std::min(sample, file.size() - at), '\0');
      file.read(at, std::span(bytes));
      hash.add(bytes);
    }
  }
  return hash.value();
}

PendingEvent EventFiles::at(Index event) {
  const Entry& entry = *(std::ranges::upper_bound(entries_, event, {}, &Entry::first_event) - 1);
  if (!entry.fault.empty()) return malformed_event(entry.fault);
  if (open_entry_ != &entry || next_event_ > event) {
    open_ = open_event_file(entry.path, volumes_);
    open_entry_ = &entry;
    next_event_ = entry.first_event;
  }
  for (; next_event_ < event; ++next_event_) open_->skip();
  ++next_event_;
  PendingEvent pending = open_->next();
  if (!pending) fail(Status::data, "{}: the file has changed during the run", entry.path.string());
  return pending;
}

}  // namespace recko::io
