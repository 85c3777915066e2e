#pragma once

#include "core/parallel/communicator.hpp"
#include "core/pet/data/events.hpp"

namespace recko::pet {

/// What one reading of single events finds, chunk by chunk. None of it depends on how the chunks
/// are cut, or shared among ranks and threads.
class EventSample {
 public:
  explicit EventSample(Index crystals) : lit_(crystals) {}

  void add(const Events& chunk, Index first_event);

  /// Joins the ranks' findings, and replaces the lists of `events` by a random sample of the `size`
  /// that there are. It has those with the extreme times and times of flight, too.
  void finish(const Communicator& world, Index size, Events& events);

  std::uint64_t content() const { return content_; }  ///< A hash of all events.
  Index delayed() const { return delayed_; }
  const std::vector<float>& lit() const { return lit_; }  ///< [crystal]: 0 if it has no events.

 private:
  /// An event's value in each list, and then its number.
  using Record = std::array<double, 10>;

  static Record record_of(const Events& chunk, Index event, Index first_event);
  void thin_out(Index size);

  std::vector<Record> records_;
  std::vector<Record> extremes_;
  std::uint64_t threshold_ = ~std::uint64_t{0};
  std::uint64_t content_ = 0;
  Index delayed_ = 0;
  std::vector<float> lit_;
};

}  // namespace recko::pet
