#include "core/pet/data/event_sample.hpp"

#include <bit>

#include "core/base/hash.hpp"
#include "core/device/runtime.hpp"

namespace recko::pet {
namespace {

constexpr Index most_sampled = 1 << 19;

/// The places of the two kinds of time among the lists.
constexpr std::array<std::size_t, 2> time_lists{2, 4};

template <class T>
std::vector<T> from_all_ranks(const Communicator& world, std::vector<T> own) {
  if (world.size() == 1) return own;
  std::vector<T> all;
  for (const std::string& bytes : world.gather(
           std::string(reinterpret_cast<const char*>(own.data()), own.size() * sizeof(T)))) {
    all.resize(all.size() + bytes.size() / sizeof(T));
    std::ranges::copy(bytes, reinterpret_cast<char*>(all.data() + all.size()) - bytes.size());
  }
  return all;
}

/// What a thread finds in its part of a chunk.
struct alignas(64) Findings {
  std::vector<Index> sampled;
  std::vector<Index> extremes;
  std::vector<std::uint32_t> newly_lit;
  std::uint64_t content = 0;
};

template <class T>
void add_extremes(const std::vector<T>& list, Index begin, Index end, std::vector<Index>& found) {
  if (list.empty() || begin == end) return;
  found.push_back(std::min_element(list.begin() + begin, list.begin() + end) - list.begin());
  found.push_back(std::max_element(list.begin() + begin, list.begin() + end) - list.begin());
}

}  // namespace

EventSample::Record EventSample::record_of(const Events& chunk, Index event, Index first_event) {
  Record record{};
  record.back() = static_cast<double>(first_event + event);
  double* next = record.data();
  Events::for_each_list(chunk, [&](const auto& list) { *next++ = list.empty() ? 0 : list[event]; });
  return record;
}

void EventSample::thin_out(Index size) {
  const std::uint64_t threshold =
      ~std::uint64_t{0} / std::bit_ceil(static_cast<std::uint64_t>(divide_up(size, most_sampled)));
  if (threshold >= threshold_) return;
  threshold_ = threshold;
  std::erase_if(records_, [&](const Record& record) {
    return scramble(static_cast<std::uint64_t>(record.back())) > threshold_;
  });
}

void EventSample::add(const Events& chunk, Index first_event) {
  thin_out(first_event + chunk.size());
  std::vector<Findings> findings(host_threads());
  for_each_thread("pet::events::sample", [&](int thread) {
    Findings& own = findings[thread];
    const auto [begin, end] = share_of(thread, chunk.size());
    for (Index event = begin; event < end; ++event) {
      std::uint64_t mix = scramble(first_event + event);
      if (mix <= threshold_) own.sampled.push_back(event);
      Events::for_each_list(chunk, [&](const auto& list) {
        if (list.empty()) return;
        const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(list[event]));
        mix = (std::rotl(mix, 29) ^ bits) * 0x9e3779b97f4a7c15U;
      });
      own.content += scramble(mix);
      for (const std::uint32_t crystal : {chunk.first[event], chunk.second[event]}) {
        if (lit_[crystal] == 0) own.newly_lit.push_back(crystal);
      }
    }
    add_extremes(chunk.time_s, begin, end, own.extremes);
    add_extremes(chunk.tof_ps, begin, end, own.extremes);
  });
  for (const Findings& own : findings) {
    for (const Index event : own.sampled) records_.push_back(record_of(chunk, event, first_event));
    for (const Index event : own.extremes)
      extremes_.push_back(record_of(chunk, event, first_event));
    for (const std::uint32_t crystal : own.newly_lit) lit_[crystal] = 1;
    content_ += own.content;
  }
  delayed_ += chunk.delayed_count();
}

void EventSample::finish(const Communicator& world, Index size, Events& events) {
  thin_out(size);
  world.sum(lit_);
  const auto sums = from_all_ranks(world, std::vector{std::array<std::uint64_t, 2>{
                                              content_, static_cast<std::uint64_t>(delayed_)}});
  content_ = 0;
  delayed_ = 0;
  for (const auto& [content, delayed] : sums) {
    content_ += content;
    delayed_ += static_cast<Index>(delayed);
  }
  records_ = from_all_ranks(world, std::move(records_));
  extremes_ = from_all_ranks(world, std::move(extremes_));
  for (const std::size_t list : time_lists) {
    for (const double sign : {1, -1}) {
      if ((list == time_lists[0] ? events.time_s.empty() : events.tof_ps.empty())) continue;
      records_.push_back(std::ranges::min(extremes_, {}, [&](const Record& record) {
        return std::pair(sign * record[list], record.back());
      }));
    }
  }
  std::ranges::sort(records_, {}, [](const Record& record) { return record.back(); });
  records_.erase(std::ranges::unique(records_).begin(), records_.end());
  std::size_t place = 0;
  Events::for_each_list(events, [&]<class T>(std::vector<T>& list) {
    list = std::vector<T>(list.empty() ? 0 : records_.size());
    for (std::size_t i = 0; i < list.size(); ++i) list[i] = static_cast<T>(records_[i][place]);
    ++place;
  });
  records_ = std::vector<Record>();
}

}  // namespace recko::pet
