#include <gtest/gtest.h>

#include "core/tracks/fitter.hpp"
#include "core/tracks/generator.hpp"
#include "core/tracks/matching.hpp"
#include "core/tracks/plain_filter.hpp"

namespace recko::tracks {
namespace {

std::vector<Event> some_events(const GeneratorOptions& options) {
  std::vector<Event> events(options.events);
  Generator(options).read(0, events);
  return events;
}

PlainTrack<double> plain_fit(const Event& event, const Particle& particle, bool downstream) {
  SortedHits sorted;
  sort_by_z(event, particle, sorted);
  std::vector<PlainHit<double>> hits;
  for (const int i : std::span(sorted).first(particle.hits)) {
    const auto weights = event.weights.empty() ? std::array{3966.94, 3966.94} : event.weights[i];
    const Hit& hit = event.hits[i];
    hits.push_back({hit.x, hit.y, hit.z, 1 / weights[0], 1 / weights[1]});
  }
  PlainTrack<double> track{0, particle.hits};
  fit_plainly(hits.data(), downstream, track);
  return track;
}

// Without scattering, three evenly spaced hits give the least-squares line: at its end the variance
// is 5/6 of a hit's, and a middle hit that is off by d gives chi2 = 2/3 d^2 / V.
TEST(TracksFilter, ThePlainOneGivesTheLeastSquaresLine) {
  const std::array<PlainHit<double>, 3> hits{
      {{5, 0, 100, 1, 1}, {6.3, 0, 200, 1, 1}, {7, 0, 300, 1, 1}}};
  PlainTrack<double> track{0, 3};
  fit_plainly(hits.data(), false, track);
  EXPECT_EQ(track.z, 100);
  // The slope's prior and the least scattering each change the fourth digit.
  EXPECT_NEAR(track.x.u, 5.1, 1e-4);
  EXPECT_NEAR(track.x.t, 0.01, 1e-6);
  EXPECT_NEAR(track.x.a, 5.0 / 6, 1e-4);
  EXPECT_NEAR(track.chi2, 0.06, 1e-5);
}

void expect_plain_fits(const std::vector<Event>& events, const Fitter& fitter, bool downstream,
                       double sigmas) {
  Index i = 0;
  for (const Event& event : events) {
    for (const Particle& particle : event.particles) {
      const auto plain = plain_fit(event, particle, downstream);
      const auto near = [&](Field field, double exact, double scale) {
        EXPECT_NEAR(fitter.value(i, field), exact, sigmas * scale) << static_cast<int>(field);
      };
      near(Field::z, plain.z, 1);
      near(Field::x, plain.x.u, std::sqrt(plain.x.a));
      near(Field::ty, plain.y.t, std::sqrt(plain.y.c));
      near(Field::bx, plain.x.b, std::abs(plain.x.b));
      near(Field::ay, plain.y.a, plain.y.a);
      near(Field::cy, plain.y.c, plain.y.c);
      near(Field::chi2, plain.chi2, 1 + plain.chi2);
      if (testing::Test::HasFailure()) return;
      ++i;
    }
  }
  EXPECT_EQ(i, std::ssize(fitter.tracks()));
}

TEST(TracksFilter, LanesAndWarpsMatchThePlainOne) {
  auto events = some_events({.events = 5, .tracks = 131, .short_tracks = 0.7});
  const std::vector<const Event*> pointers{&events[0], &events[1], &events[2], &events[3],
                                           &events[4]};
  for (const bool own_errors : {false, true}) {
    for (Index i = 0; own_errors && i < std::ssize(events[1].hits); ++i)
      events[1].weights.push_back({1000.0 + 7.0 * static_cast<double>(i), 6400});
    for (const Place place : {Place::host, Place::device}) {
      for (const Precision precision : {Precision::binary32, Precision::binary64}) {
        Fitter fitter(place, precision, own_errors);
        fitter.pack(pointers, 1 / 3966.94);
        fitter.upload();
        for (const bool downstream : {false, true}) {
          fitter.fit({.downstream = downstream});
          fitter.download();
          // The plain form loses half its digits to cancellation.
          expect_plain_fits(events, fitter, downstream,
                            precision == Precision::binary32 ? 0.01 : 1e-6);
        }
      }
    }
  }
}

TEST(TracksFinder, TheArcsineHasSinglePrecision) {
  for (int i = -1000; i <= 1000; ++i) {
    const float x = static_cast<float>(i) / 1000;
    ASSERT_NEAR(arcsine(x), std::asin(static_cast<double>(x)), 3e-7);
  }
}

std::vector<int> hits_found(Place place, std::span<const Event> events, Index event) {
  Finder finder(place, {});
  finder.pack(events);
  finder.upload();
  finder.find();
  finder.download();
  const auto found = finder.tracks();
  std::vector<int> hits;
  for (const FoundTrack& track : found[event])
    hits.insert(hits.end(), track.layers, track.layers + 10);
  return hits;
}

TEST(TracksFinder, AnEventsTracksDoNotDependOnItsBatchOrPlace) {
  auto events = some_events({.curved = true, .events = 3, .tracks = 60});
  events[1] = {};
  const auto alone = hits_found(Place::host, std::span(events).last(1), 0);
  EXPECT_EQ(alone.size(), 600);
  EXPECT_EQ(hits_found(Place::device, events, 2), alone);
}

TEST(TracksMatching, CountsFakesClonesAndLosses) {
  const Event event = some_events({.curved = true, .events = 1, .tracks = 3})[0];
  const auto mixed = [&](int of_first) {
    std::vector<int> hits(10);
    for (int k = 0; k < 10; ++k) hits[k] = event.hits_of(event.particles[k < of_first ? 0 : 1])[k];
    return hits;
  };
  const std::array lists{mixed(10), mixed(7), mixed(6), mixed(3)};
  std::vector<FoundTrack> tracks(lists.size());
  for (std::size_t i = 0; i < lists.size(); ++i) {
    tracks[i].circle.hits = 10;
    tracks[i].layers = lists[i].data();
  }
  const Matching matching = match_tracks(event, tracks, {});
  EXPECT_EQ(matching.particle, (std::vector{0, 0, -1, 1}));
  EXPECT_EQ(std::tuple(matching.findable, matching.found, matching.fakes, matching.clones),
            std::tuple(3, 2, 1, 1));
}

}  // namespace
}  // namespace recko::tracks
