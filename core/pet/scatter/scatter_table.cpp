#include "core/pet/scatter/scatter_table.hpp"

#include <numbers>

#include "core/device/kokkos.hpp"

namespace recko::pet {

ScatterTable::ScatterTable(Place place, const CoarseDetectors& detectors, int times, double time_mm)
    : place_(place),
      values_(memory_of(place), "pet::scatter::table", detectors.size() * detectors.size() * times),
      lookup_{values_.data(), detectors.around(), detectors.along(), times,
              static_cast<float>(time_mm)} {
  values_.zero();
}

std::array<std::vector<float>, 2> ScatterTable::moments() const {
  const int times = lookup_.times;
  const float time_mm = lookup_.time_mm;
  const Array<float> own_sums(values_.memory(), "pet::scatter::sums", values_.size() / times);
  const Array<float> own_moments(values_.memory(), "pet::scatter::moments", own_sums.size());
  const auto table = view(values_.span());
  const auto sums = view(own_sums.span());
  const auto firsts = view(own_moments.span());
  parallel_for(
      place_, "pet::scatter::moments", own_sums.size(), KOKKOS_LAMBDA(Index pair) {
        float sum = 0;
        float first = 0;
        for (int k = 0; k < times; ++k) {
          sum += table(pair * times + k);
          first += table(pair * times + k) * static_cast<float>(2 * k + 1 - times) * time_mm / 2;
        }
        sums(pair) = sum;
        firsts(pair) = first;
      });
  return {own_sums.to_vector(), own_moments.to_vector()};
}

void ScatterTable::add(std::span<const float> amounts, std::span<const float> centres_mm,
                       double sigma_mm) {
  const int times = lookup_.times;
  const float time_mm = lookup_.time_mm;
  const auto sigma = static_cast<float>(std::max<double>(sigma_mm, time_mm));
  const float height = time_mm / (sigma * std::sqrt(2 * std::numbers::pi_v<float>));
  const Array<float> own_amounts(values_.memory(), "pet::scatter::amounts", amounts);
  const Array<float> own_centres(values_.memory(), "pet::scatter::centres", centres_mm);
  const auto table = view(values_.span());
  const auto amount = view(own_amounts.span());
  const auto centre = view(own_centres.span());
  parallel_for(
      place_, "pet::scatter::add", values_.size(), KOKKOS_LAMBDA(Index i) {
        const float off =
            (static_cast<float>(2 * (i % times) + 1 - times) * time_mm / 2 - centre(i / times)) /
            sigma;
        table(i) += amount(i / times) * (times > 1 ? height * expf(-off * off / 2) : 1);
      });
  fence(place_);
}

void ScatterTable::look_up(std::span<const Spot> spots, std::span<const PackedEvent> lines,
                           double factor, std::span<float> out) const {
  const ScatterLookup table = lookup_;
  const auto ends = view(spots);
  const auto events = view(lines);
  const auto results = view(out);
  const auto scale = static_cast<float>(factor);
  parallel_for(
      place_, "pet::scatter::look_up", std::ssize(lines), KOKKOS_LAMBDA(Index i) {
        results(i) = scale * table(ends(events(i).first), ends(events(i).second), events(i).tof_mm);
      });
  fence(place_);
}

}  // namespace recko::pet
