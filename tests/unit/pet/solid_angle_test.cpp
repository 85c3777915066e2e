#include "core/pet/models/solid_angle.hpp"

#include <gtest/gtest.h>

#include "core/base/vectors.hpp"
#include "core/pet/scanner/detectors.hpp"

namespace recko::pet {
namespace {

/// Two panels of 21 x 21 crystals of 4 mm, whose centres are at y = -50 and 50 mm.
CrystalTable panels(double depth_mm) {
  CrystalTable table;
  for (const double y : {-50.0, 50.0}) {
    for (int z = -10; z <= 10; ++z) {
      for (int x = -10; x <= 10; ++x)
        table.crystals.push_back({.centre = {4.0 * x, y, 4.0 * z}, .depth_mm = depth_mm});
    }
  }
  return detectors_of(table);
}

constexpr Index middle = 220;
constexpr Index opposite = 441;

TEST(SolidAngle, ThinCrystalsFaceTheirPanelAndHaveTheCosinesOverTheSquaredLength) {
  const PairLines lines(panels(0));
  EXPECT_NEAR(lines.table().crystals[0].axis[1], -1, 1e-9);
  const SolidAngle solid_angle(lines);
  EXPECT_NEAR(solid_angle(middle, opposite + middle), 1, 1e-6);
  EXPECT_NEAR(solid_angle(middle - 10, opposite + middle + 10), std::pow(1 + 0.8 * 0.8, -2), 1e-6);
}

TEST(SolidAngle, DeepCrystalsStopPhotonsAsASlabDoesAndMoreAtItsEdge) {
  const PairLines lines(ending_at_mean_depth(panels(10)));
  EXPECT_NEAR(lines.end(opposite + middle)[1], 45 + 4.284, 1e-3);
  const SolidAngle solid_angle(lines);
  const auto area = [&](Index crystal, const Point& way) {
    return solid_angle.view().area(solid_angle.faces()[crystal],
                                   {static_cast<float>(way[0]), static_cast<float>(way[1]), 0});
  };
  for (const double tangent : {0.0, 0.3, 0.8}) {
    const Point way = unit({tangent, 1, 0});
    const double slab = 16 * way[1] * -std::expm1(-0.87 / way[1]);
    EXPECT_NEAR(area(opposite + middle, way), slab, 0.01 * slab) << tangent;
  }
  const Point way = unit({0.8, 1, 0});
  EXPECT_GT(area(opposite + middle - 10, way), 1.2 * area(opposite + middle, way));
}

}  // namespace
}  // namespace recko::pet
