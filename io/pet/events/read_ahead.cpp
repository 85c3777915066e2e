#include "io/pet/events/read_ahead.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <condition_variable>
#include <future>
#include <mutex>

#include "core/base/error.hpp"

namespace recko::io {
namespace {

/// Passes one chunk at a time from the thread that reads to the one that takes.
class Hatch {
 public:
  /// The reader gets the lists of an earlier chunk back, to fill them again.
  void put(pet::Events& events, Index number, Index first_event) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_full_ || is_closed_; });
    if (is_closed_) fail(Status::stopped, "the events are no longer wanted");
    std::swap<pet::EventValues>(events, chunk_);
    static_cast<pet::EventHeader&>(chunk_) = events;
    place_ = {number, first_event};
    is_full_ = true;
    changed_.notify_all();
  }

  void take_all(const EventChunks& chunks) {
    std::unique_lock lock(mutex_);
    for (;; changed_.notify_all()) {
      changed_.wait(lock, [&] { return is_full_ || is_closed_; });
      if (!is_full_) return;
      chunks.take(chunk_, place_[0], place_[1]);
      is_full_ = false;
    }
  }

  /// Calls work(), and closes the hatch however that ends.
  template <class Work>
  auto closing_after(const Work& work) {
    const auto close = [](Hatch* hatch) {
      const std::scoped_lock lock(hatch->mutex_);
      hatch->is_closed_ = true;
      hatch->changed_.notify_all();
    };
    const std::unique_ptr<Hatch, decltype(close)> closer(this);
    return work();
  }

  pet::Events& chunk() { return chunk_; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  pet::Events chunk_;
  std::array<Index, 2> place_{};
  bool is_full_ = false;
  bool is_closed_ = false;
};

/// What the reader's thread has allocated is in a heap of its own, which would keep the pages.
void give_back(pet::Events& events) {
  pet::Events::for_each_list(events, [](auto& list) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    void* start = list.data();
    std::size_t bytes = list.capacity() * sizeof(list[0]);
    if (std::align(page, page, start, bytes) != nullptr)
      madvise(start, bytes / page * page, MADV_DONTNEED);
  });
}

}  // namespace

pet::Events read_ahead(EventChunks& chunks, const std::function<pet::Events(EventChunks&)>& read) {
  if (!chunks.take) return read(chunks);
  Hatch hatch;
  EventChunks ahead = chunks;
  ahead.take = std::bind_front(&Hatch::put, &hatch);
  auto reader = std::async(std::launch::async,
                           [&] { return hatch.closing_after([&] { return read(ahead); }); });
  hatch.closing_after([&] { hatch.take_all(chunks); });
  pet::Events last = reader.get();
  chunks.number = ahead.number;
  chunks.first_event = ahead.first_event;
  if (ahead.number == 0) return last;
  pet::Events copy = last;
  give_back(last);
  give_back(hatch.chunk());
  return copy;
}

}  // namespace recko::io
