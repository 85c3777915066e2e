#include "io/tracks/write_events.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/tracks/particle_columns.hpp"
#include "io/tracks/rows.hpp"

namespace recko::io {
namespace {

using Events = std::vector<tracks::Event>;

/// A column of value(event, i), for each i below the size of one of the events' vectors.
template <class T>
void add_for_each(RowBlock& block, const std::string& name, const Events& events, auto member,
                  const std::function<T(const tracks::Event&, Index)>& value) {
  auto& column = block.add<T>(name);
  for (const tracks::Event& event : events) {
    for (Index i = 0; i < std::ssize(event.*member); ++i) column.push_back(value(event, i));
  }
}

RowBlock block_of(const Events& events, const tracks::Contents& contents) {
  using tracks::Event, tracks::Hit;
  RowBlock block;
  auto& ids = block.add<Index>("/per_event/id");
  auto& hits = block.add<Index>("/per_event/hits");
  for (const Event& event : events) ids.push_back(event.id), hits.push_back(std::ssize(event.hits));
  for (const auto& axis :
       {std::pair("/hits/x", &Hit::x), {"/hits/y", &Hit::y}, {"/hits/z", &Hit::z}}) {
    add_for_each<double>(block, axis.first, events, &Event::hits,
                         [&](const Event& e, Index i) { return e.hits[i].*axis.second; });
  }
  if (contents.curved) {
    add_for_each<Index>(block, "/hits/id", events, &Event::hits, [](const Event& e, Index i) {
      return e.hit_ids.empty() ? i : e.hit_ids[i];
    });
  }
  for (int axis = 0; contents.weights && axis < 2; ++axis) {
    add_for_each<double>(block, axis == 0 ? "/hits/weight_x" : "/hits/weight_y", events,
                         &Event::weights,
                         [&](const Event& e, Index i) { return e.weights[i][axis]; });
  }
  if (!contents.lists) return block;
  auto& particles = block.add<Index>("/per_event/particles");
  for (const Event& event : events) particles.push_back(std::ssize(event.particles));
  add_for_each<Index>(block, "/particles/id", events, &Event::particles,
                      [](const Event& e, Index i) { return e.particles[i].id; });
  add_for_each<int>(block, "/particles/hits", events, &Event::particles,
                    [](const Event& e, Index i) { return e.particles[i].hits; });
  for (const ParticleColumn& column : particle_columns) {
    if (!(contents.*column.part)) continue;
    add_for_each<double>(block, std::string("/particles/") + column.name, events, &Event::particles,
                         [&](const Event& e, Index i) { return column.of(e.particles[i]); });
  }
  add_for_each<int>(block, "/lists/hit", events, &Event::lists,
                    [](const Event& e, Index i) { return e.lists[i]; });
  return block;
}

}  // namespace

void write_hit_hdf5(Outputs& outputs, const Path& path, EventFiles& events) {
  const Path temporary = outputs.add(path);
  RowFile rows(path.string() + ".rows");
  Events batch;
  std::size_t size = 0;
  for (Index e = 0; e < events.events(); ++e) {
    const tracks::Event& event = batch.emplace_back(events.at(e)());
    if (events.contents().weights && event.weights.size() != event.hits.size())
      fail(Status::data, "event {} has no weights, but other events have", e);
    size += 10 + event.hits.size() + event.particles.size();
    if (size < std::size_t{1} << 18U && e + 1 < events.events()) continue;
    rows.append(block_of(batch, events.contents()).pack());
    batch.clear();
    size = 0;
  }
  Hdf5File file(temporary, Hdf5File::Mode::create);
  stamp(file, "hits");
  file.set("/", "detector", events.contents().curved ? "barrel" : "velo");
  rows.write_hdf5(file);
  file.close();
}

}  // namespace recko::io
