#include <algorithm>

#include "core/base/error.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/hdf5/row_file.hpp"
#include "io/tracks/event_files.hpp"
#include "io/tracks/particle_columns.hpp"

namespace recko::io {
namespace {

using Events = std::vector<tracks::Event>;

/// A column of value(element), for each element of one of the events' vectors.
template <class T>
void add_for_each(RowBlock& block, const std::string& name, const Events& events, auto member,
                  const auto& value) {
  auto& column = block.add<T>(name);
  for (const tracks::Event& event : events)
    std::ranges::transform(event.*member, std::back_inserter(column), value);
}

RowBlock block_of(const Events& events, const tracks::Contents& contents) {
  using tracks::Event, tracks::Hit, tracks::Particle;
  RowBlock block;
  auto& ids = block.add<Index>("/per_event/id");
  auto& hits = block.add<Index>("/per_event/hits");
  for (const Event& event : events) ids.push_back(event.id), hits.push_back(std::ssize(event.hits));
  add_for_each<double>(block, "/hits/x", events, &Event::hits, &Hit::x);
  add_for_each<double>(block, "/hits/y", events, &Event::hits, &Hit::y);
  add_for_each<double>(block, "/hits/z", events, &Event::hits, &Hit::z);
  if (contents.curved) {
    auto& hit_ids = block.add<Index>("/hits/id");
    for (const Event& e : events) {
      for (Index i = 0; i < std::ssize(e.hits); ++i)
        hit_ids.push_back(e.hit_ids.empty() ? i : e.hit_ids[i]);
    }
  }
  for (int axis = 0; contents.weights && axis < 2; ++axis) {
    add_for_each<double>(block, axis == 0 ? "/hits/weight_x" : "/hits/weight_y", events,
                         &Event::weights, [&](const auto& weight) { return weight[axis]; });
  }
  if (!contents.lists) return block;
  auto& particles = block.add<Index>("/per_event/particles");
  for (const Event& event : events) particles.push_back(std::ssize(event.particles));
  add_for_each<Index>(block, "/particles/id", events, &Event::particles, &Particle::id);
  add_for_each<int>(block, "/particles/hits", events, &Event::particles, &Particle::hits);
  for (const ParticleColumn& column : particle_columns) {
    if (!(contents.*column.part)) continue;
    add_for_each<double>(block, std::string("/particles/") + column.name, events, &Event::particles,
                         [&](const Particle& particle) { return column.of(particle); });
  }
  add_for_each<int>(block, "/lists/hit", events, &Event::lists, std::identity());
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
