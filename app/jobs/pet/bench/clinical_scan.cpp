#include "app/jobs/pet/bench/clinical_scan.hpp"

#include <numbers>

#include "app/jobs/pet/bench/decays.hpp"
#include "core/pet/models/models.hpp"
#include "core/pet/models/ray_tracing.hpp"

namespace recko::bench {
namespace {

constexpr double whole_turn = 2 * std::numbers::pi;
constexpr double ring_mm = 410;
constexpr double pitch_mm = 3.3;
constexpr std::array body_mm{170.0, 120.0};

pet::CrystalTable table_of(Index rings) {
  pet::CrystalTable table;
  table.min_angle_deg = 56;
  for (Index i = 0; i < rings * ClinicalScan::around; ++i) {
    const auto [ring, number] = std::div(i, ClinicalScan::around);
    const double angle = whole_turn * static_cast<double>(number) / ClinicalScan::around;
    table.crystals.push_back(
        {.centre = {ring_mm * std::cos(angle), ring_mm * std::sin(angle),
                    pitch_mm * static_cast<double>(2 * ring + 1 - rings) / 2}});
  }
  return table;
}

std::vector<float> painted(const Grid& grid, const std::function<double(const Point&)>& value) {
  std::vector<float> values(grid.voxels());
  for_each_range("bench::paint", grid.voxels(), [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j)
      values[j] = static_cast<float>(value(grid.centre(grid.indices(j))));
  });
  return values;
}

/// With a lung, so that attenuation changes along the axis.
double mu_at(const Point& p) {
  if (std::hypot(p[0] / body_mm[0], p[1] / body_mm[1]) > 1) return 0;
  return norm(difference(p, {60, 10, 40})) < 50 ? 0.003 : 0.0096;
}

double activity_at(const Point& p) {
  return pet::within_radius(p[0], p[1], ring_mm)
             ? 3 + std::sin(p[0] / 40) + std::cos((p[1] + p[2]) / 55)
             : 0;
}

}  // namespace

ClinicalScan::ClinicalScan(Index count)
    : rings(count),
      grid(Grid::centred({440, 440, 2 * rings - 1}, {1.65, 1.65, 1.65})),
      lines(table_of(rings)),
      map{grid, painted(grid, mu_at)},
      image(painted(grid, activity_at)),
      matrix_(pet::aperture_model(lines, grid, ring_mm, 1, &solid_angle)) {}

pet::PairModel ClinicalScan::model() const {
  return {.projection = {*matrix_, &lines, grid, true},
          .lines = lines,
          .solid_angle = &solid_angle,
          .has_one_ray = true,
          .map = &map};
}

std::vector<pet::PackedEvent> ClinicalScan::events(Index count, Index stream) const {
  const double length = pitch_mm * static_cast<double>(rings);
  const auto draw = [&](Random& random) -> std::optional<pet::PackedEvent> {
    const Decay decay =
        Decay::draw(random, {body_mm[0], body_mm[1], length}, length / 370, ring_mm);
    std::array<std::uint32_t, 2> crystals{};
    for (int k = 0; k < 2; ++k) {
      const Point& hit = decay.hits[k];
      if (std::abs(hit[2]) >= length / 2) return std::nullopt;
      crystals[k] = static_cast<std::uint32_t>(
          static_cast<Index>((hit[2] + length / 2) / pitch_mm) * around +
          modulo(std::llround(around * std::atan2(hit[1], hit[0]) / whole_turn), around));
    }
    return pet::PackedEvent{
        crystals[0], crystals[1],
        static_cast<float>(std::round(fwhm_mm / fwhm_per_sigma * random.normal() + decay.tof_mm))};
  };
  std::vector<pet::PackedEvent> events(count);
  for_each_range("bench::events", count, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      Random random(stream, i);
      std::optional<pet::PackedEvent> event;
      while (!event) event = draw(random);
      events[i] = *event;
    }
  });
  return events;
}

template <class Visit>
void ClinicalScan::for_each_entry(const pet::PackedEvent& event, const Visit& visit) const {
  const pet::Path path({lines.end(event.first), lines.end(event.second)});
  const Point place = moved(path.from, path.end / 2 + event.tof_mm, path.direction);
  const double sigma = fwhm_mm / fwhm_per_sigma;
  const double peak = 1 / (sigma * std::sqrt(whole_turn) * std::erf(3.5 / std::numbers::sqrt2));
  pet::trace(grid, path, [&](const Shape& at, double in, double out, double share) {
    const Point centre = grid.centre(at);
    const double apart = dot(difference(centre, place), path.direction) / sigma;
    if (std::abs(apart) < 3.5 && pet::within_radius(centre[0], centre[1], ring_mm))
      visit(grid.voxel(at[0], at[1], at[2]),
            share * (out - in) * peak * std::exp(-apart * apart / 2));
  });
}

double ClinicalScan::forward(const pet::PackedEvent& event) const {
  double sum = 0;
  for_each_entry(event, [&](Index voxel, double value) { sum += value * image[voxel]; });
  return sum;
}

void ClinicalScan::add_back(const pet::PackedEvent& event, double weight,
                            std::span<double> sums) const {
  for_each_entry(event, [&](Index voxel, double value) { sums[voxel] += weight * value; });
}

double ClinicalScan::attenuation_integral(const pet::Line& line) const {
  double sum = 0;
  pet::trace(grid, pet::Path(line), [&](const Shape& at, double in, double out, double share) {
    sum += share * (out - in) * map.values[grid.voxel(at[0], at[1], at[2])];
  });
  return sum;
}

double ClinicalScan::sensitivity(const Shape& voxel) const {
  const Grid own{{1, 1, 1}, grid.voxel_mm, grid.centre(voxel)};
  const Grid column{{1, 1, 1}, {own.voxel_mm[0], own.voxel_mm[1], 1e5}, own.origin_mm};
  double sum = 0;
  for (Index pair = 0; pair < around * around; ++pair) {
    const auto [a, b] = std::div(pair, around);
    if (a >= b || pet::Path({lines.end(a), lines.end(b)}).clip(column, 1e-3).length() == 0)
      continue;
    for (Index both = 0; both < rings * rings; ++both) {
      const Index first = a + both / rings * around;
      const Index second = b + both % rings * around;
      const pet::Line line{lines.end(first), lines.end(second)};
      if (!lines.in_coincidence(first, second)) continue;
      pet::trace(own, pet::Path(line), [&](const Shape&, double in, double out, double share) {
        sum +=
            share * (out - in) * solid_angle(first, second) * std::exp(-attenuation_integral(line));
      });
    }
  }
  return sum;
}

}  // namespace recko::bench
