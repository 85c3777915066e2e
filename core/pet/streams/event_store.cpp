#include "core/pet/streams/event_store.hpp"

#include <malloc.h>
#include <utility>

#include "core/base/error.hpp"

namespace recko::pet {
namespace {

/// A group is cut into even blocks of at most this size.
Index block_size(Place place, Index events) {
  const Index most = place == Place::device ? most_in_block : Index{1} << 22;
  return divide_up(events, std::max<Index>(1, divide_up(events, most)));
}

}  // namespace

EventStore::EventStore(const PairModel& model, const TofKernel* tof, Options options)
    : options_(std::move(options)),
      weights_(options_.place, model.lines, model.solid_angle, model.efficiencies),
      undoing_(memory_of(options_.place), "pet::events::poses", options_.undoing),
      rays_{{weights_.view().ends, undoing_.data()},
            model.projection.grid,
            rays_of(model.projection.matrix)->fov_radius_mm(),
            tof},
      blocks_(options_.counts.size()),
      filled_(blocks_.size()),
      sums_(blocks_.size()) {
  if (model.map == nullptr) return;
  if (options_.maps.empty()) options_.maps.push_back(without_air(*model.map));
  for (const MuMap& map : std::exchange(options_.maps, {})) {
    maps_.push_back(make_event_tracer(place(), {rays_.lines, map.grid, 1e7, nullptr}));
    maps_.back()->load(Array<float>(memory_of(place()), "pet::events::map", map.values).span());
  }
}

void EventStore::add(Index group, std::span<const PackedEvent> events,
                     std::span<const float> terms) {
  Index& left = options_.counts[group];
  if (std::ssize(events) > left) fail(Status::data, "the events have changed while they were read");
  while (!events.empty()) {
    if (filled_[group] == 0) blocks_[group].push_back(new_block(block_size(place(), left)));
    const Block& block = blocks_[group].back();
    const Index count = std::min(std::ssize(events), block.events.size() - filled_[group]);
    const auto take = [&](auto& values, const auto& to) {
      copy_bytes(to.memory(), to.data() + filled_[group], Memory::host, values.data(),
                 values.first(count).size_bytes());
      values = values.subspan(count);
    };
    take(events, block.events);
    if (options_.has_terms) take(terms, block.terms);
    left -= count;
    filled_[group] += count;
    if (filled_[group] < block.events.size()) continue;
    finish(group);
    // The sort leaves holes in the heap, which later blocks do not fit.
    if (place() == Place::host) malloc_trim(0);
  }
}

EventStore::Block EventStore::new_block(Index size) {
  const Index terms = options_.has_terms ? size : 0;
  const auto takes_from = [&](double& room) {
    const bool fits = static_cast<double>(size) <= room;
    room -= fits ? static_cast<double>(size) : 0;
    return fits;
  };
  if (!takes_from(options_.most_in_memory))
    return {{options_.in_file(size * Index{sizeof(PackedEvent)}), size},
            {options_.in_file(4 * terms), terms},
            true};
  const Memory memory = takes_from(options_.most_on_device) ? memory_of(place()) : Memory::pinned;
  return {{memory, "pet::events::block", size}, {memory, "pet::events::terms", terms}};
}

void EventStore::finish(Index group) {
  Block& block = blocks_[group].back();
  const Memory memory = memory_of(place());
  Block sorted{{memory, "pet::events::block", block.events.size()},
               {memory, "pet::events::terms", block.terms.size()}};
  const EventSpan span{sorted.events.span(), sorted.terms.span()};
  reach(block, false, [&](const EventSpan& from) { sort_events(place(), rays_, from, span); });
  Array<float> integrals(memory, "pet::events::integrals", maps_.empty() ? 0 : block.events.size());
  integrals.zero();
  if (!maps_.empty())
    maps_[group / options_.groups_for_map % maps_.size()]->add_forward(span.events,
                                                                       integrals.span());
  const Array<float> scatter(memory, "pet::events::scatter",
                             options_.scatter ? block.events.size() : 0);
  if (options_.scatter) options_.scatter(group, span.events, scatter.span());
  sums_[group].add(divide_out_factors(
      place(), options_.field ? rays_in(options_.field->grid, options_.field->radius_mm) : rays_,
      weights_.view(), {integrals.span(), scatter.span(), options_.attenuates}, span));
  if (block.events.memory() == memory && !block.is_in_file) {
    block = std::move(sorted);
  } else {
    block.events.assign(sorted.events);
    block.terms.assign(sorted.terms);
    fence(place());
  }
  filled_[group] = 0;
}

void EventStore::close() { maps_.clear(); }

void EventStore::reach(const Block& block, bool changes,
                       const std::function<void(const EventSpan&)>& visit) const {
  if (!block.is_in_file || place() == Place::host)
    return visit({block.events.span(), block.terms.span()});
  const Array<PackedEvent> events(Memory::device, "pet::events::block", block.events.span());
  const Array<float> terms(Memory::device, "pet::events::terms", block.terms.span());
  visit({events.span(), terms.span()});
  if (changes)
    copy_bytes(Memory::host, block.terms.data(), Memory::device, terms.data(), terms.bytes());
  fence(place());
}

void EventStore::for_each_block(Index group, bool changes,
                                const std::function<void(const EventSpan&)>& visit) const {
  for (const Block& block : blocks_[group]) reach(block, changes, visit);
}

Index EventStore::bytes() const {
  Index bytes = 0;
  for (const auto& blocks : blocks_) {
    for (const Block& block : blocks) bytes += block.events.bytes() + block.terms.bytes();
  }
  return bytes;
}

double EventStore::bytes_to_sort(Place place, const Options& options) {
  const Index size = block_size(place, std::ranges::max(options.counts));
  return static_cast<double>((options.has_terms ? 24 : 16) * size +
                             4 * std::min<Index>(4 * size, 1 << 26));
}

}  // namespace recko::pet
