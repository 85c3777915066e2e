#include "core/tracks/finder.hpp"

#include <algorithm>
#include <utility>

#include "core/base/error.hpp"

namespace recko::tracks {
namespace {

enum Counter { peak_counter, accepted_counter, collected_counter, counters };

/// A CPU keeps the accumulators in its cache, and a GPU needs enough of them to be busy.
Index events_at_once(const HoughGrid& grid, Place place) {
  const bool on_gpu = runs_on_gpu(place);
  const Index bytes = on_gpu ? Index{1} << 28 : Index{std::min(host_threads(), 128)} << 21;
  return std::clamp<Index>(bytes / grid.cells(), 1, 1024);
}

}  // namespace

double finder_work_bytes(const FinderOptions& options, Place place, double hits) {
  const auto cells = static_cast<double>(options.grid.cells());
  const auto layers = static_cast<double>(options.barrel.radii.size());
  return static_cast<double>(events_at_once(options.grid, place)) *
         ((options.uses_z ? 0 : cells) + 4 * layers * sectors + 36 * hits +
          (options.uses_z ? 2 * hits : std::min(cells / 4, 4 * hits)) *
              (sizeof(Circle) + 4 * layers));
}

Finder::Finder(Place place, const FinderOptions& options)
    : place_(place),
      memory_(memory_of(place)),
      options_(options),
      model_{static_cast<float>(options.barrel.resolution * options.barrel.resolution),
             static_cast<float>(options.barrel.scattering / options.barrel.curvature(1, 1)),
             static_cast<float>(options.max_chi2),
             options.min_hits,
             options.max_shared_hits,
             options.uses_z,
             static_cast<float>(options.barrel.z_resolution * options.barrel.z_resolution),
             static_cast<float>(options.grid.max_curvature),
             static_cast<float>(options.max_z)},
      layers_(static_cast<int>(options.barrel.radii.size())),
      layer_radii_(memory_, "tracks::finder::layers",
                   std::vector<float>(options.barrel.radii.begin(), options.barrel.radii.end())),
      first_hit_(place, "tracks::finder::first_hit"),
      points_(place, "tracks::finder::points"),
      heights_(place, "tracks::finder::heights"),
      counters_(memory_, "tracks::finder::counters", counters) {}

void Finder::pack(std::span<const Event> events) {
  first_hit_.resize(std::ssize(events) + 1);
  Index* first = first_hit_.host();
  first[0] = 0;
  for (Index e = 0; e < std::ssize(events); ++e)
    first[e + 1] = first[e] + std::ssize(events[e].hits);
  points_.resize(first[events.size()]);
  heights_.resize(points_.size());
  for_each_range("tracks::finder::pack", std::ssize(events), [&](Index begin, Index end) {
    PlanePoint* point = points_.host() + first[begin];
    float* height = heights_.host() + first[begin];
    for (const Event& event : events.subspan(begin, end - begin)) {
      for (const Hit& hit : event.hits) {
        *point++ = {hit.x, hit.y};
        *height++ = static_cast<float>(hit.z);
      }
    }
  });
}

void Finder::upload() const {
  first_hit_.upload();
  points_.upload();
  heights_.upload();
}

void Finder::download() const {
  for (const Part& part : parts_) {
    part.circles.download();
    part.hits.download();
  }
  fence(place_);
}

int Finder::read_counter(int which) const { return counters_.to_vector()[which]; }

HitIndex Finder::make_index(Index first_event, Index events) {
  const Index first = first_hit_.host()[first_event];
  const Index hits = narrow<int>(first_hit_.host()[first_event + events] - first, "a batch");
  const Index chains = events * layers_ * sectors;
  const bool in_double = options_.precision == Precision::binary64;
  make_room(angles_, memory_, "tracks::finder::angles", hits);
  make_room(radii_, memory_, "tracks::finder::radii", hits);
  make_room(next_, memory_, "tracks::finder::next", hits);
  make_room(claims_, memory_, "tracks::finder::claims", hits);
  make_room(polar_, memory_, "tracks::finder::polar", in_double ? hits : 0);
  make_room(heads_, memory_, "tracks::finder::heads", chains + events * layers_);
  heads_.zero();
  claims_.zero();
  const HitIndex index{static_cast<int>(events),
                       layers_,
                       layer_radii_.data(),
                       first_hit_.for_kernels() + first_event,
                       points_.for_kernels() + first,
                       heights_.for_kernels() + first,
                       angles_.data(),
                       radii_.data(),
                       polar_.data(),
                       heads_.data(),
                       next_.data(),
                       heads_.data() + chains};
  index_hits(place_, index, hits);
  return index;
}

Candidates Finder::make_candidates(const HitIndex& index, Index hits) {
  if (!options_.uses_z) {
    const Index cells = index.events * options_.grid.cells();
    make_room(votes_, memory_, "tracks::finder::votes", cells + 16);
    zero_bytes(memory_, votes_.data() + cells, 16);
    vote(place_, index, options_.grid, votes_.data(), nullptr);
  }
  // If they do not fit, they are sought again with more room.
  while (true) {
    counters_.zero();
    int* count = counters_.data() + peak_counter;
    Candidates room{static_cast<int>(candidates_.size()), candidates_.data(),
                    candidate_hits_.data(), verdicts_.data()};
    options_.uses_z ? find_pairs(place_, index, hits, model_, room, count)
                    : find_peaks(place_, options_.grid, index.events, votes_.data(),
                                 options_.threshold, candidates_.span(), count);
    const int peaks = read_counter(peak_counter);
    if (peaks < 0)
      fail(Status::data, "the events are too crowded: over 2^31 pairs of hits could be tracks");
    if (peaks <= std::exchange(room.count, peaks)) return room;
    make_room(candidates_, memory_, "tracks::finder::candidates", peaks);
    make_room(verdicts_, memory_, "tracks::finder::verdicts", candidates_.size());
    make_room(candidate_hits_, memory_, "tracks::finder::hits", candidates_.size() * layers_);
  }
}

void Finder::find() {
  const Index events = first_hit_.size() - 1;
  const Index at_once = events_at_once(options_.grid, place_);
  const Index parts = divide_up(events, at_once);
  while (std::ssize(parts_) > parts) parts_.pop_back();
  while (std::ssize(parts_) < parts) {
    parts_.push_back({std::ssize(parts_) * at_once,
                      {place_, "tracks::finder::tracks"},
                      {place_, "tracks::finder::track_hits"}});
  }
  for (Part& part : parts_) {
    const Index end = std::min(events, part.first_event + at_once);
    const HitIndex index = make_index(part.first_event, end - part.first_event);
    const Candidates candidates =
        make_candidates(index, first_hit_.host()[end] - first_hit_.host()[part.first_event]);
    options_.uses_z ? follow_pairs(place_, index, model_, candidates)
                    : follow_peaks(place_, index, options_.grid, model_, candidates);
    merge_candidates(place_, layers_, model_, candidates, claims_.data(),
                     counters_.data() + accepted_counter);
    part.circles.resize(read_counter(accepted_counter));
    part.hits.resize(part.circles.size() * layers_);
    collect_tracks(place_, index, candidates, part.circles.for_kernels(), part.hits.for_kernels(),
                   counters_.data() + collected_counter);
  }
}

std::vector<std::vector<FoundTrack>> Finder::tracks() const {
  std::vector<std::vector<FoundTrack>> found(first_hit_.size() - 1);
  for_each_range("tracks::finder::sort", std::ssize(found), [&](Index begin, Index end) {
    const Index at_once = events_at_once(options_.grid, place_);
    for (Index p = begin / at_once; p < divide_up(end, at_once); ++p) {
      const Part& part = parts_[p];
      for (Index i = 0; i < part.circles.size(); ++i) {
        const Circle& circle = part.circles.host()[i];
        const Index e = part.first_event + circle.event;
        if (e >= begin && e < end) found[e].push_back({circle, part.hits.host() + i * layers_});
      }
    }
    for (Index e = begin; e < end; ++e) {
      std::ranges::sort(found[e], {}, [](const FoundTrack& track) {
        return std::pair(track.circle.phi, track.circle.cell);
      });
    }
  });
  return found;
}

std::vector<std::uint32_t> Finder::accumulator(Index event) {
  const Array<std::uint32_t> counts(memory_, "tracks::finder::accumulator", options_.grid.cells());
  vote(place_, make_index(event, 1), options_.grid, nullptr, counts.data());
  return counts.to_vector();
}

}  // namespace recko::tracks
