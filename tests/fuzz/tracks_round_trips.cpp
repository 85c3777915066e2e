#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "io/tracks/event_file.hpp"
#include "tests/fuzz/dice.hpp"
#include "tests/fuzz/target.hpp"

namespace recko::fuzz {
namespace {

/// An event of one particle, as x, y and z of its hits.
using Coordinates = std::array<std::vector<double>, 3>;

std::string as_json(Index, Index particle, const Coordinates& at) {
  std::vector<std::size_t> hits(at[0].size());
  for (std::size_t i = 0; i < hits.size(); ++i) hits[i] = i;
  return fmt::format(
      R"({{"z": {}, "x": {}, "y": {}, "montecarlo": {{"description": ["hits", "key"],)"
      "\n"
      R"( "particles": [[{}, {}]]}}}})"
      "\n",
      at[2], at[0], at[1], hits, particle);
}

std::string as_track_text(Index event, Index particle, const Coordinates& at) {
  std::string text =
      fmt::format("Event: {}, Tracks: 1\nTrack: {}, Sum2: 0, Backward: 0, Hits: {}\n", event,
                  particle, at[0].size());
  for (std::size_t i = 0; i < at[0].size(); ++i)
    text += fmt::format("{} {} {} 0 0 63 63 0 0\n", at[0][i], at[1][i], at[2][i]);
  return text;
}

std::string as_hit_table(Index event, Index particle, const Coordinates& at) {
  std::string text = event == 0 ? "Hits\nz,particle_id,X,y,event_id\n" : "";
  for (std::size_t i = 0; i < at[0].size(); ++i)
    text += fmt::format("{},{},{},{},{}\n", at[2][i], particle, at[0][i], at[1][i], event);
  return text;
}

TEST(RoundTrip, HitsInEveryTextFormat) {
  for (int seed = 0; seed < 90; ++seed) {
    Dice dice(seed);
    const auto write = std::array{as_json, as_track_text, as_hit_table}[seed % 3];
    const Index particle = dice.between(1, Index{1} << 62);
    std::vector<Coordinates> events(dice.between(1, 4));
    std::string text;
    for (Coordinates& at : events) {
      for (Index hits = dice.between(1, 5); hits > 0; --hits) {
        for (std::vector<double>& axis : at) axis.push_back(dice.signed_real());
      }
      text += write(&at - events.data(), particle, at);
    }
    SCOPED_TRACE(text);
    const auto file = io::open_event_file(save("events", dice.saved(text)), {});
    for (const Coordinates& at : events) {
      const tracks::Event event = file->next()();
      Coordinates read;
      ASSERT_EQ(event.particles.size(), 1);
      EXPECT_EQ(event.particles[0].id, particle);
      for (const int hit : event.hits_of(event.particles[0])) {
        const auto [x, y, z] = event.hits[hit];
        read[0].push_back(x), read[1].push_back(y), read[2].push_back(z);
      }
      EXPECT_EQ(read, at);
    }
    EXPECT_FALSE(file->next());
  }
}

}  // namespace
}  // namespace recko::fuzz
