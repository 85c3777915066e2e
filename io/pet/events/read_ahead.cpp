#include "io/pet/events/read_ahead.hpp"

#include <malloc.h>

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

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  pet::Events chunk_;
  std::array<Index, 2> place_{};
  bool is_full_ = false;
  bool is_closed_ = false;
};

}  // namespace

pet::Events read_ahead(EventChunks& chunks, const std::function<pet::Events(EventChunks&)>& read) {
  if (!chunks.take) return read(chunks);
  // What the reader's thread frees stays in a heap of its own, unless it is given back.
  const auto give_back = [](const EventChunks*) { malloc_trim(0); };
  const std::unique_ptr<const EventChunks, decltype(give_back)> at_the_end(&chunks);
  Hatch hatch;
  EventChunks ahead = chunks;
  ahead.take = std::bind_front(&Hatch::put, &hatch);
  auto reader = std::async(std::launch::async,
                           [&] { return hatch.closing_after([&] { return read(ahead); }); });
  hatch.closing_after([&] { hatch.take_all(chunks); });
  pet::Events last = reader.get();
  chunks.number = ahead.number;
  chunks.first_event = ahead.first_event;
  return last;
}

}  // namespace recko::io
