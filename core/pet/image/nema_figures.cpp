#include "core/pet/image/nema_figures.hpp"

#include <algorithm>
#include <functional>

#include "core/base/sampling.hpp"
#include "core/base/vectors.hpp"
#include "core/pet/image/resample.hpp"

namespace recko::pet::nema {
namespace {

constexpr double largest_mm = diameters_mm.back();
constexpr double clearance_mm = 15;   // Between a background circle and the wall or a sphere.
constexpr double end_margin_mm = 30;  // Of the body, where the lung is not measured.
constexpr std::size_t background_circles = 12;
constexpr std::array<double, 5> background_planes_mm{-20, -10, 0, 10, 20};

struct Sampler {
  const Grid& grid;
  std::span<const float> image;

  bool holds(const Point& centre, const Point& reach) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (std::abs(centre[axis] - grid.middle(axis)) + reach[axis] > grid.extent(axis) / 2)
        return false;
    }
    return true;
  }

  /// Over the voxels of a box, by `weight` of the way from its centre to theirs.
  template <class Weight>
  double mean(const Point& centre, const Point& reach, const Weight& weight) const {
    Shape low;
    Shape high;
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = grid.nearest(axis, centre[axis] - reach[axis]);
      high[axis] = grid.nearest(axis, centre[axis] + reach[axis]);
    }
    double sum = 0;
    double weights = 0;
    for (Index z = low[2]; z <= high[2]; ++z) {
      for (Index y = low[1]; y <= high[1]; ++y) {
        for (Index x = low[0]; x <= high[0]; ++x) {
          const double own = weight(difference(grid.centre({x, y, z}), centre));
          sum += own * image[grid.voxel(x, y, z)];
          weights += own;
        }
      }
    }
    return weights > 0 ? sum / weights : 0;
  }

  /// In the nearest plane. Voxels on the rim count by their part within it.
  double circle(const Point& centre, double diameter) const {
    constexpr int samples = 16;  // The standard asks for steps of 1 mm or finer.
    return mean(centre, {diameter / 2, diameter / 2, 0}, [&](const Point& way) {
      int within = 0;
      for (int i = 0; i < samples * samples; ++i) {
        const auto [row, column] = std::div(i, samples);
        const double x = way[0] + ((column + 0.5) / samples - 0.5) * grid.voxel_mm[0];
        const double y = way[1] + ((row + 0.5) / samples - 0.5) * grid.voxel_mm[1];
        within += 4 * (x * x + y * y) < diameter * diameter ? 1 : 0;
      }
      return within;
    });
  }

  /// Its edge is soft, so that it changes smoothly with the centre.
  double ball(const Point& centre, double diameter) const {
    const double edge = std::ranges::max(grid.voxel_mm);
    const double reach = (diameter + edge) / 2;
    return mean(centre, {reach, reach, reach},
                [&](const Point& way) { return std::clamp((reach - norm(way)) / edge, 0.0, 1.0); });
  }

  /// Of the background circles, at some distance along z.
  std::vector<double> background(const Regions& regions, double shift_mm, double diameter) const {
    std::vector<double> means(regions.background.size());
    std::ranges::transform(regions.background, means.begin(), [&](const Point& centre) {
      return circle(moved(centre, shift_mm, {0, 0, 1}), diameter);
    });
    return means;
  }
};

/// Moves lengths in mm, by ever shorter steps, for as long as that raises the score.
void climb(const std::vector<double*>& lengths, const std::function<double()>& score) {
  double best = score();
  for (const double step : {2.0, 1.0, 0.5, 0.25}) {
    for (int round = 0; round < 4; ++round) {
      for (double* length : lengths) {
        for (const double move : {-step, step}) {
          *length += move;
          const double now = score();
          now > best ? best = now : * length -= move;
        }
      }
    }
  }
}

/// It is the hottest part of its size.
Point largest_sphere(const Sampler& fine) {
  const Grid grid = grid_over(fine.grid, 8);
  const std::vector<float> image = resampled(fine.grid, fine.image, grid);
  Point best{};
  double hottest = -1;
  for (Index voxel = 0; voxel < grid.voxels(); ++voxel) {
    const Point centre = grid.centre(grid.indices(voxel));
    if (image[voxel] < hottest / 2 || !fine.holds(centre, {18, 18, 18})) continue;
    const double mean = Sampler{grid, image}.ball(centre, largest_mm);
    if (mean > hottest) std::tie(hottest, best) = std::pair(mean, centre);
  }
  climb({&best[0], &best[1], &best[2]}, [&] { return fine.ball(best, largest_mm); });
  return best;
}

Ring find_ring(const Sampler& sampler) {
  // Without the weights, the small spheres would fit inside the large ones as well as in their own.
  const auto weighed = [&](const Point& centre, double diameter) {
    return diameter * diameter * sampler.ball(centre, diameter);
  };
  const auto score = [&](const Ring& ring) {
    double sum = -weighed(ring.centre_mm, lung_circle_mm);
    for (std::size_t i = 0; i < diameters_mm.size(); ++i)
      sum += weighed(ring.sphere(i), diameters_mm[i]);
    return sum;
  };
  const Point largest = largest_sphere(sampler);
  Ring best;
  double highest = -HUGE_VAL;
  for (int i = 0; i < 360; ++i) {
    Ring ring{{}, (i - i % 2) * std::numbers::pi / 180, i % 2 == 0 ? 1 : -1};
    ring.centre_mm = difference(largest, ring.sphere(5));
    if (const double own = score(ring); own > highest)
      std::tie(highest, best) = std::pair(own, ring);
  }
  double arc = best.angle * ring_radius_mm;
  const auto turned = [&] { return Ring{best.centre_mm, arc / ring_radius_mm, best.sense}; };
  climb({&best.centre_mm[0], &best.centre_mm[1], &best.centre_mm[2], &arc},
        [&] { return score(turned()); });
  return turned();
}

/// As far apart as they can be, along the line that keeps their distance from the wall. The body is
/// turned about z from the flat side at +y.
std::vector<Point> background_of(const Regions& regions, double turn) {
  const double inset = clearance_mm + largest_mm / 2;
  std::vector<Point> allowed;
  for (int degrees = 90; degrees < 450; ++degrees) {
    const double angle = degrees * std::numbers::pi / 180;
    double out = large_radius_mm;
    while (depth_in_body(out * std::cos(angle), out * std::sin(angle)) < inset) out -= 0.1;
    const Point centre =
        moved(regions.centre_mm, out, {std::cos(angle + turn), std::sin(angle + turn), 0});
    bool is_clear = true;
    for (std::size_t i = 0; i < diameters_mm.size(); ++i)
      is_clear &= norm(difference(centre, regions.spheres[i])) >= inset + diameters_mm[i] / 2;
    if (is_clear) allowed.push_back(centre);
  }
  std::vector<Point> chosen;
  for (int half_mm = 120; half_mm > 0 && chosen.size() < background_circles; --half_mm) {
    chosen.clear();
    for (const Point& centre : allowed) {
      const auto is_far = [&](const Point& other) {
        return 2 * norm(difference(centre, other)) >= half_mm;
      };
      if (std::ranges::all_of(chosen, is_far)) chosen.push_back(centre);
    }
  }
  chosen.resize(background_circles);
  return chosen;
}

/// All but those near the body's ends, as far as the image shows the body. The longer end is known
/// only where the image reaches beyond the shorter.
std::vector<Index> lung_planes_of(const Sampler& sampler, const Regions& regions) {
  const Grid& grid = sampler.grid;
  const double usual = mean_of(sampler.background(regions, 0, largest_mm));
  const auto has_body = [&](double shift_mm) {
    return sampler.holds(moved(regions.centre_mm, shift_mm, {0, 0, 1}), {}) &&
           mean_of(sampler.background(regions, shift_mm, largest_mm)) > usual / 2;
  };
  const auto reach = [&](double side) {
    return (has_body(side * (short_end_mm + 10)) ? long_end_mm : short_end_mm) - end_margin_mm;
  };
  const auto [low, high] = std::pair(-reach(-1), reach(1));
  std::vector<Index> planes;
  for (Index z = 0; z < grid.shape[2]; ++z) {
    const double shift = grid.centre({0, 0, z})[2] - regions.centre_mm[2];
    if (shift >= low && shift <= high && has_body(shift)) planes.push_back(z);
  }
  return planes;
}

/// The spheres must be in their order, as far as noise lets the small ones tell, and the body must
/// fill every circle.
bool shows_phantom(const Sampler& sampler, const Regions& regions) {
  const std::vector<double> background = sampler.background(regions, 0, largest_mm);
  double before = mean_of(background);
  if (std::ranges::min(background) <= before / 2) return false;
  for (std::size_t i = 0; i < diameters_mm.size(); ++i) {
    const double own = sampler.ball(regions.spheres[i], largest_mm);
    if (own < (i < 3 ? 0.9 : 1.03) * before) return false;
    before = std::max(before, own);
  }
  return true;
}

}  // namespace

std::optional<Regions> place_regions(const Grid& grid, std::span<const float> image,
                                     const std::optional<Ring>& known) {
  const Sampler sampler{grid, image};
  const Ring ring = known ? *known : find_ring(sampler);
  Regions regions{ring.centre_mm, {}, {}, {}};
  for (std::size_t i = 0; i < diameters_mm.size(); ++i) {
    // The stems of real spheres are not quite straight.
    Point& centre = regions.spheres[i] = ring.sphere(i);
    if (known) continue;
    climb({&centre[0], &centre[1]}, [&] {
      return norm(difference(centre, ring.sphere(i))) > 3 ? -HUGE_VAL
                                                          : sampler.ball(centre, diameters_mm[i]);
    });
  }
  double fullest = -HUGE_VAL;
  for (int quarters = 0; quarters < (known ? 1 : 4); ++quarters) {
    Regions turned = regions;
    turned.background = background_of(regions, quarters * std::numbers::pi / 2);
    const double least = std::ranges::min(sampler.background(turned, 0, largest_mm));
    if (least > fullest) std::tie(fullest, regions) = std::pair(least, turned);
  }
  const auto is_held = [&](const Point& centre) {
    return sampler.holds(centre, {largest_mm / 2, largest_mm / 2, background_planes_mm.back()});
  };
  if (regions.background.empty() || !std::ranges::all_of(regions.background, is_held) ||
      (!known && !shows_phantom(sampler, regions)))
    return std::nullopt;
  regions.lung_planes = lung_planes_of(sampler, regions);
  return regions.lung_planes.empty() ? std::nullopt : std::optional(regions);
}

Figures measure(const Grid& grid, std::span<const float> image, const Regions& regions,
                double ratio) {
  const Sampler sampler{grid, image};
  Figures figures{};
  double background = 0;
  for (std::size_t i = 0; i < diameters_mm.size(); ++i) {
    std::vector<double> means;
    for (const double shift : background_planes_mm)
      std::ranges::copy(sampler.background(regions, shift, diameters_mm[i]),
                        std::back_inserter(means));
    background = mean_of(means);
    double squares = 0;
    for (const double mean : means) squares += std::pow(mean - background, 2);
    figures.background_variability[i] =
        std::sqrt(squares / static_cast<double>(means.size() - 1)) / background;
    figures.contrast_recovery[i] =
        (sampler.circle(regions.spheres[i], diameters_mm[i]) / background - 1) / (ratio - 1);
  }
  for (const Index z : regions.lung_planes) {
    const Point centre{regions.centre_mm[0], regions.centre_mm[1], grid.centre({0, 0, z})[2]};
    figures.lung_residuals.push_back(sampler.circle(centre, lung_circle_mm) / background);
  }
  return figures;
}

}  // namespace recko::pet::nema
