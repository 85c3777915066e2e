#include "core/pet/streams/event_store.hpp"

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
      rays_{weights_.view().ends, model.projection.grid,
            rays_of(model.projection.matrix)->fov_radius_mm(), tof},
      blocks_(options_.counts.size()),
      filled_(blocks_.size()),
      sums_(blocks_.size()) {
  if (model.map == nullptr) return;
  const MuMap map = without_air(*model.map);
  map_ = make_event_tracer(place(), {rays_.ends, map.grid, 1e7, nullptr});
  map_->load(Array<float>(memory_of(place()), "pet::events::map", map.values).span());
}

void EventStore::add(Index group, std::span<const PackedEvent> events,
                     std::span<const float> terms) {
  Index& left = options_.counts[group];
  if (std::ssize(events) > left) fail(Status::data, "the events have changed while they were read");
  while (!events.empty()) {
    if (filled_[group] == 0) {
      const Index size = block_size(place(), left);
      const bool fits = static_cast<double>(size) <= options_.most_on_device;
      if (fits) options_.most_on_device -= static_cast<double>(size);
      const Memory memory = fits ? memory_of(place()) : Memory::pinned;
      blocks_[group].push_back({{memory, "pet::events::block", size},
                                {memory, "pet::events::terms", options_.has_terms ? size : 0}});
    }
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
    if (filled_[group] == block.events.size()) finish(group);
  }
}

void EventStore::finish(Index group) {
  Block& block = blocks_[group].back();
  const Memory memory = memory_of(place());
  Block sorted{{memory, "pet::events::block", block.events.size()},
               {memory, "pet::events::terms", block.terms.size()}};
  const EventSpan span{sorted.events.span(), sorted.terms.span()};
  sort_events(place(), rays_, {block.events.span(), block.terms.span()}, span);
  Array<float> integrals(memory, "pet::events::integrals", map_ ? block.events.size() : 0);
  integrals.zero();
  if (map_) map_->add_forward(span.events, integrals.span());
  sums_[group].add(divide_out_factors(
      place(), options_.field ? rays_in(options_.field->grid, options_.field->radius_mm) : rays_,
      weights_.view(), integrals.span(), span));
  if (block.events.memory() == memory) {
    block = std::move(sorted);
  } else {
    block.events.assign(sorted.events);
    block.terms.assign(sorted.terms);
    fence(place());
  }
  filled_[group] = 0;
}

void EventStore::close() { map_.reset(); }

void EventStore::add_to_terms(Index group, EventTracer& tracer) {
  for (const Block& block : blocks_[group])
    tracer.add_forward(block.events.span(), block.terms.span());
}

double EventStore::bytes_to_sort(Place place, const Options& options) {
  const Index size = block_size(place, std::ranges::max(options.counts));
  return static_cast<double>((options.has_terms ? 20 : 16) * size +
                             4 * std::min<Index>(4 * size, 1 << 26));
}

}  // namespace recko::pet
