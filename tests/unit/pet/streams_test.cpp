#include <gtest/gtest.h>

#include <numbers>

#include "core/pet/models/derived_rows.hpp"
#include "core/pet/models/models.hpp"
#include "core/pet/scanner/detectors.hpp"
#include "core/pet/streams/event_store.hpp"
#include "tests/unit/support.hpp"

namespace recko::pet {
namespace {

/// Two layers of 20 columns with a gap along the axis, and one crystal missing.
CrystalTable gapped_rings() {
  CrystalTable table;
  table.min_angle_deg = 50;
  table.max_ring_difference = 4;
  for (const double z : {-9.0, -6.0, -3.0, 3.0, 6.0, 9.0}) {
    for (int i = 0; i < 40; ++i) {
      const double radius = i < 20 ? 20 : 24;
      const double angle = std::numbers::pi * i / 10;
      table.crystals.push_back({.centre = {radius * std::cos(angle), radius * std::sin(angle), z},
                                .depth_mm = 4,
                                .layer = i / 20});
    }
  }
  table.crystals.pop_back();
  return detectors_of(table);
}

class Streams : public testing::TestWithParam<Place> {
 protected:
  Streams() {
    for (float& mu : map.values) mu /= 40;
  }

  const PairLines lines{gapped_rings()};
  const SolidAngle solid_angle{lines};
  const Grid grid = Grid::centred({12, 11, 14}, {3, 3, 1.5});  // Some lines run along its faces.
  const std::unique_ptr<RowSource> matrix = aperture_model(lines, grid, 16, 1, &solid_angle);
  const std::vector<float> efficiencies = random_vector<float>(lines.crystals(), 4);
  MuMap map{{{4, 5, 4}, {5, 4, 3}, {-6, -9, -4.5}}, random_vector<float>(80, 5)};
  PairModel model{
      {*matrix, &lines, grid, true}, lines, &solid_angle, true, efficiencies, nullptr, &map};
};

class ByRow final : public Correction {
 public:
  double at(Index /*frame*/, const Site& site) const override {
    return 1e-6 * static_cast<double>(site.bin % 7);
  }
};

TEST_P(Streams, TheSumByColumnsIsThatOfAllRays) {
  const ByRow tables;
  for (const Correction* factors : std::array<const Correction*, 2>{nullptr, &tables}) {
    model.tables = factors;
    const auto exact = sum_by_rays(model);
    exact->add(0, 1);
    const std::vector<float> expected = exact->image();
    const auto sum = sum_by_columns(model, GetParam());
    ASSERT_NE(sum, nullptr);
    for (Index piece = 0; piece < 3; ++piece) sum->add(piece, 3);
    const std::vector<float> image = sum->image();
    EXPECT_LT(distance(image, std::vector<double>(expected.begin(), expected.end())), 2e-3);
    EXPECT_EQ(image[0], 0);  // Beyond the field of view.
  }
}

TEST_P(Streams, APassIsThatOfTheEventsRows) {
  const TofKernel kernel(12, 0);
  const std::vector<float> image = random_vector<float>(grid.voxels(), 1);
  const std::vector<float> draws = random_vector<float>(9000, 2);
  const std::vector<float> attenuation = attenuation_factors(world(), lines, map);
  std::vector<PackedEvent> events;
  for (std::size_t i = 0; i < draws.size(); i += 3) {
    const auto crystal = [&](float draw) {
      return static_cast<std::uint32_t>(238.9F * (draw - 0.5F));
    };
    events.push_back({crystal(std::min(draws[i], draws[i + 1])),
                      crystal(std::max(draws[i], draws[i + 1])), 40 * (draws[i + 2] - 1)});
  }
  const std::vector<float> terms = random_vector<float>(std::ssize(events), 3);
  const auto origin = [&](Index i) {
    return DerivedRows::Origin{lines.row(events[i].first, events[i].second), events[i].tof_mm};
  };
  const TestMatrix rows(DerivedRows(*matrix, lines, grid, std::ssize(events), origin, kernel));
  std::vector<double> weights = rows.times({image.begin(), image.end()});
  double logs = 0;
  for (Index i = 0; i < std::ssize(events); ++i) {
    const double factor =
        efficiencies[events[i].first] * efficiencies[events[i].second] * attenuation[origin(i).row];
    const double mean = factor * weights[i] + terms[i];
    logs += std::log(mean);
    weights[i] = factor / mean;
  }

  // The second group stays in the host's memory.
  EventStore store(
      model, &kernel,
      {.place = GetParam(), .counts = {1000, 2000}, .has_terms = true, .most_on_device = 1000});
  for (const Index part : {0, 1, 2}) {
    store.add(std::min<Index>(part, 1), std::span(events).subspan(1000 * part, 1000),
              std::span(terms).subspan(1000 * part, 1000));
  }
  const auto tracer = make_event_tracer(GetParam(), store.rays());
  const Array<float> own(memory_of(GetParam()), "test", image);
  tracer->load(own.span(), 3000);
  double found = 0;
  for (const Index group : {0, 1}) {
    found += store.sums(group).logs;
    store.for_each_block(group, false, [&](const EventSpan& block) {
      found += tracer->round_trip(block.events, block.terms, true);
    });
  }
  tracer->take_back(1, own.span());
  EXPECT_LT(distance(own.to_vector(), rows.transposed_times(weights)), 1e-5);
  EXPECT_NEAR(found, logs, 1e-5 * std::abs(logs));
}

INSTANTIATE_TEST_SUITE_P(, Streams, testing::Values(Place::host, Place::device));

}  // namespace
}  // namespace recko::pet
