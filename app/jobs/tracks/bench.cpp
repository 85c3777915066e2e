#include <algorithm>

#include "app/jobs/tracks/jobs.hpp"
#include "core/tracks/fitter.hpp"
#include "core/tracks/generator.hpp"
#include "core/tracks/matching.hpp"
#include "core/tracks/plain_filter.hpp"

namespace recko::tracks {
namespace {

// A million different tracks are stored ten times over, which spares the time to make them all.
constexpr Index different_events = 2500, tracks_in_event = 400, repeats = 10;
constexpr Index bench_tracks = different_events * tracks_in_event * repeats;

std::vector<Event> generated(const GeneratorOptions& options) {
  std::vector<Event> events(options.events);
  Generator(options).read(0, events);
  return events;
}

bench::Result timed(const char* name, const char* rate, Index count,
                    const std::function<void()>& call) {
  const double ms = bench::median_ms(call);
  return {.name = name, .ms = ms, .figures = {{rate, 1e3 * static_cast<double>(count) / ms}}};
}

bench::Result timed_fit(const char* name, Index bytes, const std::function<void()>& call) {
  bench::Result result = timed(name, "tracks_per_second", bench_tracks, call);
  result.bytes_moved = result.bytes_held = static_cast<double>(bytes);
  return result;
}

template <class Real>
void add_plainly(const Event& event, std::vector<PlainHit<Real>>& hits,
                 std::vector<PlainTrack<Real>>& tracks) {
  const Real variance = FitOptions<Real>{}.variance;
  for (const Particle& particle : event.particles) {
    tracks.push_back({std::ssize(hits), particle.hits});
    SortedHits sorted;
    sort_by_z(event, particle, sorted);
    for (const int i : std::span(sorted).first(particle.hits)) {
      const Hit& hit = event.hits[i];
      hits.push_back({Real(hit.x), Real(hit.y), Real(hit.z), variance, variance});
    }
  }
}

/// The worst distance, in sigmas, of the last events' states from the plain filter's in double.
double worst_distance(const Fitter& fitter, std::span<const Event* const> events) {
  std::vector<PlainHit<double>> hits;
  std::vector<PlainTrack<double>> exact;
  for (const Event* event : events.last(250)) add_plainly(*event, hits, exact);
  Index i = std::ssize(fitter.tracks()) - std::ssize(exact);
  double worst = 0;
  for (PlainTrack<double>& track : exact) {
    fit_plainly(hits.data(), false, track);
    for (const double distance :
         {(fitter.value(i, Field::x) - track.x.u) / std::sqrt(track.x.a),
          (fitter.value(i, Field::y) - track.y.u) / std::sqrt(track.y.a),
          (fitter.value(i, Field::tx) - track.x.t) / std::sqrt(track.x.c),
          (fitter.value(i, Field::ty) - track.y.t) / std::sqrt(track.y.c)}) {
      worst = std::isnan(distance) ? HUGE_VAL : std::max(worst, std::abs(distance));
    }
    ++i;
  }
  return worst;
}

void bench_plain(Place place, std::span<const Event* const> events, bench::Table& table) {
  const bool one_core = table.wants("plain-one-core"), all_cores = table.wants("plain");
  if (!one_core && !all_cores) return;
  std::vector<PlainHit<float>> hits;
  std::vector<PlainTrack<float>> tracks;
  hits.reserve(5 * bench_tracks);
  tracks.reserve(bench_tracks);
  for (const Event* event : events) add_plainly(*event, hits, tracks);
  const auto bytes =
      static_cast<Index>(std::span(hits).size_bytes() + std::span(tracks).size_bytes());
  if (one_core) {
    table.add(timed_fit("plain-one-core", bytes, [&] {
      for (PlainTrack<float>& track : tracks) fit_plainly(hits.data(), false, track);
    }));
  }
  if (!all_cores) return;
  if (place == Place::host)
    return table.add(
        timed_fit("plain", bytes, [&] { fit_plainly_in(place, hits.data(), tracks); }));
  const Array<PlainHit<float>> device_hits(Memory::device, "tracks::bench::hits", hits);
  const Array<PlainTrack<float>> device_tracks(Memory::device, "tracks::bench::tracks", tracks);
  table.add(timed_fit("plain", bytes, [&] {
    fit_plainly_in(place, device_hits.data(), device_tracks.span());
    fence(place);
  }));
}

void bench_fitter(Place place, Precision precision, std::span<const Event* const> events,
                  bench::Table& table) {
  Fitter fitter(place, precision, false);
  const FitOptions<double> options;
  const auto pack = [&] {
    fitter.pack(events, options.variance);
    fitter.upload();
  };
  const auto fit = [&] {
    fitter.fit(options);
    fence(place);
  };
  const bool single = precision == Precision::binary32;
  const auto run = [&](const char* name, const char* versus, bool downloads,
                       const std::function<void()>& call) {
    if (!table.wants(name)) return;
    if (fitter.tracks().empty()) pack();
    fence(place);
    bench::Result result = timed_fit(name, fitter.bytes(), call);
    if (downloads) fitter.download();
    result.error = worst_distance(fitter, events);
    result.tolerance = single ? 0.01 : 1e-6;
    result.versus = versus;
    table.add(result);
  };
  if (!single) return run("fit-double", "plain", true, fit);
  run("fit-one-core", "plain-one-core", false, [&] { fitter.fit_on_one_thread(options); });
  run("fit", "plain", true, fit);
  run("fit-with-copies", "fit", false,
      [&] { fitter.upload(), fitter.fit(options), fitter.download(); });
  run("fit-with-packing", "fit", false, [&] { pack(), fitter.fit(options), fitter.download(); });
}

void bench_finder(Place place, Index count, bench::Table& table) {
  const auto events = generated({.curved = true, .events = count});
  const FinderOptions options;
  Finder finder(place, options);
  finder.pack(events);
  finder.upload();
  const auto run = [&](const char* name, const char* versus, const std::function<void()>& call) {
    if (!table.wants(name)) return;
    bench::Result result = timed(name, "events_per_second", count, call);
    finder.download();
    const auto tracks = finder.tracks();
    double findable = 0, found = 0, fakes = 0, all = 0;
    for (Index e = 0; e < count; ++e) {
      const Matching matching = match_tracks(events[e], tracks[e], options);
      findable += matching.findable, found += matching.found, fakes += matching.fakes;
      all += static_cast<double>(tracks[e].size());
    }
    result.figures.emplace_back("efficiency", found / findable);
    result.figures.emplace_back("fake_rate", fakes / all);
    result.error = std::max(1 - found / findable, fakes / all);
    result.tolerance = 0.03;
    result.versus = versus;
    table.add(result);
  };
  run("find", "", [&] { finder.find(), fence(place); });
  run("find-with-copies", "find", [&] {
    finder.pack(events), finder.upload(), finder.find(), finder.download();
    finder.tracks();
  });
}

void run_tracks_bench(const bench::Setting& setting, bench::Table& table) {
  const Place place = best_place();
  table.print_heading(
      "The Kalman filter on 10,000,000 tracks, 90% of them with 3 to 5 hits; errors are in sigmas");
  bench::add_ceiling(place, table);
  const auto different =
      generated({.events = different_events, .tracks = tracks_in_event, .noise = 0});
  std::vector<const Event*> events(repeats * different_events);
  for (Index e = 0; e < std::ssize(events); ++e) events[e] = &different[e % different_events];
  bench_plain(place, events, table);
  bench_fitter(place, Precision::binary32, events, table);
  bench_fitter(place, Precision::binary64, events, table);

  const Index count = setting.full ? 4096 : 256;
  table.print_heading(fmt::format(
      "The finder on {} events of 200 tracks; errors are the share lost or the share of fakes",
      count));
  bench_finder(place, count, table);
}

}  // namespace

bench::Benchmark benchmark() {
  return {"tracks", "pass over all tracks or events", 3e9, 3e9, false, run_tracks_bench};
}

}  // namespace recko::tracks
